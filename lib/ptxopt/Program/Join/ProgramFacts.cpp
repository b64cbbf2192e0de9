#include "ptxopt/Program/Join/ProgramFacts.h"

#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Host/Match/HostFacts.h"
#include "ptxopt/Host/Match/VtableLayouts.h"
#include "ptxopt/Program/Join/HostVtableUses.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringSet.h"

#include <set>

namespace ptxopt {

static std::map<std::string, std::string> findPlainFiles(ArrayRef<std::string> inputs,
                                                         const llvm::StringSet<> &functions) {
  std::map<std::string, std::string> files;
  auto visit = [&](const ElfFile &object, StringRef name) -> Error {
    auto symbols = object.symbols();
    if (!symbols || hasRecords(object))
      return symbols.takeError();
    auto source =
        llvm::find_if(*symbols, [](auto &each) { return each.record.getType() == elf::STT_FILE; });
    for (const ElfSymbol &symbol : *symbols)
      if (symbol.record.getBinding() == elf::STB_GLOBAL && !symbol.isUndefined() &&
          functions.contains(symbol.name) && !object.findSection(fatbinSection))
        files.try_emplace(symbol.name.str(), source == symbols->end() ? name : source->name);
    return Error::success();
  };
  // This serves only a message.
  for (const std::string &input : inputs)
    llvm::consumeError(forEachObject(input, visit));
  return files;
}

static llvm::StringMap<std::string> findFunctionsInLibraries(ArrayRef<std::string> inputs) {
  llvm::StringMap<std::string> names;
  for (const std::string &input : inputs)
    forSharedLibrary(input, [&](const ElfFile &library, const ElfSection &exports) {
      if (!library.findSection(fatbinSection))
        return;
      if (auto symbols = llvm::expectedToOptional(library.symbols(exports)))
        for (const ElfSymbol &symbol : *symbols)
          if (symbol.record.getType() == elf::STT_FUNC && !symbol.isUndefined())
            names.try_emplace(symbol.name, input);
    });
  return names;
}

Expected<ProgramFacts> ProgramFacts::merge(const LinkedProgram &program) {
  ProgramFacts merged;
  merged.types = ProgramTypes(program.units, program.facts.types);
  merged.inLibraries = findFunctionsInLibraries(program.inputs);
  merged.mayImportAny = program.isSharedLibrary;
  // Another file's vtable may take the place of a library's.
  merged.host.hasDistinctLowHalves = !program.isSharedLibrary;
  merged.host.mayMeetOtherFiles =
      program.isSharedLibrary || !merged.inLibraries.empty() || opensLibraries(program.inputs);
  for (const UnitRecord &unit : program.units)
    if (unit.host->types)
      merged.hostCalls.insert(unit.host->types->calls.begin(), unit.host->types->calls.end());
  auto uses = HostVtableUses::find(program, merged.hostCalls, merged.host.mayMeetOtherFiles);
  if (!uses)
    return uses.takeError();
  merged.calledOnHost = std::move(uses->called);
  merged.host.isLinked = true;
  std::map<HostSymbol, size_t> functions, places;
  std::set<HostSymbol> tables;
  // The linked file cannot tell whose local symbols are whose, and the units have told already.
  llvm::StringSet<> localNames;

  auto add = [&](const HostProgram &facts, std::optional<size_t> unit) {
    auto addFunction = [&](const HostFunction &function) {
      auto [entry, isNew] = functions.try_emplace(function.symbol, merged.host.functions.size());
      if (isNew) {
        merged.host.functions.push_back({function.symbol, function.key, false, function.isStub});
        merged.users.emplace_back();
      }
      if (unit && !llvm::is_contained(merged.users[entry->second], *unit))
        merged.users[entry->second].push_back(*unit);
      return entry->second;
    };
    auto isKnown = [&](const HostSymbol &symbol) {
      return !unit && localNames.contains(symbol.name);
    };
    for (const HostFunction &function : facts.functions)
      if (function.isAddressTaken && !isKnown(function.symbol))
        merged.host.functions[addFunction(function)].isAddressTaken = true;
    for (HostVtable vtable : facts.vtables) {
      if (vtable.isAbstract || isKnown(vtable.symbol) || uses->idle.contains(vtable.symbol.name))
        continue;
      for (HostVtable::Word &word : vtable.words)
        if (word.function)
          word.function = addFunction(facts.functions[*word.function]);
      auto [place, isNew] = places.try_emplace(vtable.symbol, merged.host.vtables.size());
      if (isNew)
        merged.host.vtables.push_back(std::move(vtable));
      else
        merged.host.vtables[place->second].isUsed |= vtable.isUsed;
    }
    for (const HostTable &table : facts.tables)
      if (tables.insert(table.symbol).second)
        merged.host.tables.push_back(table);
    mergeLayouts(merged.host, facts, addFunction);
  };

  for (auto [index, unit] : llvm::enumerate(program.units)) {
    add(*unit.host, index);
    if (unit.deviceTypes)
      for (const auto &[name, bases] : unit.deviceTypes->classPaths)
        merged.host.bases[name].insert(bases.upper_bound(""), bases.end());
    for (const std::string &name : unit.host->weakFunctions)
      merged.overridden[name].push_back(index);
    for (const HostSymbol &symbol : merged.locals[unit.id] = localSymbols(*unit.host))
      localNames.insert(symbol.name);
  }
  std::set<HostSymbol> ofUnits;
  for (const HostSymbol &symbol : llvm::make_first_range(places))
    ofUnits.insert(symbol);
  add(program.facts, std::nullopt);
  for (auto [index, unit] : llvm::enumerate(program.units))
    for (const HostFunction *function : unit.host->requestedFunctions()) {
      auto [entry, isNew] = functions.try_emplace(function->symbol, merged.host.functions.size());
      if (!isNew)
        continue;
      merged.requestedFunctions.insert(entry->second);
      merged.host.functions.push_back(*function);
      merged.users.push_back({index});
    }
  adoptDeviceLayouts(merged.host, ofUnits);

  // With no strong definition, the linker takes the first.
  llvm::StringSet<> strong;
  for (const ElfSymbol &symbol : program.symbols)
    if (symbol.record.getBinding() == elf::STB_GLOBAL &&
        merged.overridden.contains(symbol.name.str()))
      strong.insert(symbol.name);
  for (auto &[name, units] : merged.overridden)
    if (!strong.contains(name))
      units.erase(units.begin());

  // An optimizer removes the vtable of a class whose objects it has seen through.
  llvm::StringSet<> linked;
  for (const ElfSymbol &symbol : program.symbols)
    linked.insert(symbol.name);
  llvm::StringSet<> named;
  for (const HostFunction &function : merged.host.functions)
    named.insert(function.symbol.name);
  merged.plainFiles = findPlainFiles(program.inputs, named);
  for (const ElfSymbol &symbol : program.symbols)
    if (!symbol.isUndefined() && (named.contains(symbol.name) || symbol.name.starts_with("_ZTV")))
      merged.host.trialAddresses[symbol.name.str()] = symbol.record.st_value;
  for (const ElfSymbol &symbol : program.symbols)
    if (symbol.record.getType() == elf::STT_FUNC && !symbol.isUndefined() &&
        symbol.record.getBinding() != elf::STB_LOCAL)
      merged.externalFunctions[symbol.name] = symbol.record.st_value;
  for (StringRef name : program.exported.keys())
    if (merged.externalFunctions.contains(name))
      merged.exported.insert(name.str());
  llvm::erase_if(merged.host.vtables, [&](const HostVtable &vtable) {
    return vtable.symbol.unit.empty() && !linked.empty() && !linked.contains(vtable.symbol.name);
  });
  return merged;
}

} // namespace ptxopt
