// Rough counts of machine instructions, for passes that copy code.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

/// Whether it is a floating-point division or root that ptxas expands into code with branches, and
/// so neither shares nor moves.
bool isCostlyArithmetic(const Instruction &instruction);

unsigned codeSize(const BasicBlock &block);
unsigned codeSize(const Function &function);

} // namespace ptxopt
