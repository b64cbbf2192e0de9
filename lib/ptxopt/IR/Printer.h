// Writes the IR as PTX, laid out as nvcc lays it out.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

class Instruction;
class Module;
class Operand;

void printModule(const Module &module, raw_ostream &os);
std::string printModule(const Module &module);
/// The structure of the module rather than its text, for --dump-ast.
void printTree(const Module &module, raw_ostream &os);
/// One instruction on one line, for messages and graphs. A folded call shows its fields.
void printInstruction(const Instruction &instruction, raw_ostream &os);
void printOperand(const Operand &operand, raw_ostream &os);

} // namespace ptxopt
