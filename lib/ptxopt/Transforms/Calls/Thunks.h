// Makes the thunks that the compiler drops with the vtable of a class that only the host builds.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// What the mangled name of a thunk says.
struct Thunk {
  struct Adjustment {
    int64_t bytes = 0;
    /// Of a virtual one: where in the object's vtable a further offset is.
    std::optional<int64_t> vtableOffset;
  };

  Adjustment self;
  /// Of a function with a covariant result.
  std::optional<Adjustment> result;
  /// The mangled name of the function that it calls.
  std::string target;

  /// Nothing for any other name.
  static std::optional<Thunk> parse(StringRef name);
};

/// Null if it is not clear which parameter of `target` is `this`.
Function *addThunk(const Thunk &thunk, Function &target);

} // namespace ptxopt
