#include "ptxopt/Transforms/Portable/ObjectReads.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

ObjectReads::ObjectReads(Module &module, PassContext &context) : module_(module) {
  const HostProgram &host = *context.world().host;
  bool hostBuildsObjects = llvm::any_of(host.vtables, [&](const HostVtable &vtable) {
    return vtable.isUsed && !vtable.isAbstract && host.mayBeReadOnDevice(vtable);
  });
  // guard-calls notes every access.
  if (!hostBuildsObjects || context.needs().checkedCalls)
    return;
  for (Function *function : module.definedFunctions())
    if (function->isKernel && function->isNormalized && !context.world().keepsFrameSmall(*function))
      findIn(*function, context.analyses());
}

void ObjectReads::findIn(Function &kernel, AnalysisManager &analyses) {
  const auto &defUse = analyses.get<DefUse>(kernel);
  auto add = [&](Instruction &load) {
    if (load.is(Opcode::Ld) && !analyses.get<Loops>(kernel).innermost(*load.parent()))
      reads_.insert(&load);
  };
  llvm::SetVector<Instruction *> slotLoads;
  findSlotLoads(kernel, analyses, {}, slotLoads);
  for (Instruction *slotLoad : slotLoads)
    for (Instruction *load : findOriginsOfAddress(*slotLoad, defUse))
      add(*load);
  for (const Dispatch &dispatch :
       findDispatches(analyses.get<ControlFlow>(kernel), analyses.get<Values>(kernel)))
    forEachSource(dispatch.key(), defUse, {Opcode::Mov, Opcode::Selp, Opcode::Cvt},
                  [&](Instruction &source) {
                    if (!slotLoads.contains(&source))
                      add(source);
                  });
}

void ObjectReads::addNotes() const {
  std::vector<Instruction *> inOrder;
  for (Function *function : module_.definedFunctions())
    function->forEachInstruction([&](Instruction &instruction) {
      if (reads_.contains(&instruction) && pointerOfAccess(instruction))
        inOrder.push_back(&instruction);
    });
  AccessNotes notes(module_);
  for (Instruction *load : inOrder)
    notes.add(*load, describeCall(*load));
  notes.finish();
}

} // namespace ptxopt
