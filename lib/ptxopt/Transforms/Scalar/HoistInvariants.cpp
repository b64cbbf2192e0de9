// hoist-invariants: loads ahead of a loop what the loop reads and cannot change, and computes there
// what the cases of a dispatch derive from that.
//
//   for (i = 0; i < this->count; ++i) this->items[i]->hit(ray, record);
//     =>  count = this->count; items = this->items; for (...) items[i]->hit(ray, record);
//
// nvcc must assume that an indirect call writes anything. Here the callees are known, and a stack
// object whose address nobody keeps is known to differ from all other memory.

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/CallAwarePass.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

/// The registers that one loop may spend, and a bound on the search, which is quadratic.
constexpr unsigned maxWords = 12, maxResults = 4;
constexpr size_t maxWrites = 256;
/// A case of a dispatch with no more than these is taken to run in most rounds.
constexpr size_t fewCases = 4;

/// Tells pointers apart by the stack objects whose address is not captured.
class PrivateObjects {
public:
  PrivateObjects(Function &function, const CallEffects &effects, AnalysisManager &analyses) {
    for (Variable *local : function.locals) {
      if (local->space != StateSpace::Local)
        continue;
      PointerTrace trace = tracePointer(function, *local, analyses);
      if (effects.total(trace).isCaptured)
        continue;
      for (const Symbol *pointer : trace.mayPoint)
        mayPoint_.insert({pointer, local});
      for (const Symbol *pointer : trace.mustPoint)
        owners_[pointer] = local;
    }
  }

  bool areApart(const Symbol *a, const Symbol *b) const { return excludes(a, b) || excludes(b, a); }

private:
  bool excludes(const Symbol *owned, const Symbol *other) const {
    const Variable *owner = owners_.lookup(owned);
    return owner && !mayPoint_.contains({other, owner});
  }

  llvm::DenseSet<std::pair<const Symbol *, const Variable *>> mayPoint_;
  llvm::DenseMap<const Symbol *, const Variable *> owners_;
};

class Hoister {
public:
  Hoister(const Loop &loop, const PrivateObjects &objects, PassContext &context)
      : loop_(loop), objects_(objects), function_(loop.header->parent()),
        loops_(context.get<Loops>(function_)), flow_(context.get<ControlFlow>(function_)),
        defUse_(context.get<DefUse>(function_)), values_(context.get<Values>(function_)),
        lastSure_(loops_.lastThatAlwaysRuns(loop, flow_, /*ignoresTraps=*/true)) {}

  /// `taken` has what outer loops hoist, and gains what this one does.
  SmallVector<Instruction *> plan(const CallEffects &effects, bool isRecursive,
                                  const llvm::DenseSet<const BasicBlock *> &cases,
                                  llvm::DenseSet<Instruction *> &taken) {
    for (BasicBlock *block : loop_.blocks)
      for (Instruction &instruction : *block) {
        // What a flattened recursion puts in its frames shows as stores.
        if (instruction.is(Opcode::Stackrestore))
          continue;
        auto note = [&](const Symbol *pointer) { writes_.emplace_back(&instruction, pointer); };
        // In a recursion, each value that outlasts a call costs stack at every level.
        if (!effects.forEachWrite(instruction, note) || writes_.size() > maxWrites ||
            (isRecursive && instruction.is(Opcode::Call)))
          return {};
      }
    taken_ = &taken;
    for (BasicBlock *block : loop_.blocks)
      for (Instruction &instruction : *block)
        if (instruction.is(Opcode::Ld) && !taken.contains(&instruction))
          consider(instruction);
    hoistArithmetic(cases);
    return hoisted_;
  }

private:
  void consider(Instruction &load) {
    if (!isPlainAccess(load) || !writesOnlyValues(load) ||
        load.mnemonic().space() == StateSpace::Param ||
        load.mnemonic().space() == StateSpace::Const)
      return;
    MemoryLocation place = locationOf(load, values_);
    unsigned words = llvm::divideCeil(place.size, 4);
    bool isRepeated = llvm::any_of(places_, [&](auto &other) { return other.isSameAs(place); });
    if (!place.base || (!isRepeated && words_ + words > maxWords) ||
        !loops_.isInvariant(loop_, *place.base, defUse_) || mayChange(load, place) ||
        (!cannotFault(load, place) && !runsUnlessTrapping(*load.parent())) ||
        !makeAvailable(*addressOf(load).symbol()))
      return;
    take(load);
    if (!isRepeated) {
      places_.push_back(place);
      words_ += words;
    }
  }

  bool writesOnlyValues(const Instruction &instruction) const {
    bool areValues = true;
    instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
      areValues &= !writes(access) || defUse_.definition(reg);
    });
    return areValues;
  }

  bool mayChange(const Instruction &load, const MemoryLocation &place) const {
    return llvm::any_of(writes_, [&](const auto &write) {
      return !objects_.areApart(write.second, addressOf(load).symbol()) &&
             mayClobber(*write.first, place, values_);
    });
  }

  bool cannotFault(const Instruction &load, const MemoryLocation &place) const {
    return isWithinLocal(load, *values_.of(addressOf(load))) &&
           llvm::MinAlign(cast<Variable>(place.base)->effectiveAlignment(), place.offset) >=
               place.size;
  }

  bool runsUnlessTrapping(const BasicBlock &block) const {
    return flow_.dominates(block, lastSure_);
  }

  /// ptxas moves no arithmetic out of a case, and no division, root or double out of any loop. It
  /// does fuse a product with the sum that uses it, so the two stay together.
  void hoistArithmetic(const llvm::DenseSet<const BasicBlock *> &cases) {
    llvm::SetVector<Instruction *> fixed;
    auto isFixed = [&](const Operand &operand) {
      auto *reg = dyn_cast_if_present<Register>(operand.symbol());
      Instruction *source = reg ? defUse_.definition(*reg) : nullptr;
      return operand.isLiteral() ||
             (source && (!loops_.contains(loop_, *source->parent()) || taken_->contains(source) ||
                         fixed.contains(source)));
    };
    for (BasicBlock *block : loop_.blocks)
      if (loops_.innermost(*block) == &loop_ &&
          (cases.contains(block) || runsUnlessTrapping(*block)))
        for (Instruction &each : *block)
          if (each.mnemonic().isPure() && !each.isMarker() && !each.is(Opcode::Setp) &&
              (typeClass(each.mnemonic().type()) == TypeClass::Float || each.is(Opcode::Mov)) &&
              each.operand(0).plain<Register>() && writesOnlyValues(each) &&
              llvm::all_of(each.operands().drop_front(), isFixed))
            fixed.insert(&each);

    unsigned results = 0;
    for (Instruction *each : fixed) {
      auto &result = *each->operand(0).plain<Register>();
      bool endsChain =
          (cases.contains(each->parent()) || each->mnemonic().type() == Type::F64) &&
          !llvm::is_contained({Opcode::Mov, Opcode::Mul, Opcode::Neg, Opcode::Abs},
                              each->opcode()) &&
          !llvm::all_of(defUse_.reads(result), [&](auto *user) { return fixed.contains(user); });
      if ((endsChain || (!cases.contains(each->parent()) && isCostlyArithmetic(*each))) &&
          results++ < maxResults)
        makeAvailable(result);
    }
  }

  /// Hoists the few instructions that lead from the invariant base to the address.
  bool makeAvailable(const Symbol &symbol, unsigned depth = 6) {
    if (loops_.isInvariant(loop_, symbol, defUse_))
      return !isa<SpecialRegister>(symbol);
    Instruction *source = defUse_.definition(cast<Register>(symbol));
    if (source && taken_->contains(source))
      return true;
    if (!source || !depth || !source->mnemonic().isPure() ||
        !source->operand(0).plain<Register>() ||
        !llvm::all_of(source->operands().drop_front(), [&](const Operand &operand) {
          return operand.isLiteral() ||
                 (operand.symbol() && makeAvailable(*operand.symbol(), depth - 1));
        }))
      return false;
    take(*source);
    return true;
  }

  void take(Instruction &instruction) {
    taken_->insert(&instruction);
    hoisted_.push_back(&instruction);
  }

  const Loop &loop_;
  const PrivateObjects &objects_;
  Function &function_;
  const Loops &loops_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  const BasicBlock &lastSure_;
  /// Each store or call, with a pointer that it writes through.
  SmallVector<std::pair<Instruction *, const Symbol *>> writes_;
  llvm::DenseSet<Instruction *> *taken_ = nullptr;
  SmallVector<Instruction *> hoisted_;
  SmallVector<MemoryLocation> places_;
  unsigned words_ = 0;
};

Changed hoistInvariants(Function &function, PassContext &context, const ModuleCalls &calls) {
  const auto &loops = context.get<Loops>(function);
  llvm::DenseSet<const BasicBlock *> cases;
  for (const Dispatch &dispatch :
       findDispatches(context.get<ControlFlow>(function), context.get<Values>(function)))
    if (dispatch.tests.size() <= fewCases)
      for (const AddressTest &test : dispatch.tests)
        cases.insert(test.successor(true));
  std::optional<PrivateObjects> objects;
  llvm::DenseSet<Instruction *> taken;
  SmallVector<std::pair<const Loop *, SmallVector<Instruction *>>, 0> plans;
  for (BasicBlock *block : context.get<ControlFlow>(function).order()) {
    const Loop *loop = loops.innermost(*block);
    if (!loop || loop->header != block)
      continue;
    if (!objects)
      objects.emplace(function, calls.effects, context.analyses());
    auto hoisted = Hoister(*loop, *objects, context)
                       .plan(calls.effects, calls.graph.isRecursive(function), cases, taken);
    if (!hoisted.empty())
      plans.emplace_back(loop, std::move(hoisted));
  }

  // A new block takes the edges into the loop. Only those change, so the loops' lists stay right.
  const auto &flow = context.get<ControlFlow>(function);
  for (const auto &[loop, hoisted] : plans) {
    BasicBlock &header = *loop->header;
    BasicBlock &preheader = function.createBlock(&*std::prev(header.getIterator()));
    preheader.setFallthrough(&header);
    for (BasicBlock *before : flow.predecessors(header))
      if (!loops.contains(*loop, *before))
        before->redirectEdges([&](BasicBlock *to) { return to == &header ? &preheader : to; });
    for (Instruction *instruction : hoisted) {
      instruction->erase();
      preheader.append(*instruction);
    }
  }
  return changedIf(!plans.empty());
}

} // namespace

std::unique_ptr<Pass> createHoistInvariantsPass(PassOptions &options) {
  return makeCallAwarePass(options, hoistInvariants);
}

} // namespace ptxopt
