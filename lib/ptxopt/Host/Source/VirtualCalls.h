// What a unit's host code may do with the objects that kernels build, as far as its tokens tell.

#pragma once

#include "ptxopt/Analysis/SlotNames.h"
#include "ptxopt/Host/Source/SourceTokens.h"

#include <set>

namespace ptxopt {

/// Functions are known as slotName has them.
struct VirtualCalls {
  /// `mainFile` is the source that nvcc was given.
  VirtualCalls(const SourceTokens &host, StringRef mainFile);

  /// Stands for `typeid` and `dynamic_cast`, which read any vtable.
  static constexpr llvm::StringLiteral anyType = "typeid";

  /// The virtual functions of device classes that the host can run too, and that its code may call.
  std::set<std::string> called;
  /// Those that a header declares, called or not, but for destructors. Another file may call them.
  std::set<std::string> shared;
};

} // namespace ptxopt
