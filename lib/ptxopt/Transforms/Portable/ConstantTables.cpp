#include "ptxopt/Transforms/Portable/ConstantTables.h"

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/Data.h"

namespace ptxopt {

Variable &addTableCopy(Module &module, HostProgram &host, const HostTable &table) {
  SmallVector<Operand> words;
  for (uint64_t index = 0; index < table.wordCount; ++index)
    words.push_back(Operand::integer(
        host.placeholderFor({HostValue::Kind::Contents, int64_t(8 * index), table.symbol})));
  Variable &copy =
      addTable(module, module.uniqueName("__ptxopt_host_table"), StateSpace::Global, words);
  // That of the widest load.
  copy.alignment = 32;
  // So that no assembler takes a placeholder for the value.
  copy.linkage = Linkage::Visible;
  return copy;
}

std::vector<Instruction *> findLoadsBeside(const llvm::SetVector<Instruction *> &slotLoads,
                                           Function &function, AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(function);
  const auto &values = analyses.get<Values>(function);
  // The compiler loads the pointer again after a call, so its place counts and not the load.
  auto placeOf = [&](const Instruction *origin) -> std::pair<const void *, int64_t> {
    MemoryLocation place = isPlainAccess(*origin) ? locationOf(*origin, values) : MemoryLocation();
    return {place.base ? static_cast<const void *>(place.base) : origin, place.offset};
  };
  llvm::DenseSet<std::pair<const void *, int64_t>> origins;
  for (Instruction *load : slotLoads)
    for (Instruction *origin : findOriginsOfAddress(*load, defUse))
      origins.insert(placeOf(origin));
  std::vector<Instruction *> loads;
  function.forEachInstruction([&](Instruction &each) {
    if (isIndirectLoad(each) && !slotLoads.contains(&each) &&
        llvm::any_of(findOriginsOfAddress(each, defUse),
                     [&](Instruction *origin) { return origins.contains(placeOf(origin)); }))
      loads.push_back(&each);
  });
  return loads;
}

} // namespace ptxopt
