// What a stream is given to do, and a graph keeps for later.

#pragma once

#include "ptxopt/Emulator/Api/Device.h"

namespace ptxopt::emulator {

struct KernelHandle;

/// A launch that has been checked, with its own copy of the arguments.
struct KernelCall {
  /// As the program named it: a host stub or a handle.
  const void *kernel = nullptr;
  KernelHandle *handle = nullptr;
  /// A graph may outlive the code that it launches.
  std::weak_ptr<Program> program = {};
  Launch launch = {};
};

struct Task {
  /// cudaGraphNodeType and CUgraphNodeType.
  enum class Kind : int { Kernel, Copy, Fill, Host };

  Task(Kind kind, Work work) : kind(kind), work(std::move(work)) {}
  explicit Task(KernelCall call) : kind(Kind::Kernel), call(std::move(call)) {}

  Kind kind;
  /// A kernel has a call, and the other kinds have work.
  KernelCall call;
  Work work;
};

} // namespace ptxopt::emulator
