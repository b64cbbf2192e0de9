// Moves `.const` variables to global memory when they outgrow the module's bank.
//
// The host finds a variable by its name in either space, so cudaMemcpyToSymbol works as before.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

inline constexpr uint64_t constantBankSize = 65536;

/// The room that a variable takes in the bank, with the most padding. Zero if it lies elsewhere.
uint64_t constantBytes(const Variable &variable);

/// Which constants can move apart from which others. A load names its state space, so all the
/// variables that one load may read must lie in the same.
class ConstantClasses {
public:
  explicit ConstantClasses(Module &module);

  struct Class {
    llvm::SetVector<Variable *> variables;
    /// The instructions that name the state space on their behalf.
    llvm::SetVector<Instruction *> accesses;
    /// False if code keeps one of their addresses in 32 bits.
    bool canMove = true;

    uint64_t bytes() const;
    void moveToGlobalMemory() const;
  };

  ArrayRef<Class> classes() const { return classes_; }

private:
  std::vector<Class> classes_;
};

/// Moves constants until the rest take at most `capacity`: those that passes added first, and then
/// the largest. Returns what it moved.
std::vector<Variable *> fitConstants(Module &module, uint64_t capacity);

} // namespace ptxopt
