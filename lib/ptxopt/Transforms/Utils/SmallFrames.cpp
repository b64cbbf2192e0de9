#include "ptxopt/Transforms/Utils/SmallFrames.h"

#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

void markStopsUniform(Function &function) {
  // Threads would wait for each other at a call that several stops share.
  llvm::DenseSet<BasicBlock *> shared;
  for (BasicBlock &block : function)
    if (BasicBlock *next = block.fallthrough();
        !block.terminator() && next && next->terminator() && leadsToTrap(next)) {
      copyStatements(*next, block);
      shared.insert(next);
    }
  for (BasicBlock &block : function)
    for (BasicBlock *successor : block.successors())
      shared.erase(successor);
  for (BasicBlock *unused : shared)
    function.eraseBlock(*unused);

  for (BasicBlock &block : function)
    if (Instruction *branch = block.terminator();
        branch && branch->is(Opcode::Bra) && llvm::any_of(block.successors(), leadsToTrap))
      branch->setMnemonic(Mnemonic::get("bra.uni"));
}

static bool haveSameShapes(ArrayRef<CallValue> values, ArrayRef<Variable *> declared) {
  return std::ranges::equal(values, declared, [](const CallValue &value, const Variable *variable) {
    return value.shape && value.shape->size() == variable->size() &&
           value.shape->effectiveAlignment() == variable->effectiveAlignment();
  });
}

void retargetCall(Instruction &instruction, Register &target, ArrayRef<Function *> functions) {
  Builder builder(instruction);
  CallSite call(instruction);
  call.callee = &target;
  // With a list in place of a prototype, nvlink counts no other unit's functions towards the
  // kernel.
  if (!functions.empty() && llvm::all_of(functions, [&](const Function *function) {
        return haveSameShapes(call.arguments, function->signature.parameters) &&
               haveSameShapes(call.results, function->signature.results);
      })) {
    auto &list = builder.module().create<TargetList>();
    list.targets = builder.module().copy<Operand>(SmallVector<Operand>(functions));
    call.targets = &list;
  }
  builder.insert(call.createFolded(builder.module()));
  instruction.erase();
}

} // namespace ptxopt
