// Turns one indirect call into tests and direct calls. Which calls to promote, and
// to what, is the business of the passes that use this.
//
//   ld f, [vptr+8];            if (vptr == &vtable_for_A[2]) call A::run, (x);
//   call f, (x);         =>    else if ((f = [vptr+8]) == &A::run) call A::run, (x);
//                              else call f, (x);   // or: trap

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"

namespace ptxopt {

struct Promotion {
  /// A folded indirect call with no guard, in a normalized function.
  Instruction *call = nullptr;
  /// The pointer is compared with these, in order.
  std::vector<Function *> functions;
  /// These come first, and spare the load of the slot.
  std::vector<CalleeSet::VtableCase> vtableCases;
  std::optional<VirtualCall> virtualCall;
  /// Whether the slot holds at the call what it held at its load, so that the load can wait.
  bool canDelaySlotLoad = false;
  /// Whether a pointer that matches nothing is still called. Otherwise the kernel traps.
  bool keepsIndirectCall = true;
};

/// Normalizes the functions that make indirect calls, and returns those calls in source order.
/// They last as long as the CallGraph.
std::vector<const CallSite *> prepareIndirectCalls(Module &module, AnalysisManager &analyses);

/// Whether one of those has the form that promotion needs.
bool canPromote(const CallSite &call);

void promote(const Promotion &promotion);

} // namespace ptxopt
