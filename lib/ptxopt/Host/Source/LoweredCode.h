// A unit's device code as nvcc's front end writes it in C (the .cudafe1.gpu file). Templates are
// instantiated there, and each function and class has its mangled name.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

struct LoweredCode {
  /// `source` must outlive this.
  explicit LoweredCode(StringRef source);

  SourceTokens tokens;
  /// The functions, and the variables that have an initializer in braces.
  llvm::MapVector<StringRef, Definition> definitions;
  llvm::MapVector<StringRef, Definition> classes;
  /// For each `typedef` that mentions a class, the last of those.
  llvm::StringMap<StringRef> aliases;
  std::vector<Definition> kernels;
  /// Each word outside all braces, and so each name that the device side declares.
  llvm::StringSet<> declared;
};

} // namespace ptxopt
