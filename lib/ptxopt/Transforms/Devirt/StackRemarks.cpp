#include "ptxopt/Transforms/Devirt/StackRemarks.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/PointerTrace.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

namespace ptxopt {

/// The first instruction that keeps the object out of registers, and the words for that.
static std::pair<const Instruction *, std::string>
findCause(Function &function, const PointerTrace &trace, PassContext &context) {
  if (!trace.loans.empty()) {
    const PointerTrace::Loan &loan = trace.loans.front();
    Function *callee = CallSite(*loan.call).directCallee();
    if (!callee)
      return {loan.call, "it is passed to a call that stays indirect"};
    // The first gets only a copy, and printf needs its arguments in memory.
    if (isRare(*callee) || !callee->isDefined())
      return {};
    return {loan.call, "it is passed to " + quotedName(*callee) + ", which is not inlined"};
  }
  const auto &values = context.get<Values>(function);
  for (const Instruction *access : trace.accesses)
    if (!llvm::isa_and_present<Variable>(locationOf(*access, values).base))
      return {access, "it is reached by a variable index or a choice of pointers; constant "
                      "indices, as in an unrolled loop, would lift that"};
  for (const BasicBlock &block : function)
    for (const Instruction &each : block)
      if (each.is(Opcode::St) && isPlainAccess(each) &&
          llvm::any_of(dataOf(each), [&](const Operand &value) {
            return trace.mayPoint.contains(value.symbol());
          }))
        return {&each, "its address is stored; passing it as an argument would lift that"};
  return {};
}

void explainStackObjects(Function &function, PassContext &context) {
  for (Variable *local : function.locals)
    if (local->space == StateSpace::Local && local->size())
      if (auto [place, cause] =
              findCause(function, tracePointer(function, *local, context.analyses()), context);
          place)
        context.remark(*place, "a stack object of " + Twine(*local->size()) +
                                   " bytes stays in memory: " + cause);
}

} // namespace ptxopt
