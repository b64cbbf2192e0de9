// Finds the lambdas with captures that both sides compile as plain C++, and lay out alike.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"

namespace ptxopt {

/// Those in the user's `__host__ __device__` functions. Every compiler lays captures out in the
/// order in which they are listed, or else first used. So this leaves out only the lambdas with a
/// default capture on whose variables the compilers may disagree.
std::vector<Definition> findCapturingLambdas(const SourceTokens &tokens);

} // namespace ptxopt
