// Replaces a dispatch on a function pointer with one `brx.idx`, once pointers are numbers.

#pragma once

#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

/// How many of the first tests compare with a function, and have nothing but copies between them.
size_t countTabulableTests(const Dispatch &dispatch);

/// All the tests must be tabulable. The blocks of all but the first become unreachable.
void lowerToJumpTable(const Dispatch &dispatch, const DefUse &defUse,
                      function_ref<uint32_t(Function &)> numberOf);

} // namespace ptxopt
