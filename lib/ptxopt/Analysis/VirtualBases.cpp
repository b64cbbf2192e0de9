#include "ptxopt/Analysis/VirtualBases.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

/// The offset to the top of the object and the type information come before the nearest.
static bool isPlaceOfOffset(int64_t place) { return place <= -24 && place % 8 == 0; }

namespace {

/// What is added up to make a value, on any path.
class Terms {
public:
  Terms(const Operand &operand, const DefUse &defUse) : defUse_(defUse) {
    add(operand);
    for (size_t next = 0; next < registers_.size(); ++next)
      for (Instruction *write : defUse.writes(*registers_[next]))
        add(*write);
  }

  ArrayRef<Instruction *> loads() const { return loads_; }
  /// Whether the value is more than a loaded one, plus a choice of constants.
  bool hasIndex() const { return hasIndex_; }
  bool hasPlaceOfOffset() const { return hasPlaceOfOffset_; }

  bool sharesPointerWith(const Terms &other) const {
    return std::ranges::find_first_of(loads_, other.loads_) != loads_.end() ||
           std::ranges::find_first_of(variables_, other.variables_) != variables_.end();
  }

private:
  void add(Instruction &instruction) {
    if (instruction.is(Opcode::Ld))
      return loads_.push_back(&instruction);
    if (!llvm::is_contained({Opcode::Mov, Opcode::Selp, Opcode::Add, Opcode::Cvta},
                            instruction.opcode())) {
      hasIndex_ = true;
      return;
    }
    auto sources = instruction.operands().drop_front();
    hasIndex_ = hasIndex_ || (instruction.is(Opcode::Add) &&
                              llvm::none_of(sources, [&](auto &each) { return isConstant(each); }));
    for (const Operand &source : sources)
      source.forEachLeaf([&](const Operand &leaf) { add(leaf); });
  }

  void add(const Operand &operand) {
    if (operand.is(Operand::Kind::Integer))
      hasPlaceOfOffset_ |= isPlaceOfOffset(static_cast<int64_t>(operand.bits()));
    else if (auto *variable = dyn_cast_if_present<Variable>(operand.symbol()))
      variables_.push_back(variable);
    else if (auto *reg = dyn_cast_if_present<Register>(operand.symbol());
             reg && reg->type() != Type::Pred)
      registers_.insert(reg);
  }

  bool isConstant(const Operand &operand) const {
    bool isComputed = false;
    if (auto *reg = operand.plain<Register>())
      forEachSource(*reg, defUse_, {Opcode::Mov, Opcode::Selp},
                    [&](Instruction &) { isComputed = true; });
    return !isComputed;
  }

  const DefUse &defUse_;
  llvm::SmallSetVector<Register *, 8> registers_;
  SmallVector<Instruction *, 2> loads_;
  SmallVector<Variable *, 1> variables_;
  bool hasIndex_ = false, hasPlaceOfOffset_ = false;
};

} // namespace

static Function &functionOf(const Instruction &load) { return load.parent()->parent(); }

static bool isAddition(const Instruction &instruction) {
  return instruction.is(Opcode::Add) && isInteger(instruction.mnemonic().type());
}

static bool isAddedToOwnObject(const Instruction &load, const Terms &address,
                               const DefUse &defUse) {
  SmallVector<Terms, 1> objects;
  for (const Instruction *vtableLoad : address.loads())
    if (mayLoadFromObject(*vtableLoad))
      objects.emplace_back(vtableLoad->operand(1), defUse);
  bool found = false;
  forEachUse(load, defUse, {Opcode::Mov, Opcode::Selp, Opcode::Cvt}, [&](Instruction &user) {
    if (found || !isAddition(user))
      return;
    for (const Operand &operand : user.operands().drop_front()) {
      Terms sum(operand, defUse);
      found |=
          llvm::any_of(objects, [&](const Terms &each) { return each.sharesPointerWith(sum); });
    }
  });
  return found;
}

/// The load that gave the pointer, if `load` reads at a fixed distance from just one.
static Instruction *pointerLoadOf(const Instruction &load, const Values &values) {
  auto address = values.of(load.operand(1));
  Instruction *pointer = address && address->base ? values.origin(address->base) : nullptr;
  return pointer && pointer->is(Opcode::Ld) ? pointer : nullptr;
}

/// Unoptimized code may compute a fixed distance as if it were an index.
static bool isIndexed(const Instruction &load, const Terms &address, AnalysisManager &analyses) {
  return address.hasIndex() && !pointerLoadOf(load, analyses.get<Values>(functionOf(load)));
}

static bool mayReadOffset(const Instruction &load, AnalysisManager &analyses) {
  if (!isIndirectLoad(load) || !isInteger(load.mnemonic().type()))
    return false;
  const auto &defUse = analyses.get<DefUse>(functionOf(load));
  const auto &values = analyses.get<Values>(functionOf(load));
  auto place = values.of(load.operand(1));
  if (isPlaceOfOffset(place ? place->offset : load.operand(1).offset()))
    return mayReadVtable(load, defUse);
  if (pointerLoadOf(load, values) || !mayReadVtable(load, defUse))
    return false;
  Terms address(load.operand(1), defUse);
  return address.hasIndex() ? isAddedToOwnObject(load, address, defUse)
                            : address.hasPlaceOfOffset();
}

std::vector<Instruction *> findOffsetLoads(Function &function, AnalysisManager &analyses) {
  std::vector<Instruction *> loads;
  function.forEachInstruction([&](Instruction &instruction) {
    if (mayReadOffset(instruction, analyses))
      loads.push_back(&instruction);
  });
  return loads;
}

bool findsVirtualBase(const Instruction &load, AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(functionOf(load));
  Terms address(load.operand(1), defUse);
  return !isIndexed(load, address, analyses) && isAddedToOwnObject(load, address, defUse);
}

SmallVector<Instruction *> findVirtualBasesOf(const Instruction &slotLoad,
                                              AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(functionOf(slotLoad));
  SmallVector<Instruction *> loads;
  Instruction *vtableLoad = pointerLoadOf(slotLoad, analyses.get<Values>(functionOf(slotLoad)));
  if (!vtableLoad)
    return loads;
  Terms object(vtableLoad->operand(1), defUse);
  llvm::copy_if(object.loads(), std::back_inserter(loads), [&](Instruction *load) {
    return mayReadOffset(*load, analyses) && findsVirtualBase(*load, analyses);
  });
  return loads;
}

static Likelihood likelihoodOf(const Instruction &load, AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(functionOf(load));
  Terms address(load.operand(1), defUse);
  bool hasIndex = isIndexed(load, address, analyses);
  if (isAddedToOwnObject(load, address, defUse))
    return hasIndex ? Likelihood::Possible : Likelihood::Likely;
  if (hasIndex)
    return Likelihood::Unlikely;
  // Where the object cannot be traced, being added to a pointer tells an offset from most data.
  bool isAddedToPointer = false;
  load.operand(0).forEachLeaf([&](const Operand &result) {
    if (auto *reg = result.plain<Register>())
      isAddedToPointer |= llvm::any_of(defUse.reads(*reg), [](const Instruction *user) {
        return isAddition(*user) && bitWidth(user->mnemonic().type()) == 64;
      });
  });
  Instruction *pointer = pointerLoadOf(load, analyses.get<Values>(functionOf(load)));
  return isAddedToPointer && pointer && mayLoadFromObject(*pointer) ? Likelihood::Likely
                                                                    : Likelihood::Possible;
}

Likelihood readsVirtualBase(Function &function, AnalysisManager &analyses) {
  Likelihood most = Likelihood::Unlikely;
  for (const Instruction *load : findOffsetLoads(function, analyses))
    most = std::max(most, likelihoodOf(*load, analyses));
  return most;
}

} // namespace ptxopt
