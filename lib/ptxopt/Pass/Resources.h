// What ptxas makes of a module's functions, which PTX alone does not tell.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <functional>
#include <optional>

namespace ptxopt {

class Module;

/// How much larger a stack limit must be for recursions to go as deep as in the stock build.
struct StackGrowth {
  /// Of the limit, since each level takes more.
  uint64_t percent = 100;
  /// For the frames that lie on the stack once.
  uint64_t extraBytes = 0;

  explicit operator bool() const { return percent > 100 || extraBytes; }
  void cover(StackGrowth other) {
    percent = std::max(percent, other.percent);
    extraBytes = std::max(extraBytes, other.extraBytes);
  }
};

struct FunctionResources {
  /// Zero for a function that was compiled as part of each kernel.
  unsigned registers = 0;
  uint64_t codeBytes = 0;
  /// The function's own stack frame. Where there are several copies of it, the largest.
  unsigned frameBytes = 0;
  /// Of a kernel: the stack that ptxas reserves, callees included. Nothing if it cannot tell.
  std::optional<unsigned> stackBytes;
  /// Of a kernel: its static shared memory, with any padding before the dynamic part.
  uint64_t sharedBytes = 0;
  /// Of a kernel in a whole program: the frames of its own copies of functions.
  llvm::StringMap<unsigned> copiedFrames;
};

/// By name. Functions that ptxas inlined or dropped are missing.
using Resources = llvm::StringMap<FunctionResources>;

enum class Assembly : uint8_t {
  /// As the user's build will assemble it.
  AsBuilt,
  /// As a relocatable unit, in which each function has registers of its own.
  FunctionsApart,
};

/// Assembles a module to find out.
using Measurer = std::function<Expected<Resources>(const Module &, Assembly)>;

} // namespace ptxopt
