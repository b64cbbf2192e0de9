#include "ptxopt/Wrapper/Steps/Link/UnlinkableAddresses.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"
#include "ptxopt/Wrapper/Steps/Link/LinkedUnits.h"

namespace ptxopt {
namespace {

struct Withheld {
  size_t entry;
  std::string reason;
  /// Whether it needs what no unit defines.
  bool isIncomplete;
};

struct Unlinkable {
  /// By the name of the table, which differs for each unit.
  llvm::StringMap<std::vector<Withheld>> entries;
  llvm::StringSet<> undefined;
};

} // namespace

static Expected<Unlinkable> findUnlinkable(LinkedUnits &units) {
  DiagnosticEngine unheard([](const Diagnostic &) {});
  Expected<std::unique_ptr<Module>> linked = units.link(unheard);
  if (!linked)
    return linked.takeError();
  Module &module = **linked;

  // What is left without the tables is what the program itself needs.
  std::vector<std::pair<StringRef, std::vector<AddressEntry>>> tables;
  for (Variable *table : addressTables(module)) {
    auto &[name, entries] = tables.emplace_back(table->name(), std::vector<AddressEntry>());
    if (Error error = readAddressTable(module, *table).moveInto(entries))
      return error;
    table->initializer = nullptr;
  }
  Unlinkable found;
  std::vector<Symbol *> undefined = units.undefinedIn(module);
  for (Symbol *symbol : undefined)
    found.undefined.insert(symbol->name());
  dropFunctions(module, std::move(undefined));
  auto isDropped = [&](Symbol *symbol) {
    return symbol && module.lookUp(symbol->name()) != symbol;
  };

  std::vector<Function *> listed;
  for (ArrayRef<AddressEntry> entries : llvm::make_second_range(tables))
    for (const AddressEntry &entry : entries)
      if (entry.symbol && entry.kind == PTXOPT_DEVICE_FUNCTION && !isDropped(entry.symbol))
        listed.push_back(cast<Function>(entry.symbol));
  AnalysisManager analyses;
  auto overflows = findSharedMemoryOverflows(module, analyses.get<CallGraph>(module), listed);

  for (const auto &[table, entries] : tables)
    for (auto [index, entry] : llvm::enumerate(entries)) {
      if (isDropped(entry.symbol))
        found.entries[table].push_back({index, "it needs a symbol that no unit defines", true});
      else if (Function *kernel = overflows.lookup(dyn_cast_if_present<Function>(entry.symbol)))
        found.entries[table].push_back({index, describeOverflow(*kernel), false});
    }
  return found;
}

static Error withhold(Module &module, const Unlinkable &unlinkable, const UnitRecord &unit,
                      DiagnosticEngine &diagnostics) {
  std::vector<Symbol *> incomplete;
  llvm::copy_if(module.symbols(), std::back_inserter(incomplete),
                [&](Symbol *symbol) { return unlinkable.undefined.contains(symbol->name()); });
  for (Variable *table : addressTables(module)) {
    Expected<std::vector<AddressEntry>> entries = readAddressTable(module, *table);
    if (!entries)
      return entries.takeError();
    for (const Withheld &each : unlinkable.entries.lookup(table->name())) {
      AddressEntry &entry = (*entries)[each.entry];
      if (each.isIncomplete)
        incomplete.push_back(entry.symbol);
      withholdAddress(entry, each.reason, {unit.name}, diagnostics);
    }
    writeAddressTable(module, *table, *entries);
  }
  // nvlink wants each variable defined, and for a debugger keeps even the unused functions.
  dropFunctions(module, std::move(incomplete));
  return Error::success();
}

static bool hasAddressTable(const UnitRecord &unit) {
  return llvm::any_of(unit.rewrittenPtx,
                      [](StringRef ptx) { return ptx.contains(PTXOPT_UNIT_TABLE_PREFIX); });
}

Expected<std::optional<Command>>
withholdUnlinkableAddresses(const Session &session, const Command &nvlink, DeviceLinkInputs &inputs,
                            Architecture architecture, DiagnosticEngine &diagnostics) {
  if (inputs.hasLto || llvm::none_of(inputs.units, hasAddressTable))
    return std::nullopt;
  // A unit that ptxopt cannot read is no reason to fail a link that may need no work.
  LinkedUnits units(architecture);
  if (llvm::errorToBool(units.add(inputs, /*isRewritten=*/true)) || !units.isComplete)
    return std::nullopt;
  std::optional<Unlinkable> unlinkable = llvm::expectedToStdOptional(findUnlinkable(units));
  if (!unlinkable || unlinkable->entries.empty())
    return std::nullopt;

  std::vector<std::string> cubins;
  for (UnitRecord &unit : inputs.units) {
    std::string &ptx = unit.rewrittenPtx[*unit.sourceFor(architecture.name())];
    auto module = readUnitPtx(unit, ptx);
    if (!module)
      return module.takeError();
    if (Error error = withhold(**module, *unlinkable, unit, diagnostics))
      return error;
    Expected<Assembled> assembled = assemble(
        **module,
        {.architecture = architecture, .ptxasOptions = unit.ptxasOptions, .isLinkedByPtxopt = true},
        diagnostics);
    if (!assembled)
      return assembled.takeError();
    cubins.push_back(std::move(assembled->cubin));
    ptx = printModule(**module);
  }
  std::vector<const DeviceLinkInputs::Plain *> others;
  for (const DeviceLinkInputs::Plain &unit : inputs.plain)
    if (!isDeviceRuntime(unit.name))
      others.push_back(&unit);
  return units.relink(session, nvlink, cubins, others);
}

} // namespace ptxopt
