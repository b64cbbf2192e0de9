#include "ptxopt/IR/SyntaxWriter.h"

#include "ptxopt/IR/DataList.h"

#include "llvm/Support/NativeFormatting.h"

namespace ptxopt {

using Kind = Operand::Kind;

void SyntaxWriter::writeName(const Symbol &symbol) {
  if (const auto *block = dyn_cast<BasicBlock>(&symbol); block && block->name().empty())
    os << generatedLabelPrefix << firstGeneratedLabel + block->id();
  else
    os << symbol.name();
}

void SyntaxWriter::writeText(StringRef text) {
  for (unsigned char c : text) {
    if (c < 0x80 && c != 0)
      os << c;
    else
      os << '\\' << char('0' + (c >> 6)) << char('0' + (c >> 3 & 7)) << char('0' + (c & 7));
  }
}

void SyntaxWriter::writeInteger(const Operand &operand) {
  auto value = static_cast<int64_t>(operand.bits());
  if (operand.has(Operand::Hex))
    llvm::write_hex(os, operand.bits(), llvm::HexPrintStyle::PrefixUpper);
  else if (operand.has(Operand::Unsigned) || value == INT64_MIN)
    os << operand.bits();
  else
    os << value;
}

void SyntaxWriter::writeOffset(const Operand &operand) {
  // ptxas takes `+-4` but not `-4`.
  if (operand.offset() || operand.has(Operand::ZeroOffset))
    os << '+' << operand.offset();
}

void SyntaxWriter::writeOperand(const Operand &operand) {
  if (operand.has(Operand::Not))
    os << '!';
  if (operand.has(Operand::Minus))
    os << '-';
  switch (operand.kind()) {
  case Kind::Sink:
    os << '_';
    return;
  case Kind::Symbol:
    if (operand.has(Operand::Generic))
      os << "generic(" << operand.symbol()->name() << ')';
    else
      writeName(*operand.symbol());
    return writeOffset(operand);
  case Kind::Address:
    os << '[' << operand.symbol()->name();
    writeOffset(operand);
    os << ']';
    return;
  case Kind::Integer:
    return writeInteger(operand);
  case Kind::Float32:
    return llvm::write_hex(os << "0f", operand.bits(), llvm::HexPrintStyle::Upper, 8);
  case Kind::Float64:
    return llvm::write_hex(os << "0d", operand.bits(), llvm::HexPrintStyle::Upper, 16);
  case Kind::Word:
    return writeText(operand.text());
  default:
    return writeComposite(operand);
  }
}

void SyntaxWriter::writeComposite(const Operand &operand) {
  ArrayRef<Operand> elements = operand.elements();
  auto enclose = [&](char open, ArrayRef<Operand> content, char close) {
    os << open;
    writeOperands(content);
    os << close;
  };
  auto join = [&](StringRef infix, StringRef suffix = "") {
    writeOperand(elements[0]);
    os << infix;
    writeOperand(elements[1]);
    os << suffix;
  };
  switch (operand.kind()) {
  case Kind::Vector:
    return enclose('{', elements, '}');
  case Kind::List:
    return enclose('(', elements, ')');
  case Kind::Brackets:
    return enclose('[', elements, ']');
  case Kind::Pair:
    return join("|");
  case Kind::Index:
    return join("[", "]");
  case Kind::Select:
    return join("");
  case Kind::Sum:
    return join("+");
  case Kind::Difference:
    return join("-");
  case Kind::ByteMask:
    return join("(", ")");
  case Kind::Assignment:
    return join(" = ");
  case Kind::Packed:
    return enclose('<', elements.drop_front(), '>');
  default:
    writeOperand(elements[0]);
    if (operand.offset())
      os << '@' << operand.offset();
  }
}

void SyntaxWriter::writeOperands(ArrayRef<Operand> operands) {
  for (const Operand &operand : operands) {
    if (&operand != operands.begin())
      os << ", ";
    writeOperand(operand);
  }
}

void SyntaxWriter::writeDirective(const Directive &directive) {
  writeText(directive.name);
  if (!directive.operands.empty())
    os << ' ';
  writeOperands(directive.operands);
  if (directive.name == ".pragma")
    os << ';';
}

void SyntaxWriter::writeAttributes(ArrayRef<Directive> attributes) {
  if (attributes.empty())
    return;
  os << " .attribute(";
  for (const Directive &attribute : attributes) {
    os << (&attribute == attributes.begin() ? "" : ", ") << attribute.name;
    if (!attribute.operands.empty()) {
      os << '(';
      writeOperands(attribute.operands);
      os << ')';
    }
  }
  os << ')';
}

void SyntaxWriter::writeDeclarator(const Variable &variable, StringRef name, char separator) {
  os << spelling(variable.space);
  if (variable.constantBank)
    os << '[' << variable.constantBank - 1 << ']';
  writeAttributes(variable.attributes);
  if (variable.alignment)
    os << " .align " << variable.alignment;
  if (variable.vectorWidth > 1)
    os << " .v" << unsigned(variable.vectorWidth);
  if (variable.type != Type::None)
    os << ' ' << spelling(variable.type);
  for (const Directive &qualifier : variable.qualifiers) {
    os << ' ';
    writeDirective(qualifier);
  }
  os << separator << name;
  if (variable.isRange())
    os << '<' << variable.rangeCount << '>';
  for (uint64_t dimension : variable.dimensions) {
    os << '[';
    if (dimension != Variable::unsized)
      os << dimension;
    os << ']';
  }
}

void SyntaxWriter::writeInitializer(const DataList &data) {
  bool needsComma = false;
  data.forEach([&](DataList::Entry entry, const Operand &value) {
    if (needsComma && entry != DataList::Entry::Close)
      os << ", ";
    needsComma = entry != DataList::Entry::Open;
    if (entry == DataList::Entry::Value)
      writeOperand(value);
    else
      os << (entry == DataList::Entry::Open ? '{' : '}');
  });
}

void SyntaxWriter::writeVariable(const Variable &variable) {
  if (variable.linkage != Linkage::Internal)
    os << spelling(variable.linkage) << ' ';
  writeDeclarator(variable, variable.name(), variable.space == StateSpace::Reg ? '\t' : ' ');
  if (variable.initializer) {
    os << " = ";
    writeInitializer(*variable.initializer);
  }
  os << ';';
}

void SyntaxWriter::writeGuard(const Instruction &instruction) {
  if (const Operand *guard = instruction.guard()) {
    os << '@';
    writeOperand(*guard);
    os << ' ';
  }
}

void SyntaxWriter::writeInstruction(const Instruction &instruction) {
  writeGuard(instruction);
  os << instruction.mnemonic().spelling();
  if (!instruction.operands().empty())
    os << " \t";
  writeOperands(instruction.operands());
  os << ';';
}

} // namespace ptxopt
