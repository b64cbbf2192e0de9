// Replaces several like calls of a function with one. Each jumps to it, and a switch after it
// leads back.

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt {

/// A direct call, or a virtual one whose vtable pointer can be loaded again just before it.
struct MergeableCall {
  CallSite site;
  /// Null for a direct call.
  Instruction *vtableLoad = nullptr;
  VirtualCall slot = {};

  /// Whether one call can stand for both. It must lend the same variables, since one that only a
  /// choice of pointers leads to could not be kept in registers.
  bool isLike(const MergeableCall &other, const Values &values) const;
};

/// A call that will bring a copy of its targets, and how it can be merged if it can.
struct CopiedCall {
  Instruction *instruction;
  std::vector<Function *> targets = {};
  std::optional<MergeableCall> call = {};
};

/// The indirect calls, and the direct ones that lead to such a call, in reverse post-order. A
/// function with no indirect call counts only if it repeats a direct one. Normalizes the functions.
llvm::MapVector<Function *, std::vector<CopiedCall>> findCopiedCalls(Module &module,
                                                                     AnalysisManager &analyses);

/// For each call of a round, its copies in the successive rounds. The first call of the first round
/// dominates all the others.
using Rounds = std::vector<std::vector<MergeableCall>>;

/// Merges the copies of each call. All lie in one normalized function.
void mergeCalls(ArrayRef<Rounds> runs, AnalysisManager &analyses);

/// Merges calls that need not come in any order. All lie in one normalized function, whose analyses
/// are then out of date.
void mergeAnyCalls(ArrayRef<MergeableCall> calls, AnalysisManager &analyses);

/// The blocks on the ways from `start`, which dominates them all, to the ends. It is the first.
llvm::SetVector<BasicBlock *> blocksOnWays(BasicBlock &start, ArrayRef<BasicBlock *> ends,
                                           const ControlFlow &flow);

/// Every way to a shared call leads through `start`, and at last through the empty `latch`. This
/// gives the ways from `start` their own copy of what they share with the ways back from the call,
/// so that the call's block is the only header of its loop. Threads from different places meet
/// there, so no branch stays `.uni`.
void enterOnlyAtHeader(BasicBlock &start, BasicBlock &latch, AnalysisManager &analyses);

} // namespace ptxopt
