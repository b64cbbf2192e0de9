// Writes the IR as a tree: a node on each line, with its children indented below it.

#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/IR/SyntaxWriter.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {
namespace {

// In the order of their enumerations.
constexpr llvm::StringLiteral symbolKinds[] = {"Register",   "SpecialRegister", "Variable",
                                               "Function",   "Block",           "CallPrototype",
                                               "TargetList", "SectionLabel",    "Unresolved"};
constexpr llvm::StringLiteral operandKinds[] = {
    "Sink",       "Symbol",   "Address",    "Integer",  "Float32", "Float64", "Word",
    "Vector",     "List",     "Pair",       "Brackets", "Index",   "Select",  "Sum",
    "Difference", "ByteMask", "Assignment", "Packed",   "Field"};
constexpr llvm::StringLiteral markers[] = {"",       "ScopeBegin", "ScopeEnd", "Declare",
                                           "Pragma", "Loc",        "Verbatim"};
constexpr llvm::StringLiteral roles[] = {"use", "def", "use-def", "address", "label"};

static_assert(std::size(symbolKinds) == size_t(Symbol::Kind::Unresolved) + 1 &&
              std::size(operandKinds) == size_t(Operand::Kind::Field) + 1 &&
              std::size(markers) == size_t(Marker::Verbatim) + 1 &&
              std::size(roles) == size_t(OperandRole::Label) + 1);

class TreePrinter {
public:
  explicit TreePrinter(raw_ostream &os) : writer_(os), os_(os) {}

  void print(const Module &module) {
    os_ << "Module version=" << module.version.major << '.' << module.version.minor
        << " target=" << llvm::join(module.targets, ",")
        << " address_size=" << module.pointerWidth();
    for (const Item &item : module.items)
      printItem(item, 1);
    os_ << '\n';
  }

private:
  raw_ostream &node(unsigned depth) { return (os_ << '\n').indent(2 * depth); }

  void printItem(const Item &item, unsigned depth) {
    switch (item.kind) {
    case Item::Kind::Definition:
      return printDefinition(*item.symbol, depth);
    case Item::Kind::Declaration:
      node(depth) << "Declaration " << item.symbol->name();
      return;
    case Item::Kind::Alias:
      node(depth) << "Alias " << item.symbol->name() << ' '
                  << cast<Function>(item.symbol)->aliasee->name();
      return;
    case Item::Kind::File:
      node(depth) << "File " << item.file->index << ' ';
      return writer_.writeText(item.file->quotedPath);
    case Item::Kind::Section:
      node(depth) << "Section " << item.section->name;
      return printData(*item.section->data, depth + 1);
    case Item::Kind::Directive:
      return printDirective(*item.directive, depth);
    }
  }

  void printDefinition(const Symbol &symbol, unsigned depth) {
    if (const auto *function = dyn_cast<Function>(&symbol))
      return printFunction(*function, depth);
    if (const auto *variable = dyn_cast<Variable>(&symbol))
      return printVariable("Variable", *variable, depth);
    node(depth) << symbolKinds[size_t(symbol.kind())] << ' ' << symbol.name();
    if (const auto *prototype = dyn_cast<CallPrototype>(&symbol))
      return printSignature(prototype->signature, depth + 1);
    for (const Operand &target : cast<TargetList>(symbol).targets)
      printOperand(target, depth + 1);
  }

  void printLinkage(Linkage linkage) {
    if (linkage != Linkage::Internal)
      os_ << spelling(linkage) << ' ';
  }

  void printVariable(StringRef kind, const Variable &variable, unsigned depth) {
    node(depth) << kind << ' ';
    printLinkage(variable.linkage);
    writer_.writeDeclarator(variable, variable.name());
    if (variable.initializer)
      printData(*variable.initializer, depth + 1);
  }

  void printData(const DataList &data, unsigned depth) {
    bool isInLine = false;
    data.forEach([&](DataList::Entry entry, const Operand &value) {
      switch (entry) {
      case DataList::Entry::Value:
        return printOperand(value, depth + isInLine);
      case DataList::Entry::Open:
        node(depth++) << "Braces";
        return;
      case DataList::Entry::Close:
        --depth;
        return;
      case DataList::Entry::Line:
        node(depth) << "Data " << value.text();
        isInLine = true;
        return;
      case DataList::Entry::Label:
        node(depth) << "Label " << value.symbol()->name();
      }
    });
  }

  void printDirective(const Directive &directive, unsigned depth) {
    node(depth) << "Directive ";
    writer_.writeText(directive.name);
    for (const Operand &operand : directive.operands)
      printOperand(operand, depth + 1);
  }

  void printSignature(const Signature &signature, unsigned depth) {
    for (const Variable *result : signature.results)
      printVariable("Result", *result, depth);
    for (const Variable *parameter : signature.parameters)
      printVariable("Parameter", *parameter, depth);
    if (signature.hasEllipsis)
      node(depth) << "Ellipsis";
    for (const Directive &directive : signature.directives)
      printDirective(directive, depth);
  }

  void printFunction(const Function &function, unsigned depth) {
    node(depth) << (function.isKernel ? "Kernel " : "Function ");
    printLinkage(function.linkage);
    os_ << function.name();
    writer_.writeAttributes(function.attributes);
    printSignature(function.signature, depth + 1);
    for (const Variable *local : function.locals)
      printVariable("Variable", *local, depth + 1);
    for (const BasicBlock &block : function) {
      node(depth + 1) << "Block #" << block.id();
      if (!block.name().empty())
        os_ << ' ' << block.name();
      StringRef separator = " ->";
      for (const BasicBlock *successor : block.successors())
        os_ << std::exchange(separator, "") << " #" << successor->id();
      for (const Instruction &instruction : block)
        printStatement(instruction, depth + 2);
    }
  }

  void printStatement(const Instruction &instruction, unsigned depth) {
    if (instruction.marker() == Marker::Declare)
      return printDefinition(*instruction.operand(0).symbol(), depth);
    if (instruction.isMarker())
      node(depth) << markers[size_t(instruction.marker())];
    else
      node(depth) << "Instruction " << instruction.mnemonic().spelling();
    if (const DebugLoc *loc = instruction.loc())
      os_ << " loc=" << loc->position.file << ':' << loc->position.line << ':'
          << loc->position.column;
    if (const Operand *guard = instruction.guard())
      printOperand(*guard, depth + 1, "guard");
    for (auto [index, operand] : llvm::enumerate(instruction.operands()))
      printOperand(operand, depth + 1,
                   instruction.isMarker() ? "" : StringRef(roles[size_t(instruction.role(index))]));
  }

  void printOperand(const Operand &operand, unsigned depth, StringRef role = "") {
    node(depth) << role << (role.empty() ? "" : ": ");
    if (operand.is(Operand::Kind::Symbol))
      os_ << symbolKinds[size_t(operand.symbol()->kind())];
    else
      os_ << operandKinds[size_t(operand.kind())];
    os_ << ' ';
    writer_.writeOperand(operand);
    for (const Operand &element : operand.elements())
      printOperand(element, depth + 1);
  }

  SyntaxWriter writer_;
  raw_ostream &os_;
};

} // namespace

void printTree(const Module &module, raw_ostream &os) { TreePrinter(os).print(module); }

} // namespace ptxopt
