#include "ptxopt/Transforms/Portable/SharedVtables.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/SlotNames.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"

namespace ptxopt {

bool shareVtable(const Variable &device, HostProgram &host, HostVtable &vtable) {
  std::vector<Operand> words = vtableWords(device);
  if (host.mayHaveOtherSlots(vtable.symbol.name))
    return false;
  // The host runs an extended lambda through a copy on its heap, which the device does not make.
  if (StringRef(vtable.symbol.name).contains("__nv_hdl_wrapper_t"))
    return false;
  auto agree = [&](const Operand &own, const HostVtable::Word &word) {
    auto *function = own.plain<Function>();
    if (!function)
      return own.isLiteral() && int64_t(own.bits()) == word.number;
    // The host's compiler leaves out a slot that none of its calls reads.
    return word.function
               ? slotName(function->name()) == slotName(host.functions[*word.function].symbol.name)
               : !word.number;
  };
  if (!std::ranges::equal(words, vtable.words, agree))
    return false;
  for (auto [own, word] : llvm::zip(words, vtable.words)) {
    auto *function = own.plain<Function>();
    if (function && !word.function) {
      word.function = host.functions.size();
      host.functions.push_back({{function->name().str()}});
    }
    if (function && !host.functions[*word.function].device)
      host.functions[*word.function].device = &function->resolveAlias();
  }
  return vtable.isStoredByDevice = host.mayBeReadOnDevice(vtable);
}

StoredTwins::StoredTwins(const Module &module, HostProgram &host) : host_(host) {
  for (auto [index, vtable] : llvm::enumerate(host.vtables))
    if (Variable *twin = vtable.isStoredByDevice ? findTwin(module, index) : nullptr)
      symbols_[twin] = vtable.symbol;
}

std::vector<std::pair<Instruction *, HostValue>>
StoredTwins::findAddresses(Function &function, AnalysisManager &analyses) const {
  std::vector<std::pair<Instruction *, HostValue>> addresses;
  if (symbols_.empty())
    return addresses;
  const auto &values = analyses.get<Values>(function);
  function.forEachInstruction([&](Instruction &instruction) {
    if (!instruction.is(Opcode::Cvta) || instruction.mnemonic().has(Modifier::To))
      return;
    if (auto value = values.of(instruction.operand(1)); value && symbols_.contains(value->base))
      addresses.emplace_back(&instruction, HostValue{HostValue::Kind::Address, value->offset,
                                                     symbols_.at(value->base)});
  });
  return addresses;
}

std::vector<Instruction *> StoredTwins::findLoads(Instruction &address, AnalysisManager &analyses) {
  std::vector<Instruction *> loads;
  forEachUse(address, analyses.get<DefUse>(address.parent()->parent()),
             {Opcode::Mov, Opcode::Selp, Opcode::Add, Opcode::Cvta}, [&](Instruction &user) {
               if (isIndirectLoad(user))
                 loads.push_back(&user);
             });
  return loads;
}

void StoredTwins::translateInitializers(Module &module) const {
  if (symbols_.empty())
    return;
  for (Variable *variable : module.variables())
    Module::forEachReference(*variable, [&](Operand &operand) {
      if (auto twin = symbols_.find(operand.symbol()); twin != symbols_.end())
        operand = Operand::integer(host_.addressOf(twin->second, operand.offset()));
    });
}

} // namespace ptxopt
