// Answers a module's `dynamic_cast` and `typeid` (see Analysis/TypeQueries.h) for each vtable that
// an object may have.

#pragma once

#include "ptxopt/Program/Join/ProgramFacts.h"

namespace ptxopt {

/// Whether a query with these arguments may be asked of an object that has this device vtable.
bool mayBeAskedAbout(const ProgramFacts &facts, ArrayRef<DeviceType> query, const Variable &vtable,
                     const DeviceType &type);

/// `typesOf` gives the types in the name of one of the module's vtables or queries, or none.
Error answerTypeQueries(Module &module, HostProgram &host, const ProgramFacts &facts,
                        function_ref<ArrayRef<DeviceType>(const Symbol &)> typesOf);

} // namespace ptxopt
