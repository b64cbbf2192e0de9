#include "ptxopt/Transforms/Portable/HostTargets.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Portable/SlotDetours.h"
#include "ptxopt/Transforms/Portable/Thunks.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

static std::string twinName(size_t index) { return (twinVtablePrefix + Twine(index)).str(); }

Variable *findTwin(const Module &module, size_t index) {
  return llvm::cast_if_present<Variable>(module.lookUp(twinName(index)));
}

Variable &addVtableCopy(Module &module, HostProgram &host, const Twine &name,
                        ArrayRef<HostVtable::Word> words) {
  SmallVector<Operand> values;
  for (const HostVtable::Word &word : words) {
    const HostFunction *function = word.function ? &host.functions[*word.function] : nullptr;
    values.push_back(!function          ? Operand::integer(word.number)
                     : function->device ? Operand(function->device)
                                        : Operand::integer(host.addressOf(function->symbol)));
  }
  return addTable(module, name, StateSpace::Global, values);
}

static void addMissingThunks(HostProgram &host) {
  std::map<HostSymbol, Function *> known;
  for (const HostFunction &function : host.functions)
    known[function.symbol] = function.device;
  for (HostFunction &function : host.functions)
    if (std::optional<Thunk> thunk =
            function.device ? std::nullopt : Thunk::parse(function.symbol.name))
      if (Function *target = known[{thunk->target, function.symbol.unit, function.symbol.file}])
        function.device = addThunk(*thunk, *target);
}

void addHostTargets(Module &module, HostProgram &host, ArrayRef<Operand> otherTargets) {
  addMissingThunks(host);
  auto getsTwin = [&](const HostVtable &vtable) {
    return !vtable.isAbstract && host.mayBeReadOnDevice(vtable);
  };
  // An optimizing host compiler names virtual functions to guess a call's target. Those are still
  // reached only through their slots.
  llvm::DenseSet<size_t> inTwins;
  for (const HostVtable &vtable : llvm::make_filter_range(host.vtables, getsTwin))
    for (const HostVtable::Word &word : vtable.words)
      if (word.function)
        inTwins.insert(*word.function);
  SmallVector<Operand> targets(otherTargets);
  for (auto [index, function] : llvm::enumerate(host.functions))
    if (function.isAddressTaken && function.device && !inTwins.contains(index))
      targets.emplace_back(function.device);

  for (auto [index, vtable] : llvm::enumerate(host.vtables)) {
    if (!getsTwin(vtable))
      continue;
    Variable &twin = addVtableCopy(module, host, twinName(index), vtable.words);
    for (size_t point : vtable.addressPoints())
      targets.push_back(Operand(&twin, point * 8).withFlags(Operand::Generic));
  }
  addSlotDetours(module, host);
  if (!targets.empty())
    addTable(module, hostTargetsName, StateSpace::Global, targets).linkage = Linkage::Visible;
}

void keepAllTargets(Module &module) {
  SmallVector<Operand> targets;
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module);
  for (Function *function : graph.addressTaken())
    if (!graph.isOnlyVirtual(*function))
      targets.emplace_back(function);
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      auto *vtable = dyn_cast<Variable>(operand.symbol());
      if (vtable && isObjectVtable(*vtable))
        targets.push_back(Operand(vtable, operand.offset()).withFlags(Operand::Generic));
    });
  module.eraseSymbols([](Symbol &symbol) { return symbol.name() == hostTargetsName; });
  if (!targets.empty())
    addTable(module, hostTargetsName, StateSpace::Global, targets).linkage = Linkage::Visible;
}

void makeTwinOf(Variable &vtable, const HostSymbol &copy, Module &module, HostProgram &host) {
  module.rename(vtable, twinName(host.vtables.size()));
  host.vtables.push_back({.symbol = copy,
                          .words = std::vector<HostVtable::Word>(*vtable.size() / 8),
                          .hasVirtualBases = hasVirtualBases(vtable),
                          .isStoredByDevice = true});
}

void noteCallSites(Module &module, HostProgram &host) {
  for (Function *function : module.definedFunctions())
    function->forEachInstruction([&](Instruction &instruction) {
      if (isIndirectCall(instruction))
        host.callSites.emplace(instruction.sourceOffset(), describeCall(instruction));
    });
}

void noteLoadsOfThis(Module &module, HostProgram &host) {
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module);
  for (Function *function : graph.addressTaken()) {
    // A direct call has not read the vtable pointer, and may pass one of the host's constants.
    if (!function->isDefined() || !graph.isOnlyVirtual(*function) ||
        !graph.callsTo(*function).empty() || function->signature.parameters.empty() ||
        llvm::none_of(graph.callsIn(*function), std::mem_fn(&CallSite::isIndirect)))
      continue;
    const auto &values = analyses.get<Values>(*function);
    function->forEachInstruction([&](const Instruction &load) {
      Symbol *base =
          load.is(Opcode::Ld) && isPlainAccess(load) ? locationOf(load, values).base : nullptr;
      const Instruction *source = base ? values.origin(base) : nullptr;
      if (source && source->is(Opcode::Ld) &&
          source->operand(1) == Operand::address(function->signature.parameters.front()))
        host.loadsOfThis.insert(load.sourceOffset());
    });
  }
}

} // namespace ptxopt
