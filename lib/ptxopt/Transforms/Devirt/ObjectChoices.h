// Gives each choice among a function's stack objects its own copy of the code that uses the chosen
// one, so that the objects of a copy are linked in one known way.
//
//   Source *head = &saw;                     if (isMuted) { ... mute.next() ... }
//   if (isMuted) head = &mute;       =>      else         { ... saw.next() ... }
//   ... head->next() ...
//
// Threads that choose differently would run the copies one after another. So only a choice that a
// warp seems to agree on is split.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

class Cycles;

/// Returns how much the function grew, which is at most `room`, or else why some choice cannot be
/// split. Others may have been by then, to no use. The function's frame and registers are split.
Expected<uint64_t> splitObjectChoices(Function &function, uint64_t room, const Cycles &cycles,
                                      PassContext &context);

} // namespace ptxopt
