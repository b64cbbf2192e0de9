#include "ptxopt/Wrapper/Steps/Link/MissingInstances.h"

#include "ptxopt/Analysis/SlotNames.h"
#include "ptxopt/Host/Source/Instances.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Command/SourceOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

namespace ptxopt {

static bool anyCodeHas(ArrayRef<UnitRecord> units, StringRef text) {
  return llvm::any_of(units, [&](const UnitRecord &unit) {
    return llvm::any_of(unit.keptPtx, [&](StringRef ptx) { return ptx.contains(text); });
  });
}

/// The instantiations for each unit, by its index.
static std::map<size_t, std::set<std::string>> findMissing(ArrayRef<UnitRecord> units,
                                                           const HostProgram &linked) {
  llvm::StringSet<> ofUnits;
  for (const UnitRecord &unit : units)
    for (const HostFunction &function : unit.host->functions)
      ofUnits.insert(function.symbol.name);
  std::map<size_t, std::set<std::string>> missing;
  for (const HostFunction &function : linked.functions) {
    StringRef symbol = function.symbol.name;
    if (ofUnits.contains(symbol) || !symbol.contains('I'))
      continue;
    std::string name = slotName(symbol), line = instantiationOf(symbol);
    const UnitRecord *unit = llvm::find_if(
        units, [&](const UnitRecord &each) { return each.sharedTemplates.contains(name); });
    if (unit != units.end() && !line.empty() && !StringRef(line).contains(" struct std::") &&
        !anyCodeHas(units, symbol))
      missing[unit - units.begin()].insert(line);
  }
  return missing;
}

static Command commandFor(const UnitRecord &unit, StringRef compiler, StringRef object) {
  Command nvcc{installationPrefix() + "/bin/ptxopt-nvcc",
               {"-c", "-w", "-x", "cu", "-ccbin", compiler.str(), "-o", object.str()}};
  llvm::append_range(nvcc.arguments, llvm::make_filter_range(unit.sourceOptions, isSourceOption));
  for (StringRef ptx : unit.ptx) {
    StringRef target = ptx.split("\n.target sm_").second.take_while(llvm::isAlnum);
    nvcc.arguments.push_back(("-gencode=arch=compute_" + target + ",code=compute_" + target).str());
  }
  if (unit.isRelocatable() && isPlainWord(unit.id)) {
    nvcc.arguments.emplace_back("-rdc=true");
    nvcc.environment.emplace_back(moduleIdVariable, unit.id);
  }
  nvcc.arguments.insert(nvcc.arguments.end(), {"-Xptxas", "-pass=portable-calls", unit.name});
  // The record has what these added.
  for (const char *variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "PTXOPT_PASSES"})
    nvcc.environment.emplace_back(variable, "");
  nvcc.capture = true;
  return nvcc;
}

static void adopt(UnitRecord &unit, UnitRecord again) {
  if (again.sourceDigest != unit.sourceDigest)
    return;
  std::vector<std::string> kept;
  for (auto [ptx, old] : llvm::zip(unit.ptx, unit.keptPtx)) {
    size_t index = llvm::find(again.ptx, ptx) - again.ptx.begin();
    // An instance that does not compile may have cost it other functions.
    if (index >= again.keptPtx.size() || again.keptPtx[index].size() <= old.size())
      return;
    kept.push_back(again.keptPtx[index]);
  }
  unit.keptPtx = std::move(kept);
  unit.deviceTypes = std::move(again.deviceTypes);
}

Error addMissingInstances(MutableArrayRef<UnitRecord> units, const HostProgram &linked,
                          StringRef compiler, const TemporaryDirectory &directory) {
  for (const auto &[index, lines] : findMissing(units, linked)) {
    UnitRecord &unit = units[index];
    if (!anyCodeHas(units, ".callprototype") || StringRef(unit.name).starts_with("-") ||
        !isPlainWord(unit.name) || !llvm::sys::fs::is_regular_file(unit.name))
      continue;
    std::string object = directory.pathOf("instances.o");
    Command nvcc = commandFor(unit, compiler, object);
    nvcc.environment.emplace_back(instancesVariable, llvm::join(lines, "\n"));
    Expected<ProcessResult> result = runProcess(nvcc);
    if (!result)
      return result.takeError();
    if (result->status)
      continue;
    std::vector<UnitRecord> records;
    if (Error error = withObject(object, [&](const ElfFile &elf) {
          return readUnitRecords(elf, object).moveInto(records);
        }))
      return error;
    for (UnitRecord &again : records)
      adopt(unit, std::move(again));
  }
  return Error::success();
}

} // namespace ptxopt
