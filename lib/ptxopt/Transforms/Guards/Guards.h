// What other passes need to know of guard-calls.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// The functions of a guarded module are numbered from here on, and those of others from 0.
/// The base lies in this range, and differs from module to module.
inline constexpr uint32_t guardedNumbersBegin = 1U << 30, guardedNumbersEnd = 1U << 31;
uint32_t guardedNumberBase(const Module &module);

/// Whether `optimize` does the work of guard-calls. Pointers must be guarded before it removes the
/// indirect calls, and the stack after it has settled the frames.
bool optimizeAddsGuards(const PassContext &context);
/// All of that work.
Expected<Changed> guardCalls(Module &module, PassContext &context);

} // namespace ptxopt
