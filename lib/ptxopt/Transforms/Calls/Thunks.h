// Makes the thunks that the compiler drops with the vtable of a file-local class.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// What the mangled name of a thunk says.
struct Thunk {
  /// Added to `this`.
  int64_t adjustment = 0;
  /// Of a virtual thunk: where in the vtable a further adjustment is.
  std::optional<int64_t> vtableOffset;
  /// The mangled name of the function that it calls.
  std::string target;

  /// Nothing for any other name, and for a thunk that also adjusts its result.
  static std::optional<Thunk> parse(StringRef name);
};

/// Null if it is not clear which parameter of `target` is `this`.
Function *addThunk(const Thunk &thunk, Function &target);

} // namespace ptxopt
