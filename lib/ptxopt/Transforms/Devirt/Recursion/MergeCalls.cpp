#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"

#include "ptxopt/Analysis/LiveRegisters.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"
#include "ptxopt/Transforms/Utils/Normalize.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <map>

namespace ptxopt {

/// A piece of 8 bits lies in a register of 16.
static Type registerTypeOf(const CallValue::Piece &piece) {
  return bitsType(std::max(bitWidth(piece.type), 16U));
}

/// That of an object in shared memory may have 32 bits.
static Type addressTypeOf(const MergeableCall &call) {
  auto &base = cast<Register>(*addressOf(*call.vtableLoad).symbol());
  return bitWidth(base.type()) == 64 ? Type::U64 : Type::U32;
}

/// Whether the load's address is in a register that still holds it at `later`, in the same block.
static bool keepsAddress(Instruction &load, Instruction &later) {
  auto *base = dyn_cast_if_present<Register>(addressOf(load).symbol());
  bool isWritten = false;
  for (Instruction &each : llvm::make_range(load.getIterator(), later.getIterator()))
    each.forEachRegister([&](Operand &, Register &reg, Access access) {
      isWritten |= &reg == base && writes(access);
    });
  return base && bitWidth(base->type()) >= 32 && !isWritten;
}

static bool hasMovableValues(const CallSite &call) {
  auto isMovable = [](const CallValue::Piece &piece) {
    auto *reg = piece.value.plain<Register>();
    return reg ? isScalar(*reg) && bitWidth(reg->type()) == bitWidth(registerTypeOf(piece))
               : piece.value.isLiteral();
  };
  return call.instruction().parent()->parent().module().pointerWidth() == 64 &&
         llvm::all_of(llvm::concat<const CallValue>(call.arguments, call.results),
                      [&](const CallValue &value) {
                        return value.shape && llvm::all_of(value.pieces, isMovable);
                      });
}

static std::optional<MergeableCall> matchVirtual(const CallSite &call, const VirtualCall &slot,
                                                 const Values &values) {
  MergeableCall found{call, values.origin(slot.vtablePointer), slot};
  for (Instruction *load : {found.vtableLoad, slot.slotLoad})
    if (load->guard() || dataOf(*load).size() != 1 ||
        mayClobberBetween(*load, call.instruction(), locationOf(*load, values), values))
      return std::nullopt;
  if (!hasMovableValues(call) || !keepsAddress(*found.vtableLoad, call.instruction()))
    return std::nullopt;
  return found;
}

static CopiedCall examine(Instruction &instruction, AnalysisManager &analyses) {
  CopiedCall copied{&instruction};
  CallSite call(instruction);
  Function &caller = instruction.parent()->parent();
  if (Function *callee = call.directCallee()) {
    copied.targets = {&callee->resolveAlias()};
    if (canForward(call) && hasMovableValues(call))
      copied.call = {call};
  } else if (canPromote(call)) {
    CalleeSet set = analyses.get<CalleeSets>(caller.module()).of(call, /*isClosedWorld=*/true);
    copied.targets = std::move(set.functions);
    if (set.virtualCall)
      copied.call = matchVirtual(call, *set.virtualCall, analyses.get<Values>(caller));
  }
  return copied;
}

llvm::MapVector<Function *, std::vector<CopiedCall>> findCopiedCalls(Module &module,
                                                                     AnalysisManager &analyses) {
  llvm::SetVector<Function *> callers;
  for (const CallSite *call : prepareIndirectCalls(module, analyses))
    callers.insert(&call->instruction().parent()->parent());
  llvm::SetVector<Function *> leading = callers;
  for (size_t next = 0; next != leading.size(); ++next) {
    llvm::SmallDenseSet<Function *> seen;
    for (const CallSite *call : analyses.get<CallGraph>(module).callsTo(*leading[next])) {
      Function *caller = &call->instruction().parent()->parent();
      leading.insert(caller);
      if (!seen.insert(caller).second)
        callers.insert(caller);
    }
  }
  for (Function *caller : callers)
    normalize(*caller, analyses);

  auto isCopied = [&](const Instruction &each) {
    auto *callee = each.is(Opcode::Call) ? CallSite::calleeOf(each).plain<Function>() : nullptr;
    return callee ? leading.contains(&callee->resolveAlias()) : isIndirectCall(each);
  };
  llvm::MapVector<Function *, std::vector<CopiedCall>> found;
  for (Function *caller : callers)
    for (BasicBlock *block : analyses.get<ControlFlow>(*caller).order())
      for (Instruction &each : llvm::make_filter_range(*block, isCopied))
        found[caller].push_back(examine(each, analyses));
  return found;
}

static Variable *variableBehind(const Operand &pointer, const Values &values) {
  std::optional<SymbolicValue> value = values.of(pointer);
  return value ? dyn_cast_if_present<Variable>(value->base) : nullptr;
}

bool MergeableCall::isLike(const MergeableCall &other, const Values &values) const {
  auto pointAlike = [&](const Operand &a, const Operand &b) {
    return (!variableBehind(a, values) && !variableBehind(b, values)) ||
           values.of(a) == values.of(b);
  };
  auto areAlike = [&](const CallValue &a, const CallValue &b) {
    return a.shape->effectiveAlignment() == b.shape->effectiveAlignment() &&
           std::ranges::equal(a.pieces, b.pieces, [&](const auto &one, const auto &another) {
             return one.offset == another.offset && one.type == another.type &&
                    pointAlike(one.value, another.value);
           });
  };
  auto hierarchiesOf = [](const CallSite &call) {
    auto *prototype = dyn_cast<CallPrototype>(call.targets);
    return prototype ? prototype->hierarchies : anyHierarchy;
  };
  auto haveSameSlot = [&] {
    return slot.slotOffset == other.slot.slotOffset &&
           hierarchiesOf(site) == hierarchiesOf(other.site) &&
           passSameValues(*site.signature(), *other.site.signature()) &&
           vtableLoad->mnemonic().space() == other.vtableLoad->mnemonic().space() &&
           addressTypeOf(*this) == addressTypeOf(other) &&
           pointAlike(addressOf(*vtableLoad), addressOf(*other.vtableLoad));
  };
  return site.directCallee() == other.site.directCallee() && (!vtableLoad || haveSameSlot()) &&
         std::ranges::equal(site.arguments, other.site.arguments, areAlike) &&
         std::ranges::equal(site.results, other.site.results, areAlike);
}

namespace {

/// Decides everything while the function is as its analyses know it, and then edits.
class Merge {
public:
  using LiveSets = llvm::DenseMap<const Instruction *, llvm::BitVector>;

  Merge(ArrayRef<MergeableCall> calls, const Instruction &firstOfRun, const LiveSets &liveAcross,
        AnalysisManager &analyses)
      : calls_(calls), firstOfRun_(firstOfRun), function_(model().parent()->parent()),
        flow_(analyses.get<ControlFlow>(function_)), defUse_(analyses.get<DefUse>(function_)),
        values_(analyses.get<Values>(function_)), sides_(calls.size()) {
    if (calls.front().vtableLoad) {
      Type addressType = addressTypeOf(calls.front());
      object_ = join(addressType, [](const MergeableCall &call) {
        return Operand(addressOf(*call.vtableLoad).symbol());
      });
      objectOffset_ = join(addressType, [](const MergeableCall &call) {
        return Operand::integer(addressOf(*call.vtableLoad).offset());
      });
    }
    for (auto [index, argument] : llvm::enumerate(calls.front().site.arguments))
      for (auto [part, piece] : llvm::enumerate(argument.pieces))
        arguments_.push_back(
            join(registerTypeOf(piece), [&, index = index, part = part](auto &call) {
              return call.site.arguments[index].pieces[part].value;
            }));
    planSaves(liveAcross);
  }

  enum class WayIn : uint8_t { Direct, LaterRoundsByLatch, AllByLatch };

  /// Returns the latch.
  BasicBlock &apply(WayIn wayIn) {
    Instruction &origin = model();
    BasicBlock &shared = function_.createBlock(origin.parent());
    BasicBlock &latch = wayIn == WayIn::Direct ? shared : function_.createBlock();
    if (&latch != &shared)
      latch.setFallthrough(&shared);
    Builder builder(shared, &origin);
    CallSite merged = emitCall(builder);

    Register *round = function_.createRegister(Type::B32);
    SmallVector<Operand> ways;
    for (auto [index, call, side] : llvm::enumerate(calls_, sides_)) {
      Instruction &old = call.site.instruction();
      BasicBlock &before = *old.parent(), &after = before.split(std::next(old.getIterator()));
      Builder leave(old), resume(after, after.begin(), &old);
      for (auto [slot, value] : side.saves)
        leave.move(*slot, value);
      leave.move(*round, Operand::integer(index));
      for (auto [reg, source] : side.restores)
        resume.move(*reg, source.emit(resume));
      for (auto [own, common] : llvm::zip(call.site.results, merged.results))
        for (auto [to, from] : llvm::zip(own.pieces, common.pieces))
          resume.move(*to.value.plain<Register>(), from.value);
      before.setFallthrough(index || wayIn == WayIn::AllByLatch ? &latch : &shared);
      ways.emplace_back(&after);
    }
    emitSwitch(shared, *round, ways, origin);
    for (const MergeableCall &call : calls_)
      call.site.instruction().erase();
    return latch;
  }

private:
  /// An operand, or a constant that is made anew.
  struct Source {
    Operand operand = {};
    std::optional<SymbolicValue> constant = {};

    Operand emit(Builder &builder) const {
      return constant ? materialize(builder, *constant) : operand;
    }
  };

  /// What one round does on its way to the call, and on its way back.
  struct Side {
    SmallVector<std::pair<Register *, Operand>> saves;
    SmallVector<std::pair<Register *, Source>> restores;
  };

  Instruction &model() const { return calls_.front().site.instruction(); }

  bool isSetBeforeRun(const Register &reg) const {
    const Instruction *definition = defUse_.definition(reg);
    const BasicBlock &block = *firstOfRun_.parent();
    if (!definition || definition->parent() != &block)
      return definition && flow_.dominates(*definition->parent(), block);
    return std::any_of(block.begin(), firstOfRun_.getIterator(),
                       [&](const Instruction &each) { return &each == definition; });
  }

  /// Only one that `materialize` can make.
  std::optional<SymbolicValue> constantIn(const Operand &operand) const {
    auto *reg = operand.plain<Register>();
    std::optional<SymbolicValue> value = reg ? values_.of(operand) : std::nullopt;
    bool isAddress = value && value->isConstant() && bitWidth(reg->type()) == 64 &&
                     value->conversion != SymbolicValue::Conversion::FromGeneric;
    return isAddress || (value && value->isNumber()) ? value : std::nullopt;
  }

  /// Where the one call finds what each round has in `operandOf`.
  Source join(Type type, function_ref<Operand(const MergeableCall &)> operandOf) {
    SmallVector<Operand> operands(llvm::map_range(calls_, operandOf));
    Operand first = operands.front();
    if (llvm::all_equal(operands) &&
        (first.isLiteral() || isSetBeforeRun(*first.plain<Register>())))
      return {first};
    if (auto constant = constantIn(first); constant && llvm::all_of(operands, [&](Operand each) {
                                             return constantIn(each) == constant;
                                           }))
      return {.constant = constant};
    Register *slot = function_.createRegister(type);
    for (auto [side, operand] : llvm::zip(sides_, operands))
      side.saves.emplace_back(slot, operand);
    return {slot};
  }

  /// To ptxas the call may lead back to any round. So if each kept its values in registers of its
  /// own, those would all be live at once, and some undefined.
  void planSaves(const LiveSets &liveAcross) {
    llvm::BitVector always = liveAcross.at(&model());
    for (const MergeableCall &call : calls_)
      always &= liveAcross.at(&call.site.instruction());

    // By their width, and their number among those of that width.
    std::map<std::pair<unsigned, unsigned>, Register *> slots;
    std::vector<llvm::DenseSet<Register *>> used(calls_.size());
    for (auto [call, side, own] : llvm::zip(calls_, sides_, used)) {
      std::map<unsigned, unsigned> counts;
      for (unsigned id : liveAcross.at(&call.site.instruction()).set_bits()) {
        Register *reg = function_.registers()[id];
        if (!isScalar(*reg) || isSetBeforeRun(*reg))
          continue;
        if (std::optional<SymbolicValue> constant = constantIn(reg)) {
          side.restores.push_back({reg, {.constant = constant}});
        } else if (!always[id]) {
          unsigned width = bitWidth(reg->type());
          Register *&slot = slots[{width, counts[width]++}];
          slot = slot ? slot : function_.createRegisterLike(*reg);
          own.insert(slot);
          side.saves.emplace_back(slot, reg);
          side.restores.push_back({reg, {slot}});
        }
      }
    }
    for (auto [side, own] : llvm::zip(sides_, used))
      for (Register *slot : llvm::make_second_range(slots))
        if (!own.contains(slot))
          side.saves.emplace_back(slot, Operand::integer(0));
  }

  /// A virtual one gets the form that CalleeSets knows.
  CallSite emitCall(Builder &builder) {
    const MergeableCall &first = calls_.front();
    CallSite merged = first.site;
    const Source *source = arguments_.begin();
    for (CallValue &argument : merged.arguments)
      for (CallValue::Piece &piece : argument.pieces) {
        piece.value = source->emit(builder);
        // A floating-point piece takes its bits only from a register.
        if (source++->constant)
          piece.value = builder.compute(Opcode::Mov, registerTypeOf(piece), piece.value);
      }
    for (CallValue &result : merged.results)
      for (CallValue::Piece &piece : result.pieces)
        piece.value = function_.createRegister(registerTypeOf(piece));
    if (first.vtableLoad) {
      Register *object = builder.compute(Opcode::Add, addressTypeOf(first),
                                         {object_.emit(builder), objectOffset_.emit(builder)});
      Register *vtable =
          builder.load(first.vtableLoad->mnemonic().space(), Type::U64, Operand::address(object));
      merged.callee = builder.load(StateSpace::Generic, Type::U64,
                                   Operand::address(vtable, first.slot.slotOffset));
    }
    // Without `.uni`, since threads of different rounds meet here.
    builder.insert(createCall(function_.module(), Mnemonic::get("call"), merged.callee,
                              merged.arguments, merged.results, merged.targets, nullptr));
    return merged;
  }

  ArrayRef<MergeableCall> calls_;
  const Instruction &firstOfRun_;
  Function &function_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  std::vector<Side> sides_;
  Source object_, objectOffset_;
  SmallVector<Source> arguments_;
};

} // namespace

static Merge::LiveSets findLiveAcrossCalls(Function &function, AnalysisManager &analyses) {
  Merge::LiveSets liveAcross;
  LiveRegisters(function, analyses.get<ControlFlow>(function))
      .forEachInstruction([&](Instruction &each, const llvm::BitVector &liveAfter) {
        if (!each.is(Opcode::Call))
          return;
        llvm::BitVector &live = liveAcross[&each] = liveAfter;
        each.forEachRegister([&](Operand &, Register &reg, Access access) {
          if (writes(access))
            live.reset(reg.id());
        });
      });
  return liveAcross;
}

void mergeCalls(ArrayRef<Rounds> runs, AnalysisManager &analyses) {
  Merge::LiveSets liveAcross =
      findLiveAcrossCalls(runs[0][0][0].site.instruction().parent()->parent(), analyses);
  std::vector<std::pair<Merge, bool>> merges;
  for (const Rounds &run : runs)
    for (ArrayRef<MergeableCall> copies : run)
      merges.emplace_back(Merge(copies, run[0][0].site.instruction(), liveAcross, analyses),
                          copies.data() == run.front().data());
  for (auto &[merge, isLoopHeader] : merges)
    merge.apply(isLoopHeader ? Merge::WayIn::LaterRoundsByLatch : Merge::WayIn::Direct);
}

void mergeAnyCalls(ArrayRef<MergeableCall> calls, AnalysisManager &analyses) {
  auto blockOf = [](const MergeableCall &call) { return call.site.instruction().parent(); };
  Function &function = blockOf(calls.front())->parent();
  BasicBlock &start =
      analyses.get<ControlFlow>(function).commonDominator(llvm::map_to_vector(calls, blockOf));
  // The calls are in reverse post-order, so only the first can be the first in that block.
  const Instruction &firstOfRun =
      blockOf(calls.front()) == &start ? calls.front().site.instruction() : *std::prev(start.end());
  BasicBlock &latch = Merge(calls, firstOfRun, findLiveAcrossCalls(function, analyses), analyses)
                          .apply(Merge::WayIn::AllByLatch);
  enterOnlyAtHeader(start, latch, analyses);
}

llvm::SetVector<BasicBlock *> blocksOnWays(BasicBlock &start, ArrayRef<BasicBlock *> ends,
                                           const ControlFlow &flow) {
  llvm::SetVector<BasicBlock *> blocks;
  blocks.insert(&start);
  blocks.insert(ends.begin(), ends.end());
  for (size_t index = 1; index != blocks.size(); ++index)
    for (BasicBlock *before : flow.predecessors(*blocks[index]))
      blocks.insert(before);
  return blocks;
}

void enterOnlyAtHeader(BasicBlock &start, BasicBlock &latch, AnalysisManager &analyses) {
  Function &function = start.parent();
  analyses.invalidate(function, Changed::Everything);
  const auto &flow = analyses.get<ControlFlow>(function);
  llvm::SetVector<BasicBlock *> region = blocksOnWays(start, &latch, flow);
  auto reachedFrom = [&](BasicBlock *first) {
    llvm::SetVector<BasicBlock *> reached;
    reached.insert(first);
    for (size_t index = 0; index != reached.size(); ++index)
      for (BasicBlock *next : flow.successors(*reached[index]))
        if (region.contains(next) && next != &start && next != &latch)
          reached.insert(next);
    return reached;
  };
  llvm::SetVector<BasicBlock *> wayIn = reachedFrom(&start),
                                waysBack = reachedFrom(latch.fallthrough());

  llvm::DenseMap<BasicBlock *, BasicBlock *> copies{{&latch, latch.fallthrough()}};
  for (BasicBlock *block : wayIn)
    if (waysBack.contains(block))
      copyStatements(*block, *(copies[block] = &function.createBlock(block)));
  auto toCopy = [&](BasicBlock *block) {
    BasicBlock *copy = copies.lookup(block);
    return copy ? copy : block;
  };
  for (BasicBlock *block : wayIn)
    toCopy(block)->redirectEdges(toCopy);
  llvm::for_each(function, allowDivergence);
  analyses.invalidate(function, Changed::Everything);
}

} // namespace ptxopt
