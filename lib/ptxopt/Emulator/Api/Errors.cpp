// The names of errors, and the last one of each thread.

#include "ptxopt/Emulator/Api/Device.h"

namespace ptxopt::emulator {
namespace {

struct Names {
  Status status;
  const char *runtime, *driver, *text;
};

constexpr Names names[] = {
    {Status::Success, "cudaSuccess", "CUDA_SUCCESS", "no error"},
#define CUDA_STATUS(Name, Number, DriverName, Text)                                                \
  {Status::Name, "cudaError" #Name, sizeof(DriverName) > 1 ? "CUDA_ERROR_" DriverName : nullptr,   \
   Text},
#include "ptxopt/Emulator/Api/Status.def"
};

const Names &namesOf(Status status) {
  static constexpr Names unknown = {
      {}, "unrecognized error code", nullptr, "unrecognized error code"};
  for (const Names &known : names)
    if (known.status == status)
      return known;
  return unknown;
}

} // namespace

extern "C" {

const char *cudaGetErrorName(Status status) { return namesOf(status).runtime; }
const char *cudaGetErrorString(Status status) { return namesOf(status).text; }

Status cudaPeekAtLastError() { return lastError(); }
Status cudaGetLastError() { return std::exchange(lastError(), Status::Success); }

Status cuGetErrorName(Status status, const char **name) {
  return require(!failed(give(name, namesOf(status).driver)) && *name);
}
Status cuGetErrorString(Status status, const char **text) {
  const Names &found = namesOf(status);
  return require(!failed(give(text, found.driver ? found.text : nullptr)) && *text);
}

} // extern "C"
} // namespace ptxopt::emulator
