// Prints a function's body, and spells out what the IR leaves implicit: jumps to
// a block that is not next, `.loc` directives, and the sequence around a folded call.

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/SyntaxWriter.h"

#include "llvm/ADT/BitVector.h"

#include <map>

namespace ptxopt {
namespace {

class BodyPrinter {
public:
  BodyPrinter(const Function &function, SyntaxWriter &writer)
      : function_(function), writer_(writer), os_(writer.os) {}

  void print() {
    os_ << "{\n";
    for (const Variable *local : function_.locals) {
      os_ << '\t';
      writer_.writeVariable(*local);
      os_ << '\n';
    }
    if (!function_.locals.empty())
      os_ << '\n';

    llvm::BitVector isTarget = findTargets();
    for (const BasicBlock &block : function_) {
      if (!block.name().empty() || isTarget[block.id()]) {
        os_ << '\n';
        writer_.writeName(block);
        os_ << ":\n";
      }
      for (const Instruction &instruction : block)
        printStatement(instruction);
      printExit(block);
    }
    os_ << "}\n";
  }

private:
  const BasicBlock *next(const BasicBlock &block) const {
    auto following = std::next(block.getIterator());
    return following == function_.end() ? nullptr : &*following;
  }

  llvm::BitVector findTargets() {
    llvm::BitVector isTarget(function_.blockIdLimit());
    writer_.firstGeneratedLabel = 0;
    for (const BasicBlock &block : function_) {
      auto targets = block.successors();
      if (block.fallthrough() && block.fallthrough() == next(block))
        targets.pop_back();
      for (const BasicBlock *target : targets)
        isTarget.set(target->id());

      StringRef name = block.name();
      uint32_t number = 0;
      if (name.consume_front(generatedLabelPrefix) && !name.getAsInteger(10, number))
        writer_.firstGeneratedLabel = std::max(writer_.firstGeneratedLabel, uint64_t(number) + 1);
    }
    return isTarget;
  }

  void printExit(const BasicBlock &block) {
    if (block.fallthrough() == next(block))
      return;
    if (block.fallthrough()) {
      os_ << "\tbra.uni \t";
      writer_.writeName(*block.fallthrough());
      os_ << ";\n";
    } else if (!block.terminator() || block.terminator()->guard()) {
      os_ << "\tret;\n";
    }
  }

  void printPosition(SourcePosition position) {
    os_ << position.file << ' ' << position.line << ' ' << position.column;
  }

  void printLoc(const DebugLoc &loc) {
    // `inlined_at` refers to the latest `.loc` of that position, and passes reorder them.
    SmallVector<const DebugLoc *, 8> chain{&loc};
    while (function_.isNormalized && chain.back()->inlinedAt &&
           latestAt_[chain.back()->inlinedAt->position] != chain.back()->inlinedAt)
      chain.push_back(chain.back()->inlinedAt);

    for (const DebugLoc *link : llvm::reverse(chain)) {
      os_ << "\t.loc\t";
      printPosition(link->position);
      if (link->inlinedAt) {
        os_ << ", function_name ";
        writer_.writeOperand({link->functionName, link->functionNameOffset});
        os_ << ", inlined_at ";
        printPosition(link->inlinedAt->position);
      }
      os_ << '\n';
      if (function_.isNormalized)
        latestAt_[link->position] = link;
    }
    currentLoc_ = &loc;
  }

  void printStatement(const Instruction &instruction) {
    if (instruction.loc() && instruction.loc() != currentLoc_)
      printLoc(*instruction.loc());
    if (instruction.marker() == Marker::Loc)
      return;
    os_ << '\t';
    if (instruction.isMarker())
      printMarker(instruction);
    else if (function_.isNormalized && instruction.is(Opcode::Call))
      printCallSequence(instruction);
    else if (instruction.is(Opcode::Brx) && instruction.operands().back().is(Operand::Kind::List))
      printJumpTable(instruction);
    else
      writer_.writeInstruction(instruction);
    os_ << '\n';
  }

  void printMarker(const Instruction &marker) {
    switch (marker.marker()) {
    case Marker::ScopeBegin:
      os_ << '{';
      return;
    case Marker::ScopeEnd:
      os_ << '}';
      return;
    case Marker::Declare:
      return printDeclaration(*marker.operand(0).symbol(), marker.operand(0).symbol()->name());
    case Marker::Pragma:
      return writer_.writeDirective({".pragma", marker.operands()});
    default:
      return writer_.writeOperands(marker.operands());
    }
  }

  void printDeclaration(const Symbol &symbol, StringRef name) {
    if (const auto *variable = dyn_cast<Variable>(&symbol))
      return writer_.writeVariable(*variable);
    if (const auto *list = dyn_cast<TargetList>(&symbol)) {
      os_ << name << (list->isForBranches ? ": .branchtargets " : ": .calltargets ");
      writer_.writeOperands(list->targets);
    } else {
      const Signature &signature = cast<CallPrototype>(symbol).signature;
      os_ << name << " : .callprototype ";
      printPrototypeList(signature.results, false);
      os_ << " _ ";
      printPrototypeList(signature.parameters, signature.hasEllipsis);
      for (const Directive &directive : signature.directives) {
        os_ << ' ';
        writer_.writeDirective(directive);
      }
    }
    os_ << ';';
  }

  void printPrototypeList(ArrayRef<Variable *> variables, bool hasEllipsis) {
    os_ << '(';
    for (Variable *const &variable : variables) {
      os_ << (&variable == variables.begin() ? "" : ", ");
      writer_.writeDeclarator(*variable, "_");
    }
    if (hasEllipsis)
      os_ << (variables.empty() ? "..." : ", ...");
    os_ << ')';
  }

  void printJumpTable(const Instruction &branch) {
    os_ << "{\n\t" << generatedLabelPrefix << "targets: .branchtargets ";
    writer_.writeOperands(branch.operands().back().elements());
    os_ << ";\n\t";
    writer_.writeGuard(branch);
    os_ << branch.mnemonic().spelling() << " \t";
    writer_.writeOperand(branch.operand(0));
    os_ << ", " << generatedLabelPrefix << "targets;\n\t}";
  }

  /// A prefix that keeps the names in a call sequence from hiding any that the call uses.
  static StringRef sequencePrefix(const CallSite &call) {
    bool clashes = false;
    auto check = [&](const Operand &operand) {
      StringRef name = operand.symbol() ? operand.symbol()->name() : "";
      clashes |= name.starts_with("param") || name.starts_with("retval") || name == "prototype";
    };
    check(call.callee);
    if (call.instruction().guard())
      check(*call.instruction().guard());
    if (auto *list = dyn_cast_if_present<TargetList>(call.targets))
      llvm::for_each(list->targets, check);
    else if (llvm::isa_and_present<Variable>(call.targets))
      check(call.targets);
    for (const CallValue &value : llvm::concat<const CallValue>(call.arguments, call.results)) {
      if (!value.isKnown)
        check(value.shape);
      for (const CallValue::Piece &piece : value.pieces)
        piece.value.forEachLeaf(check);
    }
    return clashes ? "__ptxopt_" : "";
  }

  static bool isPacked(const CallValue &value) { return value.shape && value.isKnown; }

  void printDeclarations(ArrayRef<CallValue> values, const std::string &stem, bool withStores) {
    for (auto [index, value] : llvm::enumerate(values)) {
      if (!isPacked(value))
        continue;
      std::string name = stem + std::to_string(index);
      writer_.writeDeclarator(*value.shape, name);
      os_ << ";\n\t";
      for (const CallValue::Piece &piece :
           withStores ? value.pieces : ArrayRef<CallValue::Piece>()) {
        os_ << "st.param" << spelling(piece.type) << " \t[" << name << '+' << piece.offset << "], ";
        writer_.writeOperand(piece.value);
        os_ << ";\n\t";
      }
    }
  }

  void printValueList(ArrayRef<CallValue> values, StringRef stem) {
    os_ << '(';
    for (auto [index, value] : llvm::enumerate(values)) {
      os_ << (index ? ", " : "");
      if (isPacked(value))
        os_ << stem << index;
      else
        writer_.writeOperand(value.shape ? value.shape : value.pieces[0].value);
    }
    os_ << ')';
  }

  void printCallSequence(const Instruction &instruction) {
    CallSite call(const_cast<Instruction &>(instruction));
    std::string prefix = sequencePrefix(call).str();
    std::string param = prefix + "param", retval = prefix + "retval";
    std::string prototype = prefix + "prototype";
    bool declaresTargets = call.targets && !isa<Variable>(call.targets);

    os_ << "{\n\t";
    printDeclarations(call.arguments, param, true);
    printDeclarations(call.results, retval, false);
    if (declaresTargets) {
      printDeclaration(*call.targets, prototype);
      os_ << "\n\t";
    }
    writer_.writeGuard(instruction);
    os_ << instruction.mnemonic().spelling() << " \t";
    if (!call.results.empty()) {
      printValueList(call.results, retval);
      os_ << ", ";
    }
    writer_.writeOperand(call.callee);
    os_ << ", ";
    printValueList(call.arguments, param);
    if (call.targets)
      os_ << ", " << (declaresTargets ? StringRef(prototype) : call.targets->name());
    os_ << ";\n\t";

    for (auto [index, value] : llvm::enumerate(call.results))
      for (const CallValue::Piece &piece :
           isPacked(value) ? value.pieces : ArrayRef<CallValue::Piece>()) {
        os_ << "ld.param" << spelling(piece.type) << " \t";
        writer_.writeOperand(piece.value);
        os_ << ", [" << retval << index << '+' << piece.offset << "];\n\t";
      }
    os_ << '}';
  }

  const Function &function_;
  SyntaxWriter &writer_;
  raw_ostream &os_;
  const DebugLoc *currentLoc_ = nullptr;
  std::map<SourcePosition, const DebugLoc *> latestAt_;
};

} // namespace

void writeBody(const Function &function, SyntaxWriter &writer) {
  BodyPrinter(function, writer).print();
}

} // namespace ptxopt
