#include "ptxopt/Transforms/Portable/BoundVariables.h"

#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

namespace ptxopt {

void addPlaces(Module &module, HostProgram &host) {
  SmallVector<Operand> words;
  for (Symbol *place : host.places) {
    int32_t offset = 0;
    for (auto pooled = host.pooledVtables.find(place); pooled != host.pooledVtables.end();
         pooled = host.pooledVtables.find(place)) {
      place = pooled->second.first;
      host.offsetsOfPlaces[words.size()] = offset += pooled->second.second;
    }
    words.push_back(place && module.lookUp(place->name()) == place
                        ? Operand(place, offset).withFlags(Operand::Generic)
                        : Operand::integer(0));
  }
  if (!words.empty())
    addTable(module, host.placesName, StateSpace::Global, words).linkage = Linkage::Visible;
}

Error moveBoundConstants(Module &module, const HostProgram &host) {
  if (host.boundVariables.empty())
    return Error::success();
  for (ConstantClasses classes(module); const ConstantClasses::Class &each : classes.classes()) {
    const auto *bound = llvm::find_if(
        each.variables, [&](Variable *variable) { return host.boundVariables.contains(variable); });
    if (bound == each.variables.end())
      continue;
    if (!each.canMove)
      return makeError({module.name().str()}, "the code keeps the address of '" +
                                                  sourceName((*bound)->name()) +
                                                  "' in 32 bits, which no other module can use");
    each.moveToGlobalMemory();
  }
  return Error::success();
}

static void bindIn(Function &function, const HostProgram &host, HostConstants &constants) {
  function.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      auto bound = host.boundVariables.find(operand.symbol());
      if (bound == host.boundVariables.end())
        return;
      Builder builder(instruction);
      if (operand.is(Operand::Kind::Address))
        operand.setSymbol(constants.load(builder, {HostValue::Kind::Address, 0, bound->second}));
      else
        operand =
            constants.load(builder, {HostValue::Kind::Address, operand.offset(), bound->second});
    });
  });
}

void bindVariables(Module &module, HostProgram &host, HostConstants &constants,
                   AnalysisManager &analyses) {
  if (host.boundVariables.empty())
    return;
  for (Function *function : module.definedFunctions()) {
    bool usesAny = false;
    Module::forEachReference(*function, [&](Operand &operand) {
      usesAny |= host.boundVariables.contains(operand.symbol());
    });
    if (!usesAny)
      continue;
    normalize(*function, analyses);
    bindIn(*function, host, constants);
    analyses.invalidate(*function, Changed::Instructions);
  }
  for (Variable *variable : module.variables())
    Module::forEachReference(*variable, [&](Operand &operand) {
      if (auto bound = host.boundVariables.find(operand.symbol());
          bound != host.boundVariables.end())
        operand = Operand::integer(host.addressOf(bound->second, operand.offset()));
    });
  module.eraseSymbols([&](Symbol &symbol) {
    return host.boundVariables.contains(&symbol) && !symbol.isUsedByDebugInfo();
  });
}

} // namespace ptxopt
