/* Reads machine code with a kernel, since the driver refuses to copy it. */

#include "ptxopt/Runtime/CudaDriver.h"
#include "ptxopt/Runtime/Failure.h"

#include <inttypes.h>

static const char copyKernel[] = ".version 6.0\n"
                                 ".target sm_50\n"
                                 ".address_size 64\n"
                                 ".visible .entry __ptxopt_copy(.param .u64 to, .param .u64 from,\n"
                                 "                              .param .u64 size) {\n"
                                 "  .reg .b64 %to, %from, %size, %index;\n"
                                 "  .reg .b32 %block, %threads, %thread, %byte;\n"
                                 "  .reg .pred %past;\n"
                                 "  ld.param.u64 %to, [to];\n"
                                 "  ld.param.u64 %from, [from];\n"
                                 "  ld.param.u64 %size, [size];\n"
                                 "  mov.u32 %block, %ctaid.x;\n"
                                 "  mov.u32 %threads, %ntid.x;\n"
                                 "  mov.u32 %thread, %tid.x;\n"
                                 "  cvt.u64.u32 %index, %thread;\n"
                                 "  mad.wide.u32 %index, %block, %threads, %index;\n"
                                 "  setp.ge.u64 %past, %index, %size;\n"
                                 "  @%past ret;\n"
                                 "  add.u64 %from, %from, %index;\n"
                                 "  add.u64 %to, %to, %index;\n"
                                 "  ld.global.u8 %byte, [%from];\n"
                                 "  st.global.u8 [%to], %byte;\n"
                                 "  ret;\n"
                                 "}\n";

static PtxoptStatus copyWithKernel(const SideStream *stream, uint64_t address, void *buffer,
                                   uint64_t size) {
  enum { Threads = 256 };
  const CudaDriver *driver = stream->driver;
  void *module = NULL, *kernel = NULL;
  uint64_t staging = 0;
  void *arguments[] = {&staging, &address, &size};

  int result = driver->cuModuleLoadData(&module, copyKernel);
  if (result == 0)
    result = driver->cuModuleGetFunction(&kernel, module, "__ptxopt_copy");
  if (result == 0)
    result = driver->cuMemAlloc(&staging, size);
  if (result == 0)
    result = driver->cuLaunchKernel(kernel, (size + Threads - 1) / Threads, 1, 1, Threads, 1, 1, 0,
                                    stream->handle, arguments, NULL);
  PtxoptStatus status = result == 0 ? ptxoptReadDevice(stream, buffer, staging, size)
                                    : ptxoptCheckCuda(result, "run the kernel that copies code");
  if (staging)
    driver->cuMemFree(staging);
  if (module)
    driver->cuModuleUnload(module);
  return status;
}

PtxoptStatus ptxoptCopyCode(PtxoptScope scope, uint64_t address, void *buffer, size_t size) {
  /* A load from a wrong address would end the context. */
  PtxoptFunction function;
  uint64_t offset;
  PtxoptStatus status = ptxoptFunctionAt(scope, address, &function, &offset);
  if (status || size == 0)
    return status;
  if (!buffer)
    return ptxoptFail(PTXOPT_ERROR_INVALID_ARGUMENT, "%s was given a null pointer", __func__);
  if (size > function.size - offset)
    return ptxoptFail(PTXOPT_ERROR_INVALID_ARGUMENT,
                      "cannot copy %zu bytes from offset %" PRIu64 " of %s, which has %" PRIu64,
                      size, offset, function.demangledName, function.size);

  SideStream stream;
  status = ptxoptOpenStream(&stream);
  if (status)
    return status;
  status = copyWithKernel(&stream, address, buffer, size);
  ptxoptCloseStream(&stream);
  return status;
}
