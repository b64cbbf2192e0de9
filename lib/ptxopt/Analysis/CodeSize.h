// Rough counts of machine instructions, for passes that copy code.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

unsigned codeSize(const BasicBlock &block);
unsigned codeSize(const Function &function);

} // namespace ptxopt
