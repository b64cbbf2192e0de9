#include "ptxopt/Wrapper/Steps/Link/ArchiveCallees.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/LinkOptions.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

static Error forEachDefinition(const ElfFile &file, function_ref<void(StringRef)> visit) {
  auto symbols = file.symbols();
  if (!symbols)
    return symbols.takeError();
  for (const ElfSymbol &symbol : *symbols)
    if (!symbol.isUndefined() && symbol.record.getType() == elf::STT_FUNC)
      visit(symbol.name);
  return Error::success();
}

/// The functions of other units that kernels call by name, directly or not. A member also brings
/// its initializers, so one that the program merely might call must stay out.
static Expected<llvm::StringSet<>> findCallees(ArrayRef<UnitRecord> units) {
  std::vector<std::unique_ptr<Module>> modules;
  for (const UnitRecord &unit : units)
    // Under -rdc the device link has taken what it needs.
    if (!unit.isRelocatable())
      for (const std::string &ptx : unit.keptPtx)
        if (Error error = readUnitPtx(unit, ptx).moveInto(modules.emplace_back()))
          return error;

  llvm::StringSet<> callees;
  for (bool hasGrown = true; std::exchange(hasGrown, false);)
    for (const std::unique_ptr<Module> &module : modules) {
      std::vector<Symbol *> roots;
      llvm::copy_if(module->definedFunctions(), std::back_inserter(roots), [&](Function *each) {
        return each->isKernel || callees.contains(each->name());
      });
      for (Symbol *symbol : reachableFrom(roots))
        if (auto *function = dyn_cast<Function>(symbol); function && needsAnotherUnit(*function))
          hasGrown |= callees.insert(function->name()).second;
    }
  return callees;
}

Expected<std::set<std::string>> findCalleesInArchives(ArrayRef<UnitRecord> units,
                                                      const ElfFile &linked,
                                                      std::vector<std::string> inputs) {
  std::set<std::string> found;
  llvm::erase_if(inputs, [](const std::string &input) {
    return !input.ends_with(".a") || !mayHoldUnits(input);
  });
  if (inputs.empty())
    return found;
  Expected<llvm::StringSet<>> missing = findCallees(units);
  if (!missing)
    return missing.takeError();
  if (Error error = forEachDefinition(linked, [&](StringRef name) { missing->erase(name); }))
    return error;
  if (missing->empty())
    return found;

  auto search = [&](const ElfFile &object, StringRef) {
    return forEachDefinition(object, [&](StringRef name) {
      if (missing->contains(name))
        found.emplace(name);
    });
  };
  for (const std::string &archive : inputs)
    if (Error error = forEachObject(archive, search))
      return error;
  return found;
}

} // namespace ptxopt
