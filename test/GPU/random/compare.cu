// usage: compare REFERENCE.cubin OTHER.cubin...
//
// Runs each build of a generated program as layout.h says, and compares it with the first.
// The exit status is 77 if the first one faults, which ptxas's own bugs can cause.

#include "layout.h"

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using Words = std::vector<unsigned>;

static std::string place = "start";
static bool isReference = false;

static void check(CUresult result) {
  if (result == CUDA_SUCCESS)
    return;
  const char *name = "an unknown error";
  cuGetErrorName(result, &name);
  std::printf("%s: %s: %s\n", isReference ? "SKIPPED" : "FAIL", place.c_str(), name);
  std::exit(isReference ? 77 : 1);
}

static void swapHalves(CUmodule module, const std::string &name) {
  CUdeviceptr address;
  size_t size;
  if (cuModuleGetGlobal(&address, &size, module, name.c_str()) == CUDA_ERROR_NOT_FOUND)
    return;
  std::vector<char> bytes(size);
  check(cuMemcpyDtoH(bytes.data(), address, size));
  std::rotate(bytes.begin(), bytes.begin() + size / 2, bytes.end());
  check(cuMemcpyHtoD(address, bytes.data(), size));
}

/// What each kernel leaves in `words`.
static std::vector<Words> run(const std::string &path, CUdeviceptr words) {
  place = path;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr passed;
  void *arguments[] = {&words, &passed};
  check(cuModuleLoad(&module, path.c_str()));
  check(cuModuleGetFunction(&kernel, module, "setup"));
  check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuMemcpyDtoH(&passed, words, sizeof passed));
  for (unsigned number = 0; number != maxRewritten; ++number)
    swapHalves(module, "rewritten" + std::to_string(number));

  std::vector<Words> results;
  for (;;) {
    std::string name = "test" + std::to_string(results.size());
    if (cuModuleGetFunction(&kernel, module, name.c_str()) == CUDA_ERROR_NOT_FOUND)
      break;
    place = path + ": " + name;
    check(cuMemsetD32(words, 0, wordCount));
    check(
        cuLaunchKernel(kernel, blockCount, 1, 1, blockSize, 1, 1, 0, nullptr, arguments, nullptr));
    check(
        cuMemcpyDtoH(results.emplace_back(wordCount).data(), words, wordCount * sizeof(unsigned)));
  }
  check(cuModuleUnload(module));
  return results;
}

int main(int argc, char **argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  CUdevice device;
  CUcontext context;
  CUdeviceptr words;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 8192));
  check(cuMemAlloc(&words, wordCount * sizeof(unsigned)));

  isReference = true;
  std::vector<Words> expected = run(argv[1], words);
  isReference = false;

  bool failed = false;
  for (int i = 2; i < argc; ++i) {
    std::vector<Words> results = run(argv[i], words);
    if (results.size() != expected.size()) {
      std::printf("FAIL: %s: has %zu kernels\n", argv[i], results.size());
      return 1;
    }
    for (size_t number = 0; number != results.size(); ++number) {
      bool isSame = results[number] == expected[number];
      std::printf("%s: %s: test%zu %08x\n", isSame ? "SAME" : "FAIL", argv[i], number,
                  checksum(results[number].data()));
      failed |= !isSame;
    }
  }
  return failed;
}
