// Turns one indirect call into tests and direct calls. Which calls to promote, and
// to what, is the business of the passes that use this.
//
//   ld f, [vptr+8];            if (vptr == &vtable_for_A[2]) call A::run, (x);
//   call f, (x);         =>    else if ((f = [vptr+8]) == &A::run) call A::run, (x);
//                              else call f, (x);   // or: trap

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"

namespace ptxopt {

/// A function that holds the tests for several calls is named with this.
inline constexpr llvm::StringLiteral dispatcherPrefix = "__ptxopt_dispatch";
inline bool isDispatcher(const Function &function) {
  return function.name().starts_with(dispatcherPrefix);
}

/// One that holds what seldom runs is named with this. It is never inlined.
inline constexpr llvm::StringLiteral rarePrefix = "__ptxopt_rare";
inline bool isRare(const Function &function) { return function.name().starts_with(rarePrefix); }

struct Promotion {
  /// A folded indirect call with no guard, in a normalized function.
  Instruction *call = nullptr;
  /// The pointer is compared with these, in order.
  std::vector<Function *> functions = {};
  /// These come first, and spare the load of the slot.
  std::vector<CalleeSet::VtableCase> vtableCases = {};
  std::optional<VirtualCall> virtualCall = {};
  /// Whether the slot holds at the call what it held at its load, so that the load can wait.
  bool canDelaySlotLoad = false;
  /// Whether a pointer that matches nothing is still called. Otherwise the kernel traps.
  bool keepsIndirectCall = true;
  /// If set, this is called instead for a pointer that matches nothing, with `extras` as its last
  /// arguments. The first is the key that it tests.
  Function *dispatcher = nullptr;
  SmallVector<Operand, 2> extras = {};

  /// `shared` is what addDispatcher made of a promotion with the same tests.
  void dispatchRest(Function &shared);
  /// Drops the tests of other targets, and all of the pointer itself if vtables are tested. The
  /// indirect call or a dispatcher must be there for the rest.
  void keepOnly(function_ref<bool(Function &)> isKept);
};

bool makesIndirectCall(const Function &function);

/// Normalizes the functions that make indirect calls, and returns those calls in source order.
/// They last as long as the CallGraph.
std::vector<const CallSite *> prepareIndirectCalls(Module &module, AnalysisManager &analyses);

/// Whether one of those has the form that promotion needs.
bool canPromote(const CallSite &call);

/// One that tests all the set's vtables and functions, and keeps the indirect call.
Promotion planPromotion(const CallSite &call, CalleeSet set, AnalysisManager &analyses);

/// A folded call with the arguments and results of `call`, which is in no block yet.
Instruction &createDirectCall(CallSite call, Function &callee);

/// Returns the direct calls.
SmallVector<Instruction *> promote(const Promotion &promotion);

/// A function that does what the promoted call would. canForward must hold for the call.
Function &addDispatcher(const Promotion &promotion);

} // namespace ptxopt
