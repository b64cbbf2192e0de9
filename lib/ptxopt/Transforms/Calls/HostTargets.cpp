#include "ptxopt/Transforms/Calls/HostTargets.h"

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Transforms/Calls/Thunks.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

static std::string twinName(size_t index) { return (twinVtablePrefix + Twine(index)).str(); }

Variable *findTwin(const Module &module, size_t index) {
  return llvm::cast_if_present<Variable>(module.lookUp(twinName(index)));
}

/// A slot with no device function keeps the host's address, for the message.
static Variable &addTwin(Module &module, HostProgram &host, size_t index) {
  SmallVector<Operand> words;
  for (const HostVtable::Word &word : host.vtables[index].words) {
    const HostFunction *function = word.function ? &host.functions[*word.function] : nullptr;
    words.push_back(!function          ? Operand::integer(word.number)
                    : function->device ? Operand(function->device)
                                       : Operand::integer(host.addressOf(function->symbol)));
  }
  return addTable(module, twinName(index), StateSpace::Global, words);
}

static void addMissingThunks(HostProgram &host) {
  std::map<HostSymbol, Function *> known;
  for (const HostFunction &function : host.functions)
    known[function.symbol] = function.device;
  for (HostFunction &function : host.functions)
    if (std::optional<Thunk> thunk =
            function.device ? std::nullopt : Thunk::parse(function.symbol.name))
      if (Function *target = known[{thunk->target, function.symbol.unit}])
        function.device = addThunk(*thunk, *target);
}

void addHostTargets(Module &module, HostProgram &host) {
  addMissingThunks(host);
  SmallVector<Operand> targets;
  for (const HostFunction &function : host.functions)
    if (function.isAddressTaken && function.device)
      targets.emplace_back(function.device);

  for (auto [index, vtable] : llvm::enumerate(host.vtables)) {
    if (vtable.isAbstract || !host.mayBeReadOnDevice(vtable))
      continue;
    Variable &twin = addTwin(module, host, index);
    // An address point follows the offset to the top of the object and the type information.
    for (size_t word = 2; word <= vtable.words.size(); ++word)
      if (!vtable.words[word - 1].function && !vtable.words[word - 2].function &&
          (word == vtable.words.size() || vtable.words[word].function))
        targets.push_back(Operand(&twin, word * 8).withFlags(Operand::Generic));
  }
  if (!targets.empty())
    addTable(module, hostTargetsName, StateSpace::Global, targets).linkage = Linkage::Visible;
}

void noteCallSites(Module &module, HostProgram &host) {
  for (Function *function : module.definedFunctions())
    function->forEachInstruction([&](Instruction &instruction) {
      if (isIndirectCall(instruction))
        host.callSites.emplace(instruction.sourceOffset(), describeCall(instruction));
    });
}

} // namespace ptxopt
