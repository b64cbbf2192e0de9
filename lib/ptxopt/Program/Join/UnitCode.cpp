#include "ptxopt/Program/Join/UnitCode.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Host/Match/DeviceFunctions.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Join/StockKernels.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

bool isUnitState(const Symbol &symbol) {
  auto *variable = dyn_cast<Variable>(&symbol);
  return variable && variable->space != StateSpace::Shared && !isVtable(*variable) &&
         !isObjectVtable(*variable) && !isCompilerConstant(*variable);
}

bool isRegistered(const Symbol &symbol) {
  auto *function = dyn_cast<Function>(&symbol);
  return function ? function->isKernel : isUnitState(symbol);
}

std::vector<Unit> Unit::collect(ArrayRef<UnitRecord> records) {
  std::vector<Unit> units;
  // By file.
  std::map<size_t, size_t> relocatable, counts;
  for (auto [index, record] : llvm::enumerate(records)) {
    DeviceTypes types = record.deviceTypes.value_or(DeviceTypes());
    if (!record.isRelocatable() || relocatable.emplace(record.file, units.size()).second) {
      units.push_back({{index}, std::move(types), {}, record.file, counts[record.file]++});
      continue;
    }
    Unit &unit = units[relocatable[record.file]];
    unit.records.push_back(index);
    unit.types.merge(types);
  }
  for (size_t index : llvm::make_second_range(relocatable)) {
    Unit &unit = units[index];
    // Any of these files may name the variables of another.
    unit.types.hiddenVariables.clear();
    if (llvm::any_of(unit.records, [&](size_t each) { return !records[each].deviceTypes; }))
      unit.types.pointers.clear();
  }
  return units;
}

static Expected<std::unique_ptr<Module>> link(std::vector<std::unique_ptr<Module>> modules,
                                              DiagnosticEngine &diagnostics) {
  std::vector<LinkInput> inputs;
  inputs.reserve(modules.size());
  for (std::unique_ptr<Module> &module : modules)
    inputs.push_back({std::move(module)});
  Expected<LinkedModule> linked = linkModules(std::move(inputs), diagnostics);
  if (!linked)
    return linked.takeError();
  return std::move(linked->module);
}

std::string UnitCode::sourcesKey() const {
  return llvm::formatv("{0}", llvm::make_range(sources_.begin(), sources_.end()));
}

Expected<UnitCode::Modules> UnitCode::parse(bool isKept) const {
  Modules modules;
  for (auto [index, source] : llvm::zip(unit_.records, sources_)) {
    const UnitRecord &record = records_[index];
    if (Error error = readUnitPtx(record, (isKept ? record.keptPtx : record.ptx)[source])
                          .moveInto(modules.emplace_back()))
      return error;
  }
  return modules;
}

/// The linker would rename these too, but not in the same way in each build.
void UnitCode::separateLocalNames(Modules &stock, Modules &kept) {
  clashes_.resize(stock.size());
  llvm::StringMap<size_t> owners;
  for (size_t part = 0; part < stock.size() && stock.size() > 1; ++part)
    for (Module *module : {stock[part].get(), kept[part].get()}) {
      for (Symbol *symbol : module->symbols())
        if (owners.try_emplace(symbol->name(), part).first->second != part &&
            linkageOf(*symbol) == Linkage::Internal && !isRegistered(*symbol))
          clashes_[part].insert(symbol->name());
      renameLocals(*module, part);
    }
}

void UnitCode::renameLocals(Module &module, size_t part) const {
  for (StringRef name : clashes_[part].keys())
    if (Symbol *symbol = module.lookUp(name))
      module.rename(*symbol, (name + "$$" + Twine(part)).str());
}

std::map<size_t, std::string> UnitCode::matchHostFunctions(const Modules &kept,
                                                           const ProgramFacts &facts) {
  // Among -rdc units, the device link makes the same choice as the host's.
  for (const auto &[name, losers] : facts.overridden) {
    bool loses = false, wins = false;
    for (auto [record, module] : llvm::zip(unit_.records, kept))
      if (llvm::is_contained(losers, record))
        loses = true;
      else if (auto *function = dyn_cast_if_present<Function>(module->lookUp(name)))
        wins |= function->isDefined();
    if (loses && !wins)
      overridden_.insert(name);
  }

  std::map<size_t, std::string> names;
  for (auto [record, module] : llvm::zip(unit_.records, kept)) {
    DeviceFunctions functions(*module);
    for (auto [index, function, users] : llvm::enumerate(facts.host.functions, facts.users))
      if (!facts.isNamedIn(index, unit_.file))
        continue;
      else if (Function *device = functions.find(function, llvm::is_contained(users, record));
               device && !overridden_.contains(function.symbol.name))
        names.try_emplace(index, device->name());
      else if (Function *kernel =
                   llvm::is_contained(users, record) ? functions.findKernel(function) : nullptr)
        kernels_.try_emplace(index, kernel->name());
  }
  return names;
}

Expected<std::unique_ptr<UnitCode>> UnitCode::read(const Unit &unit, std::vector<size_t> sources,
                                                   ArrayRef<UnitRecord> records,
                                                   const ProgramFacts &facts) {
  std::unique_ptr<UnitCode> code(new UnitCode(unit, std::move(sources), records));
  Expected<Modules> stock = code->parse(/*isKept=*/false);
  if (!stock)
    return stock.takeError();
  Expected<Modules> kept = code->parse(/*isKept=*/true);
  if (!kept)
    return kept.takeError();
  code->separateLocalNames(*stock, *kept);
  std::map<size_t, std::string> names = code->matchHostFunctions(*kept, facts);
  for (const Modules *modules : {&*kept, &*stock})
    for (auto [record, module] : llvm::zip(unit.records, *modules))
      addNamedTypes(*module, records[record], code->namedTypes_);

  // The modules that are built say what their links have to say.
  DiagnosticEngine unheard([](const Diagnostic &) {});
  if (Error error = link(std::move(*stock), unheard).moveInto(code->stock_))
    return error;
  if (Error error = link(std::move(*kept), unheard).moveInto(code->kept_))
    return error;

  for (const auto &[index, name] : names)
    if (auto *function = dyn_cast_if_present<Function>(code->kept_->lookUp(name)))
      code->versions_[index] = function;
  PointerUses uses = findPointerUses(*code->stock_);
  code->usesPointers_ =
      uses.needsLink() || (uses.callsOtherUnits && !code->isRelocatable()) ||
      (uses.readsVirtualBases == Likelihood::Possible && facts.host.hasVirtualBases());
  // The compiler may have tailored a function whose address it did not see taken.
  AnalysisManager analyses;
  for (Function *function : analyses.get<CallGraph>(*code->stock_).addressTaken())
    if (function->isDefined())
      code->callable_.insert(function->name());
  code->flow_.emplace(*code->kept_, [&](const Variable &variable) {
    return isCompilerConstant(variable) ||
           unit.types.hiddenVariables.contains(variable.name().str());
  });
  return code;
}

Expected<std::unique_ptr<Module>> UnitCode::load(Build build, DiagnosticEngine &diagnostics) const {
  Expected<Modules> modules = parse(build != Build::Stock);
  if (!modules)
    return modules.takeError();
  Expected<Modules> stock = build == Build::Mixed ? parse(/*isKept=*/false) : Modules();
  if (!stock)
    return stock.takeError();

  for (auto [part, module] : llvm::enumerate(*modules)) {
    renameLocals(*module, part);
    if (build == Build::Mixed) {
      renameLocals(*(*stock)[part], part);
      if (Error error = withStockKernels(std::move(module), std::move((*stock)[part]), diagnostics)
                            .moveInto(module))
        return error;
    }
    // One run of ptxas builds them all.
    if (std::optional<unsigned> limit = registerCeiling(records_[unit_.records[part]].ptxasOptions);
        limit && modules->size() > 1)
      capUnboundedKernels(*module, *limit);
  }

  auto module = link(std::move(*modules), diagnostics);
  for (const auto &[from, to] : unit_.renames)
    if (Symbol *symbol = module ? (*module)->lookUp(from) : nullptr)
      (*module)->rename(*symbol, to);
  return module;
}

} // namespace ptxopt
