// hoist-from-cases: computes ahead of a dispatch what most of its cases begin with.
//
// Where the threads of a warp take different cases, the warp runs each in turn, and
// so repeats whatever the inlined callees have in common. Arithmetic can move even if
// some case does not need it. A load moves only if every case makes it, since the
// address may be wrong for the others.

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

/// How far into a case to look. What lies further would hold a register for long.
constexpr unsigned maxDistance = 48;
constexpr unsigned maxHoisted = 24;
/// How many cases the others are compared with, which keeps the cost linear.
constexpr size_t maxModels = 8;

class Hoister {
public:
  Hoister(const Dispatch &dispatch, Function &function, PassContext &context)
      : head_(dispatch.head()), flow_(context.get<ControlFlow>(function)),
        defUse_(context.get<DefUse>(function)),
        isDivergent_(!context.get<Uniformity>(function).isLikelyUniform(dispatch.key())) {
    for (const AddressTest &test : dispatch.tests)
      if (BasicBlock *block = test.successor(true);
          block != &head_ && flow_.dominates(head_, *block))
        cases_.insert(block);
  }

  bool run() {
    // What over half of the cases have, one of the first half has.
    size_t models = cases_.size() > 1 ? std::min((cases_.size() + 1) / 2, maxModels) : 0;
    for (BasicBlock *block : cases_.getArrayRef().take_front(models))
      for (Instruction *instruction : start(*block))
        if (hoisted_.size() < maxHoisted && isMovable(*instruction))
          consider(*instruction);
    return !hoisted_.empty();
  }

private:
  static SmallVector<Instruction *> start(BasicBlock &block) {
    SmallVector<Instruction *> found;
    for (auto next = block.begin(); next != block.end() && found.size() != maxDistance; ++next)
      found.push_back(&*next);
    return found;
  }

  /// The operand as it can be written at the end of the head, if it can.
  std::optional<Operand> atHead(Operand operand) const {
    if (operand.isComposite() || llvm::isa_and_present<SpecialRegister>(operand.symbol()))
      return std::nullopt;
    auto *reg = dyn_cast_if_present<Register>(operand.symbol());
    if (!reg || hoisted_.contains(reg))
      return operand;
    if (Register *copied = copies_.lookup(reg)) {
      operand.setSymbol(copied);
      return operand;
    }
    Instruction *definition = defUse_.definition(*reg);
    if (definition && definition->parent() && flow_.dominates(*definition->parent(), head_))
      return operand;
    return std::nullopt;
  }

  bool isMovable(const Instruction &instruction) const {
    bool isLoad = instruction.is(Opcode::Ld) && isPlainAccess(instruction) &&
                  instruction.mnemonic().space() != StateSpace::Param;
    if ((!isLoad && !instruction.mnemonic().isPure()) || instruction.isMarker() ||
        instruction.is(Opcode::Mov) || instruction.operands().empty())
      return false;
    auto *result = instruction.operand(0).plain<Register>();
    return result && defUse_.definition(*result) == &instruction &&
           bitWidth(result->type()) >= 16 &&
           llvm::all_of(instruction.operands().drop_front(),
                        [&](const Operand &source) { return atHead(source).has_value(); });
  }

  bool isSame(const Instruction &a, const Instruction &b) const {
    if (&a.mnemonic() != &b.mnemonic() || !isMovable(b) ||
        a.operand(0).plain<Register>()->type() != b.operand(0).plain<Register>()->type())
      return false;
    return std::equal(a.operands().begin() + 1, a.operands().end(), b.operands().begin() + 1,
                      b.operands().end(),
                      [&](const Operand &x, const Operand &y) { return atHead(x) == atHead(y); });
  }

  /// Finds the same load on every way on from the end of `block`, before anything else can happen.
  bool findOnAllWays(BasicBlock &block, const Instruction &load,
                     llvm::SmallSetVector<Instruction *, 8> &found) const {
    llvm::SmallSetVector<BasicBlock *, 16> ahead;
    ahead.insert(flow_.successors(block).begin(), flow_.successors(block).end());
    for (size_t index = 0; index != ahead.size(); ++index) {
      BasicBlock &next = *ahead[index];
      if (ahead.size() > 4 * cases_.size() + 16 || &next == &block || !flow_.dominates(block, next))
        return false;
      SmallVector<Instruction *> first = start(next);
      auto *stop = llvm::find_if(first, [&](Instruction *other) {
        return isSame(load, *other) || other->has(Effect::WritesMemory) ||
               other->has(Effect::Synchronizes) || other->isTerminator();
      });
      if (stop != first.end() && isSame(load, **stop))
        found.insert(*stop);
      else if (stop == first.end() ? first.size() == maxDistance
                                   : !(*stop)->is(Opcode::Bra) && !alwaysTraps(**stop))
        return false;
      else
        for (BasicBlock *after : flow_.successors(next)) {
          if (flow_.position(*after) <= flow_.position(next))
            return false;
          ahead.insert(after);
        }
    }
    // Another way to one of the loads may have passed a store, if it leads through a second.
    return llvm::all_of(ahead, [&](BasicBlock *member) {
      return llvm::all_of(flow_.predecessors(*member), [&](BasicBlock *before) {
        return before == &block ||
               (ahead.contains(before) && llvm::none_of(found, [&](Instruction *other) {
                  return other->parent() == before;
                }));
      });
    });
  }

  void consider(Instruction &model) {
    llvm::SmallSetVector<Instruction *, 8> found;
    if (model.is(Opcode::Ld)) {
      if (!findOnAllWays(head_, model, found) || found.size() < 2)
        return;
    } else {
      for (BasicBlock *block : cases_)
        for (Instruction *other : start(*block))
          if (isSame(model, *other)) {
            found.insert(other);
            break;
          }
      if (found.size() < (isDivergent_ ? cases_.size() / 2 + 1 : cases_.size()))
        return;
    }

    Function &function = head_.parent();
    Instruction &copy = function.module().clone(model);
    for (Operand &source : copy.operands().drop_front())
      source = *atHead(source);
    Register *result = function.createRegisterLike(*model.operand(0).plain<Register>());
    copy.operand(0) = result;
    head_.insert(head_.terminator()->getIterator(), copy);
    hoisted_.insert(result);
    for (Instruction *old : found) {
      Register &own = *old->operand(0).plain<Register>();
      copies_[&own] = result;
      Builder(*old).move(own, result);
      old->erase();
    }
  }

  BasicBlock &head_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  bool isDivergent_;
  llvm::SmallSetVector<BasicBlock *, 8> cases_;
  llvm::SmallDenseSet<Register *> hoisted_;
  /// The hoisted register that each replaced result now copies.
  llvm::DenseMap<Register *, Register *> copies_;
};

Changed hoistFromCases(Function &function, PassContext &context) {
  bool changed = false;
  for (const Dispatch &dispatch :
       findDispatches(context.get<ControlFlow>(function), context.get<Values>(function)))
    changed |= Hoister(dispatch, function, context).run();
  return changedIf(changed, Changed::Instructions);
}

} // namespace

std::unique_ptr<Pass> createHoistFromCasesPass(PassOptions &options) {
  return makeFunctionPass(options, hoistFromCases);
}

} // namespace ptxopt
