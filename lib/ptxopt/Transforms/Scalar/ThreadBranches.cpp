// thread-branches: where the way into a block decides its branch, that way gets a copy of the
// block.
//
//   A: found = 0;  B: found = 1;                  A: goto next;
//   if (found) keep();  next: ...          =>     B: keep();  next: ...
//
// That is what a callee's `return false` and `return true` become once it is inlined. Threads that
// used to meet at the branch now meet after it, so only a branch around a short block qualifies.

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {
namespace {

constexpr unsigned maxCopiedSize = 6;
constexpr size_t maxCopiedStatements = 64;
constexpr unsigned maxSkippedSize = 48;
/// How many instructions, and how many earlier joins, the condition is followed through.
constexpr unsigned maxSteps = 8, maxJoins = 2;

class BranchThreader {
public:
  BranchThreader(Function &function, PassContext &context)
      : flow_(context.get<ControlFlow>(function)), defUse_(context.get<DefUse>(function)),
        values_(context.get<Values>(function)) {}

  bool run() {
    SmallVector<std::pair<BasicBlock *, BasicBlock *>> edges;
    for (BasicBlock *block : flow_.order())
      if (isSmallJoin(*block) && skipsShortBlock(*block))
        if (Register *phi = phiBehind(*block->terminator()->guard(), *block))
          for (Instruction *write : defUse_.writes(*phi))
            if (isDecided(*write, maxJoins))
              edges.emplace_back(write->parent(), block);

    for (auto [from, join] : edges) {
      BasicBlock &copy = join->parent().createBlock(from);
      copyStatements(*join, copy);
      from->redirectEdges([&, join = join](BasicBlock *to) { return to == join ? &copy : to; });
    }
    return !edges.empty();
  }

private:
  bool isSmallJoin(const BasicBlock &block) const {
    auto isForward = [&](const BasicBlock *from, const BasicBlock *to) {
      return flow_.position(*from) < flow_.position(*to);
    };
    // A loop must keep its one header and its one way back.
    return llvm::hasNItemsOrLess(block, maxCopiedStatements) && codeSize(block) <= maxCopiedSize &&
           llvm::all_of(flow_.predecessors(block),
                        [&](auto *from) { return isForward(from, &block); }) &&
           llvm::all_of(flow_.successors(block), [&](auto *to) { return isForward(&block, to); }) &&
           llvm::all_of(block, [](const Instruction &each) {
             return each.mnemonic().isPure() || each.is(Opcode::Bra);
           });
  }

  bool skipsShortBlock(const BasicBlock &block) const {
    ArrayRef<BasicBlock *> next = flow_.successors(block);
    if (next.size() != 2 || !block.terminator()->is(Opcode::Bra) ||
        block.terminator()->mnemonic().has(Modifier::Uni))
      return false;
    auto leadsTo = [&](const BasicBlock *side, const BasicBlock *end) {
      return !side->terminator() && side->fallthrough() == end &&
             codeSize(*side) <= maxSkippedSize && llvm::none_of(*side, [](const Instruction &each) {
               return each.has(Effect::Convergent);
             });
    };
    return leadsTo(next[0], next[1]) || leadsTo(next[1], next[0]);
  }

  /// The phi of `block` from which the operand is computed, with nothing else but numbers.
  Register *phiBehind(Operand operand, const BasicBlock &block) const {
    using enum Opcode;
    for (unsigned step = 0; step != maxSteps; ++step) {
      auto *reg = dyn_cast_if_present<Register>(operand.symbol());
      Instruction *source = reg ? defUse_.definition(*reg) : nullptr;
      if (!source || source->parent() != &block ||
          !llvm::is_contained({Mov, Cvt, Setp, And, Xor, Not}, source->opcode()) ||
          typeClass(source->mnemonic().type()) == TypeClass::Float ||
          !llvm::all_of(source->operands().drop_front(2),
                        [&](const Operand &other) { return isNumber(other); }))
        return nullptr;
      operand = source->operand(1);
      if (auto *phi = operand.plain<Register>(); phi && isPhi(*phi, defUse_, flow_))
        return phi;
    }
    return nullptr;
  }

  bool isNumber(const Operand &operand) const { return values_.numberIn(operand).has_value(); }

  /// Whether a copy into a phi brings a number, or does for some way into its own block.
  bool isDecided(const Instruction &write, unsigned joins) const {
    if (isNumber(write.operand(1)))
      return true;
    const BasicBlock &block = *write.parent();
    Register *phi = joins && !block.terminator() && isSmallJoin(block)
                        ? phiBehind(write.operand(1), block)
                        : nullptr;
    return phi && llvm::any_of(defUse_.writes(*phi), [&](const Instruction *earlier) {
             return isDecided(*earlier, joins - 1);
           });
  }

  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
};

} // namespace

Changed threadBranches(Function &function, PassContext &context) {
  return changedIf(BranchThreader(function, context).run());
}

std::unique_ptr<Pass> createThreadBranchesPass(PassOptions &options) {
  return makeFunctionPass(options, threadBranches);
}

} // namespace ptxopt
