#include "ptxopt/IR/Printer.h"

#include "ptxopt/IR/Intrinsics.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/SyntaxWriter.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {
namespace {

class ModulePrinter {
public:
  explicit ModulePrinter(raw_ostream &os) : writer_(os), os_(os) {}

  void print(const Module &module) {
    // fatbinary of CUDA 12.9 drops the first line.
    os_ << "\n.version " << module.version.major << '.' << module.version.minor << '\n';
    os_ << ".target " << llvm::join(module.targets, ", ") << '\n';
    if (module.addressSize)
      os_ << ".address_size " << module.addressSize << '\n';

    bool afterBlock = true;
    for (const Item &item : module.items) {
      bool isBlock =
          item.kind == Item::Kind::Section ||
          (item.kind != Item::Kind::Alias && llvm::isa_and_present<Function>(item.symbol));
      if (isBlock || afterBlock)
        os_ << '\n';
      afterBlock = isBlock;
      printItem(item);
    }
  }

private:
  void printItem(const Item &item) {
    switch (item.kind) {
    case Item::Kind::Definition:
    case Item::Kind::Declaration:
      if (const auto *function = dyn_cast<Function>(item.symbol))
        return printFunction(*function, item.kind == Item::Kind::Definition);
      printVariable(cast<Variable>(*item.symbol), item.kind == Item::Kind::Definition);
      break;
    case Item::Kind::Alias:
      os_ << ".alias " << item.symbol->name() << ", "
          << cast<Function>(item.symbol)->aliasee->name() << ';';
      break;
    case Item::Kind::File:
      os_ << "\t.file\t" << item.file->index << ' ';
      writer_.writeText(item.file->quotedPath);
      os_ << (item.file->timeAndSize.empty() ? "" : ", ");
      writer_.writeOperands(item.file->timeAndSize);
      break;
    case Item::Kind::Section:
      printSection(*item.section);
      break;
    case Item::Kind::Directive:
      writer_.writeDirective(*item.directive);
      break;
    }
    os_ << '\n';
  }

  void printVariable(const Variable &variable, bool isDefinition) {
    if (isDefinition)
      return writer_.writeVariable(variable);
    os_ << ".extern ";
    writer_.writeDeclarator(variable, variable.name());
    os_ << ';';
  }

  void printFunction(const Function &function, bool isDefinition) {
    if (isImplicitlyDeclared(function))
      return;
    const Signature &signature = function.signature;
    if (function.linkage != Linkage::Internal)
      os_ << spelling(function.linkage) << ' ';
    os_ << (function.isKernel ? ".entry" : ".func");
    writer_.writeAttributes(function.attributes);
    for (Variable *const &result : signature.results) {
      os_ << (&result == signature.results.begin() ? " (" : ", ");
      writer_.writeDeclarator(*result, result->name());
    }
    os_ << (signature.results.empty() ? " " : ") ") << function.name();
    printParameters(function);

    bool withBody = isDefinition && function.isDefined();
    for (const Directive &directive : signature.directives) {
      // These tune a body, and only the definition may have them.
      if ((!isDefinition && (function.isKernel || directive.name == ".pragma")) ||
          (!withBody && directive.name == ".local_maxnreg"))
        continue;
      os_ << '\n';
      writer_.writeDirective(directive);
    }
    os_ << (withBody ? "\n" : ";\n");
    if (withBody)
      writeBody(function, writer_);
  }

  void printParameters(const Function &function) {
    const Signature &signature = function.signature;
    // Before PTX 1.4 a kernel has no list, and declares its parameters in its body.
    if (function.isKernel && function.module().version < PtxVersion{1, 4} &&
        signature.parameters.empty())
      return;
    os_ << '(';
    StringRef separator = "\n\t";
    for (const Variable *parameter : signature.parameters) {
      os_ << std::exchange(separator, ",\n\t");
      writer_.writeDeclarator(*parameter, parameter->name());
    }
    if (signature.hasEllipsis)
      os_ << separator << "...";
    os_ << (signature.parameters.empty() && !signature.hasEllipsis ? ")" : "\n)");
  }

  void printSection(const Section &section) {
    os_ << "\t.section\t" << section.name << "\n\t{";
    StringRef separator;
    section.data->forEach([&](DataList::Entry entry, const Operand &value) {
      if (entry == DataList::Entry::Value) {
        os_ << std::exchange(separator, ",");
      } else {
        os_ << '\n';
        separator = " ";
      }
      writer_.writeOperand(value);
      if (entry == DataList::Entry::Label)
        os_ << ':';
    });
    os_ << "\n\t}";
  }

  SyntaxWriter writer_;
  raw_ostream &os_;
};

} // namespace

void printModule(const Module &module, raw_ostream &os) { ModulePrinter(os).print(module); }

std::string printModule(const Module &module) {
  std::string text;
  text.reserve(module.source().size());
  llvm::raw_string_ostream os(text);
  os.SetBuffered();
  printModule(module, os);
  os.flush();
  return text;
}

void printInstruction(const Instruction &instruction, raw_ostream &os) {
  SyntaxWriter(os).writeInstruction(instruction);
}

void printOperand(const Operand &operand, raw_ostream &os) {
  SyntaxWriter(os).writeOperand(operand);
}

} // namespace ptxopt
