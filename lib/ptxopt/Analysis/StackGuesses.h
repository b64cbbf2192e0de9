// What the pointers that a function stores in its stack objects most likely still are when it reads
// them again. Calls and other stores are ignored, so code that uses a guess has to test it.

#pragma once

#include "ptxopt/Analysis/Values.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace ptxopt {

class StackGuesses {
public:
  StackGuesses(Function &function, AnalysisManager &analyses);

  /// The address point of a vtable, if `pointer` seems to be one.
  std::optional<SymbolicValue> vtableIn(const Operand &pointer) const;
  /// The address in a variable that a load seems to put in this register.
  std::optional<SymbolicValue> loadedInto(const Register &reg) const;
  /// Whether, at `user`, `pointer` seems to lead to a stack object with a vtable.
  bool leadsToObject(const Operand &pointer, const Instruction &user) const;

private:
  struct Store {
    const Instruction *instruction;
    Operand value;
  };

  /// An address in a variable.
  std::optional<SymbolicValue> guess(const Operand &operand) const;
  /// What the last store to `place` that dominates `user` wrote, or else all the earlier ones.
  std::optional<SymbolicValue> contentOf(const SymbolicValue &place, const Instruction &user) const;

  const ControlFlow &flow_;
  const Values &values_;
  /// All that are followed have a number, which is higher than those of their dominators.
  llvm::DenseMap<const Instruction *, unsigned> positions_;
  /// By variable and offset, in the order of those numbers.
  std::map<std::pair<const Symbol *, int64_t>, SmallVector<Store, 1>> stores_;
  llvm::DenseMap<const Symbol *, SymbolicValue> loaded_;
};

} // namespace ptxopt
