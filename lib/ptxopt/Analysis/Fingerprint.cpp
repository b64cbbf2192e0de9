#include "ptxopt/Analysis/Fingerprint.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace ptxopt {
namespace {

/// Describes each symbol once, and numbers symbols in the order in which they are met.
class Hasher {
public:
  explicit Hasher(function_ref<bool(const Variable &)> isSameEverywhere)
      : isSameEverywhere_(isSameEverywhere) {}

  std::optional<std::string> run(Function &function) {
    mention(function);
    for (size_t next = 0; next < symbols_.size() && !isPerModule_; ++next)
      describe(*symbols_[next]);
    return isPerModule_ ? std::nullopt : std::optional(llvm::toHex(hash_.final<16>()));
  }

private:
  void add(uint64_t number) {
    hash_.update({reinterpret_cast<const uint8_t *>(&number), sizeof number});
  }

  void add(StringRef text) {
    add(text.size());
    hash_.update(text);
  }

  void mention(Symbol &symbol) {
    auto [entry, isNew] = numbers_.try_emplace(&symbol, symbols_.size());
    if (isNew)
      symbols_.push_back(&symbol);
    add(entry->second);
  }

  void add(const Operand &operand) {
    add(uint64_t(operand.kind()) << 8 | operand.flags());
    add(operand.offset());
    if (operand.symbol())
      mention(*operand.symbol());
    else if (operand.isLiteral())
      add(operand.bits());
    else if (operand.is(Operand::Kind::Word))
      add(operand.text());
    add(operand.elements());
  }

  void add(ArrayRef<Operand> operands) {
    add(operands.size());
    for (const Operand &operand : operands)
      add(operand);
  }

  void add(const Signature &signature) {
    for (ArrayRef<Variable *> list : {signature.results, signature.parameters}) {
      add(list.size());
      for (Variable *variable : list)
        mention(*variable);
    }
  }

  void describe(Symbol &symbol) {
    add(uint64_t(symbol.kind()));
    if (auto *function = dyn_cast<Function>(&symbol))
      describe(function->resolveAlias());
    else if (auto *variable = dyn_cast<Variable>(&symbol))
      describe(*variable);
    else if (auto *block = dyn_cast<BasicBlock>(&symbol))
      describe(*block);
    else if (auto *reg = dyn_cast<Register>(&symbol))
      add(uint64_t(reg->type()));
    else if (auto *prototype = dyn_cast<CallPrototype>(&symbol))
      add(prototype->signature);
    else if (auto *list = dyn_cast<TargetList>(&symbol))
      add(list->targets);
    else
      add(symbol.name());
  }

  void describe(Function &function) {
    isPerModule_ |= function.isKernel;
    add(function.signature);
    if (function.isDefined())
      mention(function.entry());
    else
      add(function.name());
  }

  void describe(BasicBlock &block) {
    for (Instruction &instruction : block)
      if (!instruction.isMarker()) {
        add(instruction.mnemonic().spelling());
        add(instruction.operands().size());
        add(instruction.operandsAndGuard());
      }
    add(block.fallthrough() ? "goes on" : "ends");
    if (block.fallthrough())
      mention(*block.fallthrough());
  }

  void describe(Variable &variable) {
    add(uint64_t(variable.space));
    add(variable.size().value_or(0));
    add(variable.effectiveAlignment());
    if (variable.space == StateSpace::Shared) {
      isPerModule_ |= !isSameEverywhere_(variable);
      add(variable.name());
    } else if (variable.space == StateSpace::Global || variable.space == StateSpace::Const) {
      isPerModule_ |= !isVtable(variable) && !isCompilerConstant(variable);
    }
    if (variable.reg)
      mention(*variable.reg);
    if (variable.initializer && !isPerModule_)
      forEachInitialValue(variable, [&](uint64_t offset, const Operand &value) {
        add(offset);
        add(value);
      });
  }

  function_ref<bool(const Variable &)> isSameEverywhere_;
  llvm::BLAKE3 hash_;
  std::vector<Symbol *> symbols_;
  llvm::DenseMap<Symbol *, uint64_t> numbers_;
  bool isPerModule_ = false;
};

} // namespace

std::optional<std::string> fingerprint(Function &function,
                                       function_ref<bool(const Variable &)> isSameEverywhere) {
  return Hasher(isSameEverywhere).run(function);
}

} // namespace ptxopt
