#include "ptxopt/Program/Join/UnitModule.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/SlotNames.h"
#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Host/Source/Instances.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Program/Join/Hierarchies.h"
#include "ptxopt/Program/Join/Imports.h"
#include "ptxopt/Program/Join/OpenKernels.h"
#include "ptxopt/Program/Join/SharedMemoryFit.h"
#include "ptxopt/Program/Join/TypeAnswers.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Transforms/Portable/Culprits.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Portable/SharedVtables.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

Expected<std::unique_ptr<Module>> UnitModule::makeStock() const {
  DiagnosticEngine unheard([](const Diagnostic &) {});
  return code_.load(UnitCode::Build::Stock, unheard);
}

UnitCode::Build UnitModule::chooseBuild(ArrayRef<Variable *> commonShared) const {
  bool isStockEnough = llvm::all_of(
      needs_.ownTargets, [&](Symbol *target) { return code_.isCallableInStock(target->name()); });
  // The stock build may lack a variable that only borrowers use, or the stores to it.
  auto isMissing = [&](Symbol *symbol) {
    return isUnitState(*symbol) &&
           (symbol->name().contains('$') || !code_.stock().lookUp(symbol->name()));
  };
  isStockEnough &= llvm::none_of(needs_.offered, isMissing);
  for (const Needs &needs : variant_.needs)
    if (auto lent = needs.code.find(unit_); &needs != &needs_ && lent != needs.code.end())
      isStockEnough &= llvm::none_of(lent->second, isMissing);
  if (!commonShared.empty())
    for (Variable *own : findCommonSharedVariables(code_, code_.kept().symbols()))
      isStockEnough &= llvm::none_of(
          commonShared, [&](Variable *borrowed) { return borrowed->name() == own->name(); });

  // Only the kept build has the labels by which types are matched.
  if (isStockEnough && llvm::none_of(code_.stock().functions(),
                                     [](Function *each) { return typeQueryOf(*each).has_value(); }))
    return UnitCode::Build::Stock;
  // A second copy of a function would be listed too.
  return plan_.exposesAddresses(unit_) ? UnitCode::Build::Kept : UnitCode::Build::Mixed;
}

Expected<std::unique_ptr<Module>> UnitModule::link(DiagnosticEngine &diagnostics) {
  std::vector<Variable *> commonShared;
  for (const auto &[owner, code] : needs_.code)
    if (owner != unit_)
      llvm::append_range(commonShared,
                         findCommonSharedVariables(*variant_.units[owner], code.getArrayRef()));

  std::vector<LinkInput> inputs;
  HierarchyMarker hierarchies(plan_.types);
  auto add = [&](size_t owner, Expected<std::unique_ptr<Module>> module) -> Error {
    if (!module)
      return module.takeError();
    // A class that differs between the sides is also called through tables of ptxopt's own.
    if (host.classesThatDiffer.empty())
      hierarchies.mark(**module, plan_.units[owner].types);
    for (Symbol *symbol : (*module)->symbols())
      if (linkageOf(*symbol) != Linkage::Extern) {
        origins_[symbol] = {owner, symbol->name().str()};
        copies_[{owner, symbol->name().str()}] = symbol;
      }
    // Each file means its own function by a name.
    for (Function *function : (*module)->functions())
      if (fileOf(owner) != fileOf(unit_) && needsAnotherUnit(*function))
        (*module)->rename(*function, nameInGroup(function->name(), fileOf(owner)));
    prepareToMerge(**module, commonShared);
    inputs.push_back({std::move(*module)});
    return Error::success();
  };
  if (Error error = add(unit_, code_.load(chooseBuild(commonShared), diagnostics)))
    return error;
  Module &own = *inputs.front().module;
  for (const auto &[owner, code] : needs_.code)
    if (owner != unit_) {
      if (Error error =
              add(owner, borrow(*variant_.units[owner], *loans_.at(owner), code.getArrayRef())))
        return error;
      // Only then can the link keep the unit's debug information.
      if (own.isDebug())
        dropLineInformation(*inputs.back().module);
    }

  Expected<LinkedModule> linked = linkModules(std::move(inputs), diagnostics);
  if (!linked)
    return linked.takeError();
  if (Error error = resolveCalls(*linked->module, diagnostics))
    return error;
  for (Symbol *symbol : linked->module->symbols())
    if (auto origin = origins_.find(symbol);
        origin != origins_.end() && origin->second.unit != unit_ &&
        (isUnitState(*symbol) ||
         (isa<Function>(symbol) && sharesAddressesWith(origin->second.unit))))
      imports.push_back({symbol, origin->second.unit, origin->second.name});
  return std::move(linked->module);
}

/// Points the calls of functions that other units define at their copies.
Error UnitModule::resolveCalls(Module &module, DiagnosticEngine &diagnostics) {
  auto callerAndName = [&](const Function &declaration) {
    auto [name, caller] = declaration.name().split(ownerMark);
    size_t file = fileOf(unit_);
    caller.getAsInteger(10, file);
    return std::pair(file, name.str());
  };
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      auto *function = dyn_cast<Function>(operand.symbol());
      if (!function || !needsAnotherUnit(*function))
        return;
      if (auto found = needs_.definitions.find(callerAndName(*function));
          found != needs_.definitions.end())
        if (Function *copy = copyOf(found->second))
          operand.setSymbol(copy);
    });
  for (Function *function : module.functions())
    if (needsAnotherUnit(*function) &&
        plan_.facts.inLibraries.contains(callerAndName(*function).second))
      replaceWithImport(*function, callerAndName(*function).first, host);
  dropUnresolvedFunctions(module);

  for (Function *function : module.functions()) {
    if (!needsAnotherUnit(*function) || (code_.isRelocatable() && !plan_.atLoad))
      continue;
    std::string problem =
        "device code calls " + quotedName(*function) +
        ", which no unit with portable-calls defines for the device; define it in a "
        "header or a .cu file";
    if (!plan_.facts.mayImportAny)
      return makeError({code_.firstRecord().name}, problem);
    if (!plan_.atLoad)
      diagnostics.warn({code_.firstRecord().name},
                       problem + ", or the call stops its kernel unless a loaded file exports it");
    replaceWithImport(*function, callerAndName(*function).first, host);
  }
  orderDeclarations(module);
  return Error::success();
}

/// Gives the module's kernels the addresses by which the host launches them.
void UnitModule::assignKernelValues() {
  for (const auto &[index, name] : code_.kernels())
    if (auto *kernel = dyn_cast_if_present<Function>(ownSymbol(code_.unit().newNameOf(name))))
      host.values.emplace(kernel,
                          HostValue{HostValue::Kind::Address, 0, host.functions[index].symbol});
}

static bool isOfLambda(const HostFunction &function) {
  MangledName name(function.symbol.name);
  const NamePart *scope = name.root() ? name.root()->scope() : nullptr;
  return scope && scope->baseName().kind == NamePart::Closure;
}

/// Words for a stop, if a call meets a host function that has no device version in any unit.
void UnitModule::explainHostFunctions() {
  auto instantiationFor = [&](size_t index) {
    StringRef symbol = host.functions[index].symbol.name;
    bool isShared = plan_.facts.users[index].empty() &&
                    llvm::any_of(plan_.records, [name = slotName(symbol)](const UnitRecord &unit) {
                      return unit.sharedTemplates.contains(name);
                    });
    return isShared ? instantiationOf(symbol) : "";
  };
  for (auto [index, function] : llvm::enumerate(host.functions)) {
    auto inAnyUnit = [&](auto has) {
      return llvm::any_of(variant_.units, [&](const UnitCode *code) { return code && has(*code); });
    };
    if (function.device ||
        inAnyUnit([&, index = index](const UnitCode &code) { return code.deviceVersionOf(index); }))
      continue;
    auto file = plan_.facts.plainFiles.find(function.symbol.name);
    if (inAnyUnit(
            [&, index = index](const UnitCode &code) { return code.kernels().contains(index); }))
      function.whyNotCallable =
          "which is a kernel; launch it, or move its work to a __device__ function";
    else if (file != plan_.facts.plainFiles.end())
      function.whyNotCallable = "which is defined in " + file->second +
                                ", where no device code is made; define it in a header or a .cu "
                                "file, as __host__ __device__";
    else if (std::string line = instantiationFor(index); !line.empty())
      function.whyNotCallable = "which only a plain C++ file instantiates; add '" + line +
                                "' to a .cu file, or compile that file with -x cu";
    else if (function.key.empty() || isOfLambda(function))
      function.whyNotCallable = "which was matched with no device version; a lambda must be "
                                "__device__ or lie in a __host__ __device__ function, be the same "
                                "code for both sides, and list its captures by name";
    else
      function.whyNotCallable = "for which no __device__ version was found; it must be __host__ "
                                "__device__, and call only such functions";
  }
}

Symbol *UnitModule::findCopy(size_t unit, StringRef name) const {
  auto found = copies_.find({unit, name.str()});
  return found == copies_.end() ? nullptr : found->second;
}

Function *UnitModule::copyOf(UnitSymbol function) const {
  return dyn_cast_if_present<Function>(findCopy(function.unit, function.symbol->name()));
}

/// Each gets a copy with this unit's functions, so that the passes know what its slots lead to.
void UnitModule::addVtables(Module &module, SmallVectorImpl<Operand> &targets) {
  for (const Needs::Vtable &vtable : needs_.vtables) {
    auto &original = cast<Variable>(*vtable.table.symbol);
    std::vector<Operand> words = vtableWords(original);
    for (Operand &word : words)
      if (word.symbol()) {
        auto *function = word.plain<Function>();
        const auto *slot = vtable.slots.find(function ? &function->resolveAlias() : nullptr);
        Function *own = slot == vtable.slots.end() ? nullptr : copyOf(slot->second);
        word = own ? Operand(own) : Operand::integer(0);
      }
    Variable &copy =
        addTable(module, module.uniqueName(nameInGroup(original.name(), vtable.builder)),
                 StateSpace::Global, words);
    copiedVtables_[&copy] = &vtable;
    for (int64_t point : possibleAddressPoints(original))
      targets.push_back(Operand(&copy, point).withFlags(Operand::Generic));
    if (meets(vtable.builder) && vtable.builder == vtable.table.unit)
      imports.push_back({&copy, vtable.builder, original.name().str()});
  }
}

ArrayRef<DeviceType> UnitModule::typesOf(const Symbol &symbol) const {
  if (const Needs::Vtable *copied = copiedVtables_.lookup(&symbol))
    return variant_.units[copied->table.unit]->typesOf(copied->table.symbol->name());
  auto origin = origins_.find(&symbol);
  return origin == origins_.end()
             ? ArrayRef<DeviceType>()
             : variant_.units[origin->second.unit]->typesOf(origin->second.name);
}

llvm::MapVector<Symbol *, size_t> UnitModule::findVtablesToShare(Module &module) {
  llvm::MapVector<Symbol *, size_t> shared;
  for (Variable *vtable : module.variables()) {
    ArrayRef<DeviceType> type = typesOf(*vtable);
    const HostSymbol *symbol = type.empty() ? nullptr : plan_.facts.types.vtableOf(type.front());
    if (!symbol || !plan_.facts.calledOnHost.contains(*symbol))
      continue;
    // The kept build has vtables that no kernel stores.
    const Origin &origin = origins_.at(vtable);
    auto code = needs_.code.find(origin.unit);
    if (code == needs_.code.end() ||
        !code->second.contains(variant_.units[origin.unit]->kept().lookUp(origin.name)))
      continue;
    // Objects hold the loaded one already.
    if (plan_.atLoad && std::ranges::binary_search(plan_.atLoad->units[unit_].places,
                                                   placeOfVtable(plan_, unit_, origin)))
      continue;
    auto own = llvm::find_if(host.vtables, [&](auto &each) { return each.symbol == *symbol; });
    if (own != host.vtables.end() && shareVtable(*vtable, host, *own))
      shared[vtable] = own - host.vtables.begin();
  }
  return shared;
}

/// Whether objects of this unit may have been built by another, or the other way round.
bool UnitModule::sharesVtables() const {
  // There each of their vtables has a twin.
  if (plan_.atLoad)
    return false;
  return !needs_.vtables.empty() || llvm::any_of(group_.units, [&](size_t other) {
    return llvm::any_of(variant_.needs[other].vtables,
                        [&](const Needs::Vtable &vtable) { return vtable.builder == unit_; });
  });
}

void UnitModule::dropUnreachable(Module &module) const {
  std::vector<Symbol *> roots = module.symbols();
  llvm::erase_if(roots, [&](Symbol *symbol) {
    auto origin = origins_.find(symbol);
    if (origin == origins_.end())
      return !isRegistered(*symbol) && !symbol->isUsedByDebugInfo();
    if (auto *kernel = dyn_cast<Function>(symbol); kernel && plan_.atLoad && border)
      return !border->openKernels().contains(kernel->name().str());
    bool isExposed = plan_.exposesAddresses(unit_) && isa<Function>(symbol) &&
                     code_.stock().lookUp(symbol->name());
    return origin->second.unit != unit_ ||
           !(isRegistered(*symbol) || isExposed || symbol->isUsedByDebugInfo());
  });
  keepOnlyReachable(module, roots);
}

/// The passes take two functions for two addresses, so of those with one value just one stays
/// address-taken: the unit's own, which comes first, unless it has given way to another file's.
void UnitModule::assignValues(Module &module) {
  for (Function *function : module.functions())
    if (auto origin = origins_.find(function); origin != origins_.end())
      if (const HostValue *value =
              plan_.values->find(*variant_.units[origin->second.unit], origin->second.name))
        host.values.emplace(function, *value);

  AnalysisManager analyses;
  std::map<HostValue, Function *> first;
  llvm::DenseMap<Function *, Function *> replacements;
  std::vector<Function *> taken = analyses.get<CallGraph>(module).addressTaken();
  std::ranges::stable_partition(
      taken, [&](Function *each) { return !isOwn(*each) || !code_.isOverridden(*each); });
  for (Function *function : taken)
    if (auto value = host.values.find(function); value != host.values.end())
      if (Function *chosen = first.try_emplace(value->second, function).first->second;
          chosen != function && passSameValues(chosen->signature, function->signature))
        replacements[function] = chosen;
  if (replacements.empty())
    return;
  for (Symbol *user : module.symbols())
    forEachFunctionAddress(*user, [&](Operand &operand, Function &function) {
      if (Function *chosen = replacements.lookup(&function))
        operand.setSymbol(chosen);
    });
  for (HostFunction &function : host.functions)
    if (Function *chosen = replacements.lookup(function.device))
      function.device = chosen;
}

void UnitModule::withholdWhatOverfills(Module &module, DiagnosticEngine &diagnostics) {
  // The host cannot call a `__device__` function, so it takes the address for a kernel.
  llvm::DenseSet<const Function *> stubs;
  for (const HostFunction &function : host.functions)
    if (function.isStub && function.device && isOwn(*function.device))
      stubs.insert(function.device);
  auto originOf = [&](const Function &function) {
    if (isOwn(function) && code_.isCallableInStock(function.name()))
      return TargetOrigin::Stock;
    return stubs.contains(&function) || plan_.options[unit_].budget.isIgnored
               ? TargetOrigin::Meant
               : TargetOrigin::Possible;
  };
  if (needs_.code.size() == 1 && needs_.ownTargets.empty())
    return;
  auto overfills = findTargetsThatOverfill(module, originOf);
  for (auto [function, kernel] : overfills)
    diagnostics.warn({code_.firstRecord().name},
                     quotedName(*function) +
                         " cannot be called through a pointer in this unit, since its shared "
                         "memory may not fit in " +
                         quotedName(*kernel) +
                         "; such a call will stop its kernel. If the launch leaves room, link with "
                         "-Xptxas -ignore-limits",
                     limitsTopic);
  for (Variable *table : module.variables())
    if (!origins_.contains(table))
      forEachFunctionAddress(*table, [&](Operand &operand, Function &function) {
        if (overfills.contains(&function))
          operand = Operand::integer(host.placeholderFor(host.valueOf(function)));
      });
}

/// Lists the functions that only the device takes the address of, and that have the host's.
void UnitModule::adoptHostAddresses(Module &module) {
  std::set<HostSymbol> known;
  for (const HostFunction &function : host.functions)
    if (function.isAddressTaken && function.device)
      known.insert(function.symbol);
  AnalysisManager analyses;
  for (Function *function : analyses.get<CallGraph>(module).addressTaken()) {
    HostValue value = host.valueOf(*function);
    if (value.kind != HostValue::Kind::Address || !known.insert(value.symbol).second)
      continue;
    host.functions.push_back({.symbol = value.symbol, .isAddressTaken = true, .device = function});
    if (auto address = plan_.facts.externalFunctions.find(value.symbol.name);
        address != plan_.facts.externalFunctions.end())
      host.trialAddresses.emplace(value.symbol.name, address->second);
  }
}

Error UnitModule::makeBorder(Module &module, const llvm::DenseSet<Function *> &typeAskers) {
  llvm::DenseMap<const Symbol *, Origin> origins = origins_;
  llvm::DenseMap<const Symbol *, size_t> builders;
  for (auto [copy, vtable] : copiedVtables_) {
    origins[copy] = {vtable->table.unit, vtable->table.symbol->name().str()};
    builders[copy] = vtable->builder;
  }
  border.emplace(plan_, unit_, module, host, std::move(origins), builders, typeAskers);
  if (!plan_.atLoad) {
    border->publish(otherPlaces);
    return Error::success();
  }
  keepAllTargets(module);
  dropUnreachable(module);
  return border->bind();
}

Expected<std::unique_ptr<Module>> UnitModule::make(DiagnosticEngine &diagnostics) {
  border.reset();
  origins_.clear();
  copies_.clear();
  copiedVtables_.clear();
  imports.clear();
  host = plan_.facts.host;
  host.firstFreeNumber = plan_.values->firstFreeNumber();
  host.sharesVtables = sharesVtables();
  auto linked = link(diagnostics);
  if (!linked)
    return linked;
  Module &module = **linked;

  for (const auto &[index, function] : needs_.hostFunctions)
    host.functions[index].device = copyOf(function);
  SmallVector<Operand> targets;
  for (UnitSymbol pointer : needs_.pointers)
    if (Function *function = copyOf(pointer))
      targets.emplace_back(function);
  llvm::MapVector<Symbol *, size_t> shared = findVtablesToShare(module);
  addVtables(module, targets);
  addHostTargets(module, host, targets);
  for (Symbol *user : shared.empty() ? std::vector<Symbol *>() : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      if (auto *found = shared.find(operand.symbol()); found != shared.end())
        operand.setSymbol(findTwin(module, found->second));
    });
  dropUnreachable(module);
  llvm::DenseSet<Function *> typeAskers = findTypeAskers(module);
  if (Error error = answerTypeQueries(module, host, plan_.facts,
                                      [&](const Symbol &symbol) { return typesOf(symbol); }))
    return error;
  assignValues(module);
  assignKernelValues();
  explainHostFunctions();
  withholdWhatOverfills(module, diagnostics);
  dropUnreachable(module);
  adoptHostAddresses(module);
  if (Error error = makeBorder(module, typeAskers))
    return error;
  noteCallSites(module, host);
  noteLoadsOfThis(module, host);
  noteCulprits(module, host, diagnostics);

  if (!movedConstants.empty())
    for (ConstantClasses classes(module); const ConstantClasses::Class &each : classes.classes())
      if (llvm::any_of(each.variables, [&](Variable *variable) {
            return movedConstants.contains(nameInUnit(*variable));
          }))
        each.moveToGlobalMemory();
  return linked;
}

bool UnitModule::isOwn(const Symbol &symbol) const {
  auto origin = origins_.find(&symbol);
  return origin != origins_.end() && origin->second.unit == unit_;
}

StringRef UnitModule::nameInUnit(const Symbol &symbol) const {
  auto origin = origins_.find(&symbol);
  return origin == origins_.end() ? symbol.name() : StringRef(origin->second.name);
}

} // namespace ptxopt
