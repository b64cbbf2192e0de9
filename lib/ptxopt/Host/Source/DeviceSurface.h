// Which of a unit's device functions other code could name, as far as its tokens tell. That decides
// whether a unit has to be compiled again.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// Functions are known by their plain names.
struct DeviceSurface {
  /// `mainFile` is the source that nvcc was given. `isConstexprOnDevice` is
  /// --expt-relaxed-constexpr.
  DeviceSurface(const SourceTokens &tokens, StringRef mainFile, bool isConstexprOnDevice);

  /// Those outside the toolkit's headers, but for constructors and destructors.
  llvm::StringSet<> functions;
  /// Those that are device functions with no `__device__` to mark.
  llvm::StringSet<> unmarked;
  /// Whether another file may name one of those, or one that the compiler derives from a member.
  bool exportsUnmarked = false;
  /// The number of definitions of each name whose address another file may take.
  llvm::StringMap<unsigned> exported;
  /// The templates and inline functions that no header shows. Another file can name one only if the
  /// host's object defines it.
  llvm::StringSet<> hidden;
  /// The virtual functions of classes with device members, and those classes.
  llvm::StringSet<> virtuals;
};

/// Whether the function is a template, or lies in one.
bool isInTemplate(const SourceTokens &tokens, const Definition &function);

/// Whether the user's own code may use a device function other than by calling it.
bool mayTakeAddresses(const SourceTokens &tokens, const DeviceSurface &surface);

} // namespace ptxopt
