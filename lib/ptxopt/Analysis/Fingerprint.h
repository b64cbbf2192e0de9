// Tells whether functions of different modules have the same code.

#pragma once

#include "ptxopt/IR/Function.h"

#include <optional>
#include <string>

namespace ptxopt {

/// A hash of the function and of all that it refers to, in which the names that a compiler makes up
/// play no part. Nothing if it reaches a variable or a kernel of which each module has its own.
/// A `.shared` variable counts by its name, if `isSameEverywhere` holds for it.
std::optional<std::string> fingerprint(Function &function,
                                       function_ref<bool(const Variable &)> isSameEverywhere);

} // namespace ptxopt
