#include "ptxopt/Wrapper/Steps/Link/ArchiveCallees.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

static Error forEachFunction(const ElfFile &file, function_ref<void(const ElfSymbol &)> visit) {
  auto symbols = file.symbols();
  if (!symbols)
    return symbols.takeError();
  for (const ElfSymbol &symbol : *symbols)
    if (!symbol.isUndefined() && symbol.record.getType() == elf::STT_FUNC)
      visit(symbol);
  return Error::success();
}

/// A helper that nothing can call must bring in no member.
static std::vector<Symbol *> findEntries(Module &module, const UnitRecord &unit,
                                         const llvm::StringSet<> &exported) {
  std::vector<Symbol *> entries;
  llvm::append_range(entries, neededByProgram(module));
  llvm::copy_if(module.functions(), std::back_inserter(entries),
                [&](const Function *function) { return exported.contains(function->name()); });
  for (const HostFunction &function : unit.host->functions)
    if (Symbol *device = module.lookUp(function.symbol.name))
      entries.push_back(device);
  return entries;
}

Expected<std::set<std::string>>
findCalleesInArchives(ArrayRef<UnitRecord> units, const ElfFile &linked, const LinkCommand &link) {
  llvm::StringSet<> defined, exported, missing;
  bool isLibrary = link.makesSharedLibrary();
  if (Error error = forEachFunction(linked, [&](const ElfSymbol &symbol) {
        defined.insert(symbol.name);
        if (isLibrary && symbol.record.getBinding() == elf::STB_GLOBAL)
          exported.insert(symbol.name);
      }))
    return error;
  for (const UnitRecord &unit : units) {
    // Under -rdc the device link has taken what it needs.
    if (unit.keptPtx.empty() || unit.isRelocatable())
      continue;
    auto module = readUnitPtx(unit, unit.keptPtx.front());
    if (!module)
      return module.takeError();
    for (Symbol *symbol : reachableFrom(findEntries(**module, unit, exported)))
      if (auto *function = dyn_cast<Function>(symbol);
          function && needsAnotherUnit(*function) && !defined.contains(function->name()))
        missing.insert(function->name());
  }

  std::set<std::string> found;
  if (missing.empty())
    return found;
  auto search = [&](const ElfFile &object, StringRef) {
    return forEachFunction(object, [&](const ElfSymbol &symbol) {
      if (missing.contains(symbol.name))
        found.emplace(symbol.name);
    });
  };
  for (const std::string &input : link.inputs())
    if (Error error = mayHoldUnits(input) ? forEachObject(input, search) : Error::success())
      return error;
  return found;
}

} // namespace ptxopt
