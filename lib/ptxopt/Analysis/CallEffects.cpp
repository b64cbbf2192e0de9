#include "ptxopt/Analysis/CallEffects.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

static PointerUse captured() {
  PointerUse use;
  use.isCaptured = true;
  return use;
}

static std::vector<PointerTrace> traceAll(Function &function, AnalysisManager &analyses) {
  std::vector<PointerTrace> traces;
  for (Variable *parameter : function.signature.parameters)
    if (parameter->reg)
      traces.emplace_back().use = captured();
    else
      traces.push_back(tracePointer(function, *parameter, analyses));
  for (Variable *local : function.locals)
    if (local->space == StateSpace::Local)
      traces.push_back(tracePointer(function, *local, analyses));
  return traces;
}

CallEffects::CallEffects(Module &module, AnalysisManager &analyses, bool isClosedWorld) {
  const auto &graph = analyses.get<CallGraph>(module);
  for (const std::vector<Function *> &component : graph.components()) {
    // Start from no effect at all, and add to that until a recursion adds nothing more.
    std::vector<std::pair<Function *, Traces>> members;
    for (Function *function : component)
      if (function->isDefined() && !graph.callsTo(*function).empty() &&
          (isClosedWorld || function->linkage != Linkage::Weak)) {
        members.emplace_back(function, traceAll(*function, analyses));
        summaries_[function].parameters.resize(function->signature.parameters.size());
      }
    for (bool grew = true; std::exchange(grew, false);)
      for (const auto &[function, traces] : members) {
        Summary summary = summarize(*function, traces);
        grew |= graph.isRecursive(*function) && summary != summaries_[function];
        summaries_[function] = std::move(summary);
      }
  }
}

static bool printsForUser(BasicBlock &block) {
  return !block.parent().name().contains("__ptxopt_") &&
         llvm::any_of(block, [](const Instruction &each) {
           auto *callee =
               each.is(Opcode::Call) ? CallSite::calleeOf(each).plain<Function>() : nullptr;
           return callee && isSystemCall(*callee);
         });
}

CallEffects::Summary CallEffects::summarize(Function &function, const Traces &traces) const {
  Summary summary;
  llvm::DenseSet<const Symbol *> accounted;
  for (const PointerTrace &trace : traces) {
    if (summary.parameters.size() != function.signature.parameters.size())
      summary.parameters.push_back(total(trace));
    accounted.insert(trace.mustPoint.begin(), trace.mustPoint.end());
  }

  auto note = [&](const Symbol *pointer) {
    summary.hasOtherEffects |= !accounted.contains(pointer);
  };
  for (BasicBlock &block : function) {
    // No caller sees what is done on the way to a trap, but the user sees a message of their own.
    if (endsInTrap(block) && !printsForUser(block))
      continue;
    for (Instruction &instruction : block)
      if (!forEachWrite(instruction, note))
        summary.hasOtherEffects = true;
  }
  return summary;
}

PointerUse CallEffects::ofParameter(const Function &function, unsigned index) const {
  auto found = summaries_.find(&function);
  return found != summaries_.end() && index < found->second.parameters.size()
             ? found->second.parameters[index]
             : captured();
}

PointerUse CallEffects::ofArgument(const Instruction &call, unsigned index) const {
  auto *callee = CallSite::calleeOf(call).plain<Function>();
  return callee ? ofParameter(*callee, index) : captured();
}

PointerUse CallEffects::total(const PointerTrace &trace) const {
  PointerUse use = trace.use;
  for (const PointerTrace::Loan &loan : trace.loans)
    use.add(ofArgument(*loan.call, loan.argument), loan.offset);
  return use;
}

bool CallEffects::forEachWrite(Instruction &instruction,
                               function_ref<void(const Symbol *)> visit) const {
  if (isPlainAccess(instruction)) {
    if (instruction.is(Opcode::St) && instruction.mnemonic().space() != StateSpace::Param)
      visit(addressOf(instruction).symbol());
    return true;
  }
  if (!instruction.is(Opcode::Call))
    return !instruction.has(Effect::WritesMemory) && !instruction.has(Effect::Synchronizes) &&
           !instruction.has(Effect::Convergent);

  CallSite call(instruction);
  auto callee = summaries_.find(call.directCallee());
  if (callee == summaries_.end() || callee->second.hasOtherEffects)
    return false;
  for (auto [argument, use] : llvm::zip(call.arguments, callee->second.parameters))
    if (use.written.any()) {
      if (!argument.isKnown || argument.pieces.size() != 1)
        return false;
      visit(argument.pieces[0].value.symbol());
    }
  return true;
}

} // namespace ptxopt
