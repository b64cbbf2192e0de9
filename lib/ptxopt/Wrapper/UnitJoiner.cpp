#include "ptxopt/Wrapper/UnitJoiner.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Calls/HostTargets.h"
#include "ptxopt/Transforms/Calls/PointerUses.h"
#include "ptxopt/Transforms/IPO/Link.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Wrapper/KeptFunctions.h"
#include "ptxopt/Wrapper/LinkOptions.h"
#include "ptxopt/Wrapper/StockKernels.h"

namespace ptxopt {

static bool isUnitState(const Variable &variable) {
  return variable.space != StateSpace::Shared && !isVtable(variable) &&
         !isCompilerConstant(variable);
}

/// Whether the code reaches a variable of which each unit has its own.
static bool usesUnitState(ArrayRef<Symbol *> code) {
  return llvm::any_of(reachableFrom(code), [](Symbol *symbol) {
    auto *variable = dyn_cast<Variable>(symbol);
    return variable && isUnitState(*variable);
  });
}

Expected<UnitJoiner> UnitJoiner::create(ArrayRef<UnitRecord> units,
                                        ArrayRef<std::optional<size_t>> sources,
                                        const ProgramFacts &facts) {
  UnitJoiner joiner(units, facts);
  joiner.parts_.resize(units.size());
  for (auto [unit, source, part] : llvm::zip(units, sources, joiner.parts_)) {
    if (!source)
      continue;
    if (Error error = readUnitPtx(unit, unit.ptx[*source]).moveInto(part.stock))
      return error;
    if (Error error = readUnitPtx(unit, unit.keptPtx[*source]).moveInto(part.kept))
      return error;
    part.functions.emplace(*part.kept);
    PointerUses uses = findPointerUses(*part.stock);
    part.mustJoin = uses.needsLink() || (uses.readsVirtualBases == Likelihood::Possible &&
                                         facts.host.hasVirtualBases());
  }
  if (llvm::any_of(joiner.parts_, std::mem_fn(&Part::mustJoin)))
    joiner.chooseDeviceFunctions();
  for (auto [unit, part] : llvm::zip(units, joiner.parts_))
    part.mustJoin |= !part.lent.empty() &&
                     (unit.isRelocatable() || part.kept->isDebug() || usesUnitState(part.lent));
  return joiner;
}

void UnitJoiner::chooseDeviceFunctions() {
  // A function matters if it fits a call, or if the device takes its address and may compare that.
  std::vector<const Signature *> signatures;
  llvm::DenseSet<const Function *> compared;
  for (Part &part : parts_) {
    if (!part.kept)
      continue;
    AnalysisManager analyses;
    const auto &graph = analyses.get<CallGraph>(*part.kept);
    compared.insert(graph.addressTaken().begin(), graph.addressTaken().end());
    for (const CallSite *call : graph.indirectCalls())
      if (call->signature() && llvm::none_of(signatures, [&](auto *known) {
            return passSameValues(*known, *call->signature());
          }))
        signatures.push_back(call->signature());
  }

  for (auto [function, users] : llvm::zip(facts_->host.functions, facts_->users)) {
    std::optional<Choice> &choice = choices_.emplace_back();
    auto tryUnit = [&](size_t unit, bool isOwn) {
      Part &part = parts_[unit];
      Function *device = part.kept ? part.functions->find(function, isOwn) : nullptr;
      if (!device || choice ||
          llvm::is_contained(facts_->overridden.lookup(function.symbol.name), unit) ||
          (!compared.contains(device) && llvm::none_of(signatures, [&](const Signature *signature) {
            return fitsSignature(*device, *signature);
          })))
        return;
      choice = {unit, device->name().str()};
      part.lent.push_back(device);
    };
    for (size_t unit : users)
      tryUnit(unit, true);
    for (size_t unit = 0; unit < parts_.size() && !choice; ++unit)
      tryUnit(unit, false);
  }
}

/// An inline function has one address on the host, but without -rdc a copy in each unit.
void UnitJoiner::warnOfAmbiguousFunctions(DiagnosticEngine &diagnostics) const {
  for (auto [function, users, choice] : llvm::zip(facts_->host.functions, facts_->users, choices_))
    for (size_t unit : users) {
      if (!choice || unit == choice->unit || !parts_[unit].kept || units_[unit].isRelocatable())
        continue;
      Symbol *other = parts_[unit].functions->find(function, true);
      if (other && usesUnitState(other))
        diagnostics.warn({units_[unit].name},
                         "'" + sourceName(choice->name) +
                             "' uses variables of which each unit has its own; called through a "
                             "pointer or object from the host, it uses those of " +
                             units_[choice->unit].name);
    }
}

/// Kernels, and the variables that the host can name.
static bool isRegistered(const Symbol &symbol) {
  if (auto *function = dyn_cast<Function>(&symbol))
    return function->isKernel;
  return isUnitState(cast<Variable>(symbol));
}

static void keepOnly(Module &module, std::vector<Symbol *> roots) {
  llvm::copy_if(module.symbols(), std::back_inserter(roots),
                std::mem_fn(&Symbol::isUsedByDebugInfo));
  keepOnlyReachable(module, roots);
}

Expected<std::unique_ptr<Module>> UnitJoiner::takeModule(Part &part, bool joins,
                                                         bool exposesFunctions,
                                                         DiagnosticEngine &diagnostics) {
  if (!joins) {
    if (part.lent.empty())
      return nullptr;
    keepOnly(*part.kept, part.lent);
    return std::move(part.kept);
  }
  // The compiler may have tailored a function whose address it did not see taken.
  AnalysisManager analyses;
  bool isStockEnough = llvm::all_of(part.lent, [&](Symbol *lent) {
    auto *function = dyn_cast_if_present<Function>(part.stock->lookUp(lent->name()));
    return function && function->isDefined() &&
           analyses.get<CallGraph>(*part.stock).isAddressTaken(*function);
  });
  if (isStockEnough || exposesFunctions)
    return std::move(isStockEnough ? part.stock : part.kept);
  return withStockKernels(std::move(part.kept), std::move(part.stock), diagnostics);
}

/// Units that each have a copy of one inline function must agree on its address.
static void shareInlineFunctions(LinkedModule &linked, HostProgram &host,
                                 const ProgramFacts &facts) {
  Module &module = *linked.module;
  llvm::DenseMap<Function *, Function *> shared;
  for (const auto &renames : linked.renames)
    for (const auto &rename : renames) {
      auto *first = dyn_cast_if_present<Function>(module.lookUp(rename.first()));
      auto *copy = dyn_cast_if_present<Function>(module.lookUp(rename.second));
      if (first && copy && !first->isKernel && first->isDefined() &&
          first->name().starts_with("_Z") && !first->name().contains("_INTERNAL_") &&
          !first->name().contains("_GLOBAL__N") && !facts.overridden.contains(first->name()) &&
          passSameValues(first->signature, copy->signature) && !usesUnitState({first, copy}))
        shared[copy] = first;
    }
  // Only a copy whose address is taken is sure to follow the calling convention.
  AnalysisManager analyses;
  llvm::DenseSet<Function *> taken;
  for (Function *function : analyses.get<CallGraph>(module).addressTaken())
    taken.insert(function);
  for (const HostFunction &function : host.functions)
    taken.insert(function.device);
  llvm::DenseMap<Function *, Function *> chosen;
  auto choose = [&](Function &function) {
    Function *first = shared.lookup(&function) ? shared.lookup(&function) : &function;
    return chosen.try_emplace(first, taken.contains(first) ? first : &function).first->second;
  };
  for (HostFunction &function : host.functions)
    if (function.device)
      function.device = choose(*function.device);
  for (Symbol *user : module.symbols())
    forEachFunctionAddress(
        *user, [&](Operand &operand, Function &function) { operand.setSymbol(choose(function)); });
}

/// A pointer that only the device takes is still the host's, so that the host can call it.
static void adoptHostAddresses(Module &module, HostProgram &host, const ProgramFacts &facts) {
  llvm::DenseSet<Function *> known;
  for (const HostFunction &function : host.functions)
    if (function.isAddressTaken)
      known.insert(function.device);
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module);
  for (Function *function : graph.addressTaken()) {
    auto found = facts.externalFunctions.find(function->name());
    if (found == facts.externalFunctions.end() || graph.isOnlyVirtual(*function) ||
        known.contains(function) || EntityKeys({}).of(function->name()).empty())
      continue;
    host.functions.push_back(
        {.symbol = {function->name().str()}, .isAddressTaken = true, .device = function});
    host.trialAddresses.emplace(function->name(), found->second);
  }
}

Expected<UnitJoiner::Result> UnitJoiner::join(const std::vector<bool> &joins, bool exposesFunctions,
                                              DiagnosticEngine &diagnostics) {
  warnOfAmbiguousFunctions(diagnostics);
  std::vector<LinkInput> inputs;
  std::map<size_t, size_t> inputOf;
  for (auto [index, part] : llvm::enumerate(parts_)) {
    auto module = takeModule(part, joins[index], exposesFunctions, diagnostics);
    if (!module)
      return module.takeError();
    if (*module) {
      inputOf[index] = inputs.size();
      inputs.push_back({std::move(*module), !units_[index].isRelocatable()});
    }
  }
  auto linked = linkModules(std::move(inputs), diagnostics);
  if (!linked)
    return linked.takeError();
  Module &module = *linked->module;
  std::vector<std::string> unresolved = dropUnresolvedFunctions(module);

  Result result{nullptr, facts_->host, {}};
  for (auto [function, choice] : llvm::zip(result.host.functions, choices_)) {
    if (!choice)
      continue;
    const auto &renames = linked->renames[inputOf[choice->unit]];
    std::string name = renames.contains(choice->name) ? renames.lookup(choice->name) : choice->name;
    function.device = dyn_cast_if_present<Function>(module.lookUp(name));
    if (llvm::is_contained(unresolved, name))
      diagnostics.warn({units_[choice->unit].name},
                       "'" + sourceName(name) +
                           "' cannot be called on the device, since it needs a function that its "
                           "unit does not define; build with -rdc=true");
  }
  shareInlineFunctions(*linked, result.host, *facts_);
  addHostTargets(module, result.host);
  std::vector<Symbol *> roots = module.symbols();
  llvm::erase_if(roots, [](Symbol *symbol) { return !isRegistered(*symbol); });
  keepOnly(module, roots);
  adoptHostAddresses(module, result.host, *facts_);
  noteCallSites(module, result.host);

  for (auto [index, input] : inputOf) {
    if (!joins[index])
      continue;
    JointUnit &unit = result.units.emplace_back(units_[index].id);
    for (const auto &rename : linked->renames[input])
      if (Symbol *symbol = module.lookUp(rename.second); symbol && isRegistered(*symbol))
        unit.renames[rename.first().str()] = rename.second;
  }
  result.module = std::move(linked->module);
  return result;
}

} // namespace ptxopt
