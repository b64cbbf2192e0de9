// Whether two functions are the same but for some numbers, and for where they find their inputs.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

class AnalysisManager;

struct Differences {
  struct Number {
    /// A source in the first function, for which a register could stand.
    Operand *operand;
    unsigned width;
    int64_t own, other;
  };

  SmallVector<Number> numbers;
  /// The scalar loads of two `.local` variables that come before the functions write anything.
  SmallVector<std::pair<Instruction *, Instruction *>> inputs;
};

/// Nothing if they differ in any other way. Both are simplified, and have no parameters.
std::optional<Differences> findDifferences(Function &first, Function &second,
                                           AnalysisManager &analyses);

} // namespace ptxopt
