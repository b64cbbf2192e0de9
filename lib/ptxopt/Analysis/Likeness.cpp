#include "ptxopt/Analysis/Likeness.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {
namespace {

class Side {
public:
  Side(Function &function, AnalysisManager &analyses)
      : flow(analyses.get<ControlFlow>(function)), values_(analyses.get<Values>(function)) {}

  std::optional<int64_t> numberIn(const Operand &operand) const {
    return operand.is(Operand::Kind::Address) ? std::nullopt : values_.numberIn(operand);
  }

  /// Each function may put its numbers in registers at other places.
  SmallVector<Instruction *> workOf(BasicBlock &block) const {
    SmallVector<Instruction *> work;
    for (Instruction &each : block)
      if (!each.isMarker() && !(each.is(Opcode::Mov) && numberIn(each.operand(0))))
        work.push_back(&each);
    return work;
  }

  /// Registers and blocks are numbered as they are met.
  size_t numberOf(const Symbol *own) {
    return numbers_.try_emplace(own, numbers_.size()).first->second;
  }

  const ControlFlow &flow;

private:
  const Values &values_;
  llvm::DenseMap<const Symbol *, size_t> numbers_;
};

class Comparer {
public:
  Comparer(Function &first, Function &second, AnalysisManager &analyses)
      : first_(first, analyses), second_(second, analyses) {}

  std::optional<Differences> run() {
    bool isAlike =
        std::ranges::equal(first_.flow.order(), second_.flow.order(), [&](auto *a, auto *b) {
          return correspond(a, b) && correspond(a->fallthrough(), b->fallthrough()) &&
                 std::ranges::equal(first_.workOf(*a), second_.workOf(*b),
                                    [&](auto *x, auto *y) { return areAlike(*x, *y); });
        });
    return isAlike ? std::optional(differences_) : std::nullopt;
  }

private:
  bool correspond(const Symbol *a, const Symbol *b) {
    if (!llvm::isa_and_present<Register, BasicBlock>(a) ||
        !llvm::isa_and_present<Register, BasicBlock>(b))
      return a == b;
    auto *x = dyn_cast<Register>(a), *y = dyn_cast<Register>(b);
    return (x && y ? x->type() == y->type() && !x->isVector() && !y->isVector() : x == y) &&
           first_.numberOf(a) == second_.numberOf(b);
  }

  bool areSame(const Operand &a, const Operand &b) {
    if (first_.numberIn(a) || second_.numberIn(b))
      return first_.numberIn(a) == second_.numberIn(b);
    if (a.kind() != b.kind() || a.flags() != b.flags())
      return false;
    if (a.is(Operand::Kind::Vector) || a.is(Operand::Kind::List))
      return std::ranges::equal(a.elements(), b.elements(),
                                [&](const Operand &x, const Operand &y) { return areSame(x, y); });
    if (!a.symbol())
      return a == b;
    return a.offset() == b.offset() && !first_.numberIn(a.symbol()) &&
           !second_.numberIn(b.symbol()) && correspond(a.symbol(), b.symbol());
  }

  /// Whether a register as wide as the instruction's type can stand at the place.
  static bool takesRegister(const Instruction &instruction, unsigned index) {
    using enum Opcode;
    Type type = instruction.mnemonic().type();
    return isInteger(type) && bitWidth(type) >= 16 && bitWidth(type) <= 64 &&
           (index == 1 || index == 2) && instruction.mnemonic().isDescribed() &&
           instruction.mnemonic().vectorWidth() == 1 &&
           llvm::is_contained({Mov, Selp, Setp, Add, And, Or, Xor, St}, instruction.opcode()) &&
           (!instruction.is(St) || isPlainAccess(instruction));
  }

  static bool readsVariable(const Instruction &load) {
    return load.is(Opcode::Ld) && isPlainAccess(load) && !load.guard() &&
           load.mnemonic().space() == StateSpace::Local && load.operand(0).plain<Register>() &&
           isa<Variable>(addressOf(load).symbol());
  }

  bool areAlike(Instruction &a, Instruction &b) {
    // The message for a trap names its place.
    if (&a.mnemonic() != &b.mnemonic() || a.operands().size() != b.operands().size() ||
        !a.guard() != !b.guard() || a.is(Opcode::Trap))
      return false;
    hasWritten_ |= a.has(Effect::WritesMemory) || a.parent() != &a.parent()->parent().entry();
    if (!hasWritten_ && readsVariable(a) && readsVariable(b) && addressOf(a) != addressOf(b)) {
      differences_.inputs.emplace_back(&a, &b);
      return areSame(a.operand(0), b.operand(0));
    }
    for (auto [index, x, y] : llvm::enumerate(a.operandsAndGuard(), b.operandsAndGuard())) {
      std::optional<int64_t> own = first_.numberIn(x), other = second_.numberIn(y);
      if (own && other && own != other && &x != a.guard() && takesRegister(a, index))
        differences_.numbers.push_back({&x, bitWidth(a.mnemonic().type()), *own, *other});
      else if (!areSame(x, y))
        return false;
    }
    return true;
  }

  Side first_, second_;
  bool hasWritten_ = false;
  Differences differences_;
};

} // namespace

std::optional<Differences> findDifferences(Function &first, Function &second,
                                           AnalysisManager &analyses) {
  return Comparer(first, second, analyses).run();
}

} // namespace ptxopt
