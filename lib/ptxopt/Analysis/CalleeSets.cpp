#include "ptxopt/Analysis/CalleeSets.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerSources.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

bool fitsSignature(const Function &function, const Signature &signature) {
  return !function.isKernel && passSameValues(function.signature, signature);
}

NamedPlaces findNamedPlaces(Module &module, AnalysisManager &analyses) {
  NamedPlaces places;
  for (Symbol *symbol : module.symbols()) {
    bool namesVtable = false;
    Module::forEachReference(*symbol, [&](Operand &operand) {
      if (auto *variable = dyn_cast<Variable>(operand.symbol()); variable && isVtable(*variable)) {
        places.insert({variable, operand.offset()});
        namesVtable = true;
      }
    });
    if (auto *function = dyn_cast<Function>(symbol); function && namesVtable) {
      const auto &values = analyses.get<Values>(*function);
      for (Register *reg : function->registers())
        if (auto value = values.of(reg); value && llvm::isa_and_present<Variable>(value->base))
          places.insert({value->base, value->offset});
    }
  }
  return places;
}

CalleeSets::CalleeSets(Module &module, AnalysisManager &analyses)
    : analyses_(analyses), graph_(analyses.get<CallGraph>(module)) {
  auto named = findNamedPlaces(module, analyses);
  for (Variable *vtable : module.variables()) {
    if (!isVtable(*vtable))
      continue;
    words_[vtable] = vtableWords(*vtable);
    SmallVector<int64_t> offsets = possibleAddressPoints(*vtable);
    auto isNamed = [&](int64_t offset) { return named.contains({vtable, offset}); };
    bool isNoneNamed = llvm::none_of(offsets, isNamed);
    // The offsets of virtual bases come before the first slot, and may all be zero.
    ArrayRef<Operand> words = words_[vtable];
    bool mayHaveVirtualBases = words.size() < 3 || !words[2].plain<Function>();
    for (int64_t offset : offsets)
      addressPoints_.push_back(
          {vtable, offset, isNoneNamed || isNamed(offset), mayHaveVirtualBases});
  }
}

std::optional<VirtualCall> matchVirtualCall(const CallSite &call, AnalysisManager &analyses) {
  const auto &values = analyses.get<Values>(call.instruction().parent()->parent());
  auto isPointerLoad = [](const Instruction *load) {
    return load && load->is(Opcode::Ld) && isPlainAccess(*load) &&
           load->mnemonic().space() != StateSpace::Param;
  };
  Instruction *slotLoad = values.origin(call.callee);
  if (!isPointerLoad(slotLoad) || slotLoad->mnemonic().space() != StateSpace::Generic ||
      slotLoad->mnemonic().vectorWidth() != 1)
    return std::nullopt;
  std::optional<SymbolicValue> slot = values.of(addressOf(*slotLoad));
  auto *pointer = slot ? dyn_cast_if_present<Register>(slot->base) : nullptr;
  if (!pointer || slot->conversion != SymbolicValue::Conversion::None || slot->offset < 0 ||
      !isPointerLoad(values.origin(pointer)))
    return std::nullopt;
  return VirtualCall{slotLoad, pointer, slot->offset};
}

const CalleeSets::Candidates &CalleeSets::candidates(const Signature &signature,
                                                     std::optional<int64_t> slotOffset,
                                                     HierarchySet hierarchies) const {
  std::deque<Candidates> &known = candidates_[{slotOffset, hierarchies}];
  for (const Candidates &earlier : known)
    if (passSameValues(*earlier.signature, signature))
      return earlier;

  Candidates &found = known.emplace_back(Candidates{&signature});
  CalleeSet &set = found.set;
  llvm::SetVector<Function *> functions, others;
  for (const AddressPoint &point : slotOffset ? ArrayRef(addressPoints_) : std::nullopt) {
    ArrayRef<Operand> words = words_.find(point.vtable)->second;
    uint64_t offset = point.offset + *slotOffset, size = point.vtable->elementSize();
    auto *function = offset % size == 0 && offset / size < words.size()
                         ? words[offset / size].plain<Function>()
                         : nullptr;
    if (!function || !fitsSignature(function->resolveAlias(), signature) ||
        !(point.mayHaveVirtualBases || function->hierarchies & hierarchies))
      continue;
    functions.insert(&function->resolveAlias());
    set.basis = CalleeSet::Basis::VtableSlot;
    CalleeSet::VtableCase reached{
        {point.vtable, point.offset, SymbolicValue::Conversion::ToGeneric, point.vtable->space},
        &function->resolveAlias()};
    if (point.isLikely) {
      set.vtableCases.push_back(reached);
    } else {
      found.unlikelyCases.push_back(reached);
      others.insert(reached.function);
    }
  }

  // C++ has no way to copy a slot elsewhere, so a virtual call reaches no other slot's function.
  for (bool onlyVirtual : {false, true})
    for (Function *function : graph_.addressTaken())
      if (graph_.isOnlyVirtual(*function) == onlyVirtual && !(onlyVirtual && slotOffset) &&
          fitsSignature(*function, signature)) {
        functions.insert(function);
        others.insert(function);
      }
  set.withoutVtableCase = std::vector(others.begin(), others.end());
  set.functions = std::vector(functions.begin(), functions.end());
  return found;
}

void CalleeSets::putCallersClassesFirst(CalleeSet &set, const Candidates &candidates,
                                        Function &caller) const {
  const auto &values = analyses_.get<Values>(caller);
  Instruction &load = *values.origin(set.virtualCall->vtablePointer);
  // A vector load may also bring the vtable pointer of a member.
  Instruction *object = dataOf(load).front().plain<Register>() == set.virtualCall->vtablePointer
                            ? values.origin(addressOf(load))
                            : nullptr;
  if (!object || !object->is(Opcode::Ld) || !isPlainAccess(*object) ||
      !llvm::is_contained(caller.signature.parameters.take_front(), addressOf(*object).symbol()))
    return;
  auto holdsCaller = [&](const CalleeSet::VtableCase &known) {
    return llvm::any_of(words_.at(cast<Variable>(known.addressPoint.base)), [&](Operand word) {
      auto *function = word.plain<Function>();
      return function && &function->resolveAlias() == &caller;
    });
  };
  auto others = std::ranges::stable_partition(set.vtableCases, holdsCaller);
  set.casesOfCaller = set.vtableCases.size() - others.size();
  for (const CalleeSet::VtableCase &known : candidates.unlikelyCases)
    if (holdsCaller(known) && !llvm::is_contained(set.ofCallerWithoutCase, known.function))
      set.ofCallerWithoutCase.push_back(known.function);
}

CalleeSet CalleeSets::of(const CallSite &call, bool isClosedWorld) const {
  CalleeSet set;
  const Signature *signature = call.signature();
  if (!signature)
    return set;
  llvm::SetVector<Function *> functions;
  auto add = [&](Function &function) {
    bool fits = fitsSignature(function.resolveAlias(), *signature);
    if (fits)
      functions.insert(&function.resolveAlias());
    return fits;
  };

  auto *prototype = dyn_cast<CallPrototype>(call.targets);
  // PTX requires a call that lists its targets to list them all.
  if (!prototype) {
    if (auto *list = dyn_cast<TargetList>(call.targets))
      for (const Operand &target : list->targets)
        add(*cast<Function>(target.symbol()));
    forEachFunctionAddress(*call.targets, [&](Operand &, Function &function) { add(function); });
    set.basis = CalleeSet::Basis::Values;
    set.functions = std::vector(functions.begin(), functions.end());
    return set;
  }

  Function &caller = call.instruction().parent()->parent();
  PointerSources sources = findPointerSources(caller, call.callee, isClosedWorld, analyses_);
  for (Function *function : sources.functions)
    sources.isComplete &= add(*function);
  if (sources.isComplete) {
    set.basis = CalleeSet::Basis::Values;
  } else {
    std::optional<VirtualCall> virtualCall = matchVirtualCall(call, analyses_);
    const Candidates &found =
        candidates(*signature, virtualCall ? std::optional(virtualCall->slotOffset) : std::nullopt,
                   prototype->hierarchies);
    set = found.set;
    set.virtualCall = virtualCall;
    if (virtualCall)
      putCallersClassesFirst(set, found, caller);
    if (functions.empty())
      return set;
    functions.insert(set.functions.begin(), set.functions.end());
  }
  set.functions = std::vector(functions.begin(), functions.end());
  return set;
}

} // namespace ptxopt
