#include "ptxopt/Transforms/Utils/Promotion.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

/// Gives the values the callee's own declarations, whose alignment ptxas insists on.
static void adoptShapes(MutableArrayRef<CallValue> values, ArrayRef<Variable *> declared) {
  for (auto [value, variable] : llvm::zip(values, declared))
    if (value.shape && variable->space == StateSpace::Param && variable->size())
      value.shape = variable;
}

static void appendDirectCall(BasicBlock &block, CallSite call, Function &callee) {
  call.callee = &callee;
  call.targets = nullptr;
  adoptShapes(call.arguments, callee.signature.parameters);
  adoptShapes(call.results, callee.signature.results);
  block.append(call.createFolded(block.parent().module()));
}

void promote(const Promotion &promotion) {
  Instruction &instruction = *promotion.call;
  CallSite call(instruction);
  BasicBlock &head = *instruction.parent();
  Function &function = head.parent();
  BasicBlock &unknown = head.split(instruction.getIterator());
  BasicBlock &join = unknown.split(std::next(instruction.getIterator()));

  llvm::SmallDenseMap<Function *, BasicBlock *> direct;
  for (Function *callee : llvm::reverse(promotion.functions)) {
    BasicBlock &block = *(direct[callee] = &function.createBlock(&unknown));
    appendDirectCall(block, call, *callee);
    block.setFallthrough(&join);
  }

  BasicBlock *test = &head;
  Operand pointer = call.callee;
  for (const CalleeSet::VtableCase &known : promotion.vtableCases)
    test = &appendAddressTest(*test, promotion.virtualCall->vtablePointer, known.addressPoint,
                              *direct[known.function], &instruction);
  if (!promotion.vtableCases.empty() && promotion.canDelaySlotLoad) {
    Instruction &load = function.module().clone(*promotion.virtualCall->slotLoad);
    pointer = load.operand(0) = function.createRegister(bitsType(function.module().pointerWidth()));
    test->append(load);
    CallSite::calleeOf(instruction) = pointer;
  }
  for (Function *callee : promotion.functions)
    test = &appendAddressTest(*test, pointer, {callee}, *direct[callee], &instruction);
  test->setFallthrough(&unknown);

  if (!promotion.keepsIndirectCall) {
    Builder(instruction).create(Mnemonic::get(Opcode::Trap), {});
    instruction.erase();
    unknown.setFallthrough(nullptr);
  }
}

} // namespace ptxopt
