// Edits to preprocessed CUDA source, before nvcc's front ends read it.
//
// They never touch the toolkit's headers, and move nothing to another line.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

struct SourceEdits {
  /// Marks each `__device__` function as used. The front end otherwise drops those that no kernel
  /// reaches, although host code may take their addresses.
  bool keepFunctions = false;
  /// The same for the functions to which extended `__host__ __device__` lambdas convert.
  bool keepLambdas = false;
  /// Declares a class in each lambda that is extended or has no captures, named after the lambda's
  /// place in the source. Each compiler numbers lambdas in its own way, so only this tells which
  /// lambda on the host is which on the device.
  bool labelLambdas = false;
  /// Adds stand-ins for the virtual destructor of each class with device members. The front end
  /// makes only some of its variants, or none, for a class that only the host builds.
  bool keepDestructors = false;
  /// And for the variant that frees the object, which a class with an odd `operator delete`
  /// forbids.
  bool keepDeleters = false;
  /// Keeps functions and destructors in system headers too, other than the toolkit's.
  bool inSystemHeaders = false;
};

/// How the names of those classes begin.
inline constexpr llvm::StringLiteral lambdaLabelPrefix = "__ptxopt_lambda_";
inline constexpr llvm::StringLiteral extendedLambdaLabelPrefix = "__ptxopt_lambda_x";

/// The stand-ins: `__ptxopt_destroy<X>(X *)` for the destructor of a complete object, and
/// `X::__ptxopt_delete(X *)` for the one that also frees it.
inline constexpr llvm::StringLiteral destroyerName = "__ptxopt_destroy",
                                     deleterName = "__ptxopt_delete";

std::string editSource(StringRef preprocessed, const SourceEdits &edits);

} // namespace ptxopt
