#include "ptxopt/Transforms/Devirt/OwnClasses.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"

namespace ptxopt {

bool knowsAllClasses(const World &world) {
  // A class that differs between the sides is also called through tables that no object points to.
  return ownsAllVtables(world) && !(world.host && !world.host->classesThatDiffer.empty());
}

bool mayReplaceObject(const Instruction &instruction, const MemoryLocation &vtablePointer,
                      const Values &values) {
  auto *variable = isPlainAccess(instruction)
                       ? dyn_cast_if_present<Variable>(locationOf(instruction, values).base)
                       : nullptr;
  bool isInFrame = variable && variable->space == StateSpace::Local && variable->isLocal;
  return !isInFrame && mayChangeClass(instruction, vtablePointer, values);
}

/// Whether nothing on the way to the load can have made another object in the place of `this`, as
/// a destructor does for each base. That also rules out a result that is returned through memory,
/// whose address comes before `this`.
static bool hasClassOfEntry(Instruction &load, PassContext &context) {
  Function &function = load.parent()->parent();
  const auto &values = context.get<Values>(function);
  const auto &flow = context.get<ControlFlow>(function);
  MemoryLocation place = locationOf(load, values);
  auto mayReplace = [&](const Instruction &each) { return mayReplaceObject(each, place, values); };
  llvm::SetVector<BasicBlock *> earlier;
  earlier.insert(flow.predecessors(*load.parent()).begin(),
                 flow.predecessors(*load.parent()).end());
  for (size_t index = 0; index != earlier.size(); ++index) {
    if (llvm::any_of(*earlier[index], mayReplace))
      return false;
    ArrayRef<BasicBlock *> predecessors = flow.predecessors(*earlier[index]);
    earlier.insert(predecessors.begin(), predecessors.end());
  }
  return std::none_of(load.parent()->begin(), load.getIterator(), mayReplace);
}

bool keepOwnClasses(CalleeSet &set, Function &caller, PassContext &context) {
  if (!set.casesOfCaller || set.casesOfCaller == set.vtableCases.size() ||
      !knowsAllClasses(context.world()))
    return false;
  const auto &graph = context.get<CallGraph>(caller.module());
  if (!graph.isOnlyVirtual(caller) || !graph.callsTo(caller).empty())
    return false;
  if (!hasClassOfEntry(*context.get<Values>(caller).origin(set.virtualCall->vtablePointer),
                       context))
    return false;

  set.vtableCases.resize(set.casesOfCaller);
  set.withoutVtableCase = set.ofCallerWithoutCase;
  llvm::erase_if(set.functions, [&](Function *target) {
    return !llvm::is_contained(set.withoutVtableCase, target) &&
           llvm::none_of(set.vtableCases, [&](const auto &own) { return own.function == target; });
  });
  return true;
}

} // namespace ptxopt
