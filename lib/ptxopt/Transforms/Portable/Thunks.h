// Makes the thunks that the compiler drops with the vtable of a class that only the host builds.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/MangledName.h"

namespace ptxopt {

/// What the mangled name of a thunk says.
struct Thunk {
  ThunkAdjustment self;
  /// Of a function with a covariant result.
  std::optional<ThunkAdjustment> result;
  /// The mangled name of the function that it calls.
  std::string target;

  /// Nothing for any other name.
  static std::optional<Thunk> parse(StringRef name);
};

/// Null if it is not clear which parameter of `target` is `this`.
Function *addThunk(const Thunk &thunk, Function &target);

} // namespace ptxopt
