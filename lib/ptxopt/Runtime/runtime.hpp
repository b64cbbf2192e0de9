// The C++ API of ptxopt's runtime library. See runtime.h for what each call does.

#pragma once

#include "runtime.h"

#include <string>
#include <utility>
#include <vector>

namespace ptxopt {

using Function = PtxoptFunction;
using Scope = PtxoptScope;

/// A value, or the reason why there is none.
template <class T> class Result {
public:
  /// Takes the message of the call that has just returned `status`.
  Result(PtxoptStatus status, T value)
      : Result(status, std::move(value), status == PTXOPT_SUCCESS ? "" : ptxoptLastError()) {}
  Result(PtxoptStatus status, T value, std::string error)
      : status_(status), value_(std::move(value)), error_(std::move(error)) {}

  explicit operator bool() const { return status_ == PTXOPT_SUCCESS; }
  PtxoptStatus status() const { return status_; }
  const std::string &error() const { return error_; }

  /// Zero or empty after a failure.
  const T &operator*() const & { return value_; }
  T operator*() && { return std::move(value_); }
  const T *operator->() const { return &value_; }

private:
  PtxoptStatus status_;
  T value_;
  std::string error_;
};

struct CodePosition {
  Function function;
  uint64_t offset;
};

struct Place : PtxoptPlace {
  explicit Place(const PtxoptPlace &place) : PtxoptPlace(place) {}

  std::string describe() const {
    std::vector<char> text(static_cast<size_t>(ptxoptDescribe(this, nullptr, 0)) + 1);
    ptxoptDescribe(this, text.data(), text.size());
    return text.data();
  }
};

// These are static because each file has its own ptxoptProgram.

static inline Result<Function> find(const std::string &name, Scope scope = ptxoptProgram()) {
  Function function = {};
  PtxoptStatus status = ptxoptFindFunction(scope, name.c_str(), &function);
  return {status, function};
}

template <class Return, class... Parameters>
static Result<Function> find(Return (*pointer)(Parameters...)) {
  Function function = {};
  PtxoptStatus status =
      ptxoptFindFunctionOf(ptxoptProgram(), reinterpret_cast<const void *>(pointer), &function);
  return {status, function};
}

static inline Result<std::vector<Function>> functions(Scope scope = ptxoptProgram()) {
  std::vector<Function> list;
  // Another thread may load a library between the calls.
  for (size_t count = 0;; list.resize(count)) {
    PtxoptStatus status = ptxoptListFunctions(scope, list.data(), list.size(), &count);
    if (status != PTXOPT_SUCCESS)
      return {status, {}};
    if (count == list.size())
      return {status, std::move(list)};
  }
}

static inline Result<CodePosition> functionAt(uint64_t address, Scope scope = ptxoptProgram()) {
  CodePosition position = {};
  PtxoptStatus status = ptxoptFunctionAt(scope, address, &position.function, &position.offset);
  return {status, position};
}

static inline Result<std::vector<unsigned char>> copyCode(const Function &function,
                                                          Scope scope = ptxoptProgram()) {
  std::vector<unsigned char> code(function.size);
  PtxoptStatus status = ptxoptCopyCode(scope, function.address, code.data(), code.size());
  if (status != PTXOPT_SUCCESS)
    code.clear();
  return {status, std::move(code)};
}

static inline Place where(const void *pointer, Scope scope = ptxoptProgram()) {
  return Place(ptxoptWhere(scope, pointer));
}

template <class Return, class... Parameters>
static Place where(Return (*pointer)(Parameters...), Scope scope = ptxoptProgram()) {
  return where(reinterpret_cast<const void *>(pointer), scope);
}

#if defined(__CUDACC__) && __cplusplus >= 201703L

/// Taking the address on the device is what keeps a function that only the host names.
template <auto function> static __device__ decltype(function) __ptxopt_pointer = function;

/// The device's pointer to a function or a kernel of the calling file's module.
template <auto function> static Result<decltype(function)> addressOf() {
  using Pointer = decltype(function);
  if (void *kernel; ptxoptUnitFindKernel(reinterpret_cast<const void *>(function), &kernel) == 0) {
    Result<Function> found = find(function);
    return {found.status(), reinterpret_cast<Pointer>(found->address), found.error()};
  }
  Pointer pointer = nullptr;
  auto read = [](void *place, const void *) {
    return cudaMemcpyFromSymbol(place, __ptxopt_pointer<function>, sizeof(Pointer));
  };
  cudaError_t result = ptxoptCallQuietly(read, &pointer, nullptr);
  if (result == cudaSuccess)
    return {PTXOPT_SUCCESS, pointer};
  return {PTXOPT_ERROR_CUDA, nullptr,
          std::string("ptxopt: cannot read a function's address: ") + cudaGetErrorString(result)};
}

#endif

} // namespace ptxopt
