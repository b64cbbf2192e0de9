// Compiles device code that has `dynamic_cast` or `typeid`.

#pragma once

#include "ptxopt/Host/Source/TypeOperators.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEnd.h"

namespace ptxopt {

/// What takes the operators out of `tokens`, which `cicc` reads. Empty unless a link is to come
/// that can answer them.
Expected<Additions> replaceTypeOperators(const Session &session, const Command &cicc,
                                         const SourceTokens &tokens);

/// Runs `cicc`, and again with those additions if it rejects one of the operators. So what nvcc
/// takes is compiled as it is.
Error compileWithTypeOperators(const Session &session, const Command &cicc);

} // namespace ptxopt
