#include "ptxopt/Transforms/Utils/Promotion.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

bool makesIndirectCall(const Function &function) {
  return llvm::any_of(function,
                      [](const BasicBlock &block) { return llvm::any_of(block, isIndirectCall); });
}

std::vector<const CallSite *> prepareIndirectCalls(Module &module, AnalysisManager &analyses) {
  std::vector<Function *> callers = module.definedFunctions();
  llvm::erase_if(callers, [](const Function *function) { return !makesIndirectCall(*function); });
  for (Function *caller : callers)
    normalize(*caller, analyses);

  std::vector<const CallSite *> calls;
  for (Function *caller : callers)
    for (const CallSite &call : analyses.get<CallGraph>(module).callsIn(*caller))
      if (call.isIndirect())
        calls.push_back(&call);
  return calls;
}

bool canPromote(const CallSite &call) {
  return CallSite(call.instruction()).isKnown() && !call.instruction().guard() &&
         call.signature() && !call.signature()->hasEllipsis && call.callee.plain<Register>();
}

/// Gives the values the callee's own declarations, whose alignment ptxas insists on.
static void adoptShapes(MutableArrayRef<CallValue> values, ArrayRef<Variable *> declared) {
  for (auto [value, variable] : llvm::zip(values, declared))
    if (value.shape && variable->space == StateSpace::Param && variable->size())
      value.shape = variable;
}

Instruction &createDirectCall(CallSite call, Function &callee) {
  call.callee = &callee;
  call.targets = nullptr;
  if (call.arguments.size() > callee.signature.parameters.size())
    call.arguments.truncate(callee.signature.parameters.size());
  adoptShapes(call.arguments, callee.signature.parameters);
  adoptShapes(call.results, callee.signature.results);
  return call.createFolded(callee.module());
}

Promotion planPromotion(const CallSite &call, CalleeSet set, AnalysisManager &analyses) {
  Promotion promotion;
  promotion.call = &call.instruction();
  promotion.functions = std::move(set.functions);
  if (set.vtableCases.empty())
    return promotion;
  const auto &values = analyses.get<Values>(promotion.call->parent()->parent());
  Instruction &load = *set.virtualCall->slotLoad;
  promotion.virtualCall = set.virtualCall;
  promotion.vtableCases = std::move(set.vtableCases);
  promotion.canDelaySlotLoad =
      !mayClobberBetween(load, *promotion.call, locationOf(load, values), values);
  return promotion;
}

void Promotion::dispatchRest(Function &shared) {
  dispatcher = &shared;
  extras = {vtableCases.empty() ? CallSite::calleeOf(*call) : virtualCall->vtablePointer};
}

void Promotion::keepOnly(function_ref<bool(Function &)> isKept) {
  llvm::erase_if(functions,
                 [&](Function *target) { return !vtableCases.empty() || !isKept(*target); });
  llvm::erase_if(vtableCases, [&](const auto &known) { return !isKept(*known.function); });
}

Function &addDispatcher(const Promotion &promotion) {
  Forwarder dispatcher =
      addForwarder(dispatcherPrefix, CallSite(*promotion.call), /*extraCount=*/1);
  Promotion inner = promotion;
  inner.call = &dispatcher.call;
  if (inner.vtableCases.empty()) {
    promote(inner);
    return dispatcher.function;
  }
  // This load is only the model for the one that follows the tests of the vtables.
  Builder builder(dispatcher.call);
  Register *key = dispatcher.extras.front();
  int64_t slot = inner.virtualCall->slotOffset;
  builder.load(StateSpace::Generic, builder.module().pointerType(), Operand::address(key, slot));
  Instruction &load = *std::prev(dispatcher.call.getIterator());
  inner.virtualCall = {&load, key, slot};
  promote(inner);
  load.erase();
  return dispatcher.function;
}

SmallVector<Instruction *> promote(const Promotion &promotion) {
  Instruction &instruction = *promotion.call;
  CallSite call(instruction);
  BasicBlock &head = *instruction.parent();
  Function &function = head.parent();
  BasicBlock &unknown = head.split(instruction.getIterator());
  BasicBlock &join = unknown.split(std::next(instruction.getIterator()));

  BasicBlock *last = &unknown;
  SmallVector<Instruction *> calls;
  auto createCase = [&](Function &callee) -> BasicBlock & {
    last = &function.createBlock(last);
    last->append(*calls.emplace_back(&createDirectCall(call, callee)));
    last->setFallthrough(&join);
    return *last;
  };

  // The two kinds of test do not share their cases: ptxas would need a second
  // convergence barrier to bring the threads together there.
  llvm::MapVector<Function *, SmallVector<SymbolicValue, 1>> addressPoints;
  for (const CalleeSet::VtableCase &known : promotion.vtableCases)
    addressPoints[known.function].push_back(known.addressPoint);
  BasicBlock *test = &head;
  Operand pointer = call.callee;
  for (auto &[callee, points] : addressPoints) {
    BasicBlock &block = createCase(*callee);
    for (const SymbolicValue &point : points)
      test = &appendAddressTest(*test, promotion.virtualCall->vtablePointer, point, block,
                                &instruction);
  }
  bool needsPointer = !promotion.functions.empty() || promotion.keepsIndirectCall;
  if (!promotion.vtableCases.empty() && promotion.canDelaySlotLoad && needsPointer) {
    Instruction &load = function.module().clone(*promotion.virtualCall->slotLoad);
    pointer = load.operand(0) = function.createRegister(bitsType(function.module().pointerWidth()));
    test->append(load);
    CallSite::calleeOf(instruction) = pointer;
  }
  for (Function *callee : promotion.functions)
    test = &appendAddressTest(*test, pointer, {callee}, createCase(*callee), &instruction);
  test->setFallthrough(&unknown);

  if (promotion.dispatcher) {
    Module &module = function.module();
    for (const Operand &extra : promotion.extras)
      call.arguments.push_back(CallValue::scalar(module, module.pointerType(), extra));
    Builder(instruction).insert(createDirectCall(call, *promotion.dispatcher));
    instruction.erase();
  } else if (!promotion.keepsIndirectCall) {
    Builder(instruction).create(Mnemonic::get(Opcode::Trap), {});
    instruction.erase();
    unknown.setFallthrough(nullptr);
  }
  return calls;
}

} // namespace ptxopt
