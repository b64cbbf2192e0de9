// The pieces of PTX syntax that both modules and function bodies are made of.
// Private to the printer.

#pragma once

#include "ptxopt/IR/Function.h"

#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

inline constexpr llvm::StringLiteral generatedLabelPrefix = "$L__ptxopt_";

class SyntaxWriter {
public:
  explicit SyntaxWriter(raw_ostream &os) : os(os) {}

  raw_ostream &os;
  /// Added to the id of a block that has no name, to make its label.
  uint64_t firstGeneratedLabel = 0;

  void writeName(const Symbol &symbol);
  /// Escapes the bytes that are not ASCII, which ptxas refuses anywhere.
  void writeText(StringRef text);
  void writeOperand(const Operand &operand);
  void writeOperands(ArrayRef<Operand> operands);
  void writeDirective(const Directive &directive);
  void writeAttributes(ArrayRef<Directive> attributes);
  /// All of a declaration but its linkage, its initializer and the semicolon.
  void writeDeclarator(const Variable &variable, StringRef name, char separator = ' ');
  void writeVariable(const Variable &variable);
  void writeGuard(const Instruction &instruction);
  /// Without indentation and the end of the line.
  void writeInstruction(const Instruction &instruction);

private:
  void writeInteger(const Operand &operand);
  void writeOffset(const Operand &operand);
  void writeComposite(const Operand &operand);
  void writeInitializer(const DataList &data);
};

/// Writes the braces of a function's body and all that is between them.
void writeBody(const Function &function, SyntaxWriter &writer);

} // namespace ptxopt
