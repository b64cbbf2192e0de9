// Copies of a cycle's functions that take no arguments. Values pass through variables that all of
// them share, which become registers once the copies are one function.

#pragma once

#include "ptxopt/IR/Builder.h"
#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Devirt/Recursion/PointerPassing.h"
#include "ptxopt/Transforms/Utils/Inlining.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class Mailboxes {
public:
  Mailboxes(ArrayRef<Function *> members, const PointerPassing &passing, PointerPassing::Ways ways);

  /// A simplified copy that is not part of the module. It reads the mailboxes first and writes
  /// them last, and its calls of members have no operands but the callee.
  Function &copyBody(Function &member, CallInliner &inliner, PassContext &context);
  /// Gives a call of a member that form, and returns the new call. A call from outside the cycle
  /// takes back only the objects that the cycle writes.
  Instruction &rewrite(Instruction &call, bool isFromOutside);

  /// These put zeros in mailboxes that nothing will read, so that ptxas need not keep the old
  /// values. Undefined values would cost less, but ptxas 13.0 takes the join of one with a constant
  /// for that constant, and then drops assignments of the constant that are needed.
  void clearResult(Builder &builder);
  void clearAll(Builder &builder);

  Variable &createMailbox(uint64_t size);
  const Variable &result() const { return *result_; }
  bool holdsArguments(const Variable *variable) const {
    return variable != result_ && variable != stackTop_ && llvm::is_contained(all_, variable);
  }
  bool isParameterOf(const Function &member, const Symbol *mailbox) const;
  /// One more, which the bodies only read. It is null until it is created.
  Variable *fixed() const { return fixed_; }
  Variable &createFixed(uint64_t size) { return *(fixed_ = &createMailbox(size)); }
  /// One through which the loops that lie inside the bodies learn where the free stack begins, and
  /// tell it before a real call. It is null until it is created.
  Variable *stackTop() const { return stackTop_; }
  Variable &createStackTop() {
    return *(stackTop_ ? stackTop_ : stackTop_ = &createMailbox(sizeof(uint32_t)));
  }

  /// Takes from a body the variables that its levels can share, which then need no room in frames.
  /// That relies on no pass moving their accesses across a call.
  void takeSharedVariables(Function &body, AnalysisManager &analyses);

  /// Makes them all variables of the function that now holds all the code.
  void declareIn(Function &function);

private:
  using Way = PointerPassing::Way;

  void clearArguments(Builder &builder, Function &member);
  Variable &mailboxOf(const Variable &parameter);
  Variable &mailboxOf(unsigned group);
  /// Copies an object between a group's mailbox and where `pointer` leads.
  void transfer(Builder &builder, unsigned group, Register &pointer, bool toMailbox);

  Module &module_;
  llvm::SetVector<Function *> members_;
  const PointerPassing &passing_;
  PointerPassing::Ways ways_;
  std::vector<Variable *> all_, shared_;
  /// Every path pays for those, and a program may have set a stack limit that just fits.
  uint64_t sharedRoom_ = 192;
  llvm::DenseMap<const Variable *, Variable *> ofParameters_;
  llvm::DenseMap<unsigned, Variable *> ofGroups_;
  /// One for all members, so that a call in tail position has nothing left to do.
  Variable *result_;
  Variable *fixed_ = nullptr, *stackTop_ = nullptr;
};

} // namespace ptxopt
