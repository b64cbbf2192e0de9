// Finds the loads that read the offset of a virtual base from a vtable.
//
// No call follows such a load, and PTX has no types, so it is known only by its shape.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

class AnalysisManager;

/// The loads that may read one of the offsets that lie before a vtable's slots. The place of the
/// offset may be computed, where the compiler has merged the reads of several bases.
std::vector<Instruction *> findOffsetLoads(Function &function, AnalysisManager &analyses);

/// Whether one of those is added to the pointer to the very object that gave its address, as in
/// `(char *)object + object->vtable[-3]`.
bool findsVirtualBase(const Instruction &load, AnalysisManager &analyses);

/// The loads of that kind that find the object whose vtable `slotLoad` reads.
SmallVector<Instruction *> findVirtualBasesOf(const Instruction &slotLoad,
                                              AnalysisManager &analyses);

enum class Likelihood : uint8_t { Unlikely, Possible, Likely };

/// How much the likeliest load of the function looks like the read of a virtual base's offset.
Likelihood readsVirtualBase(Function &function, AnalysisManager &analyses);

} // namespace ptxopt
