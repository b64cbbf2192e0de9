// Says why each stack object of a function is still in memory.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

void explainStackObjects(Function &function, PassContext &context);

} // namespace ptxopt
