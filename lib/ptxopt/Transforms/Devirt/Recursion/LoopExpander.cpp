#include "ptxopt/Transforms/Devirt/Recursion/LoopExpander.h"

#include "ptxopt/Transforms/Devirt/Recursion/FixedArguments.h"
#include "ptxopt/Transforms/Devirt/Recursion/StackMachine.h"
#include "ptxopt/Transforms/Devirt/Recursion/TailCalls.h"
#include "ptxopt/Transforms/Devirt/Recursion/TreeLevels.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"

namespace ptxopt {

std::vector<CallSite> callsInto(ArrayRef<Function *> members, Function &caller) {
  std::vector<CallSite> calls = CallSite::collect(caller);
  llvm::erase_if(calls, [&](const CallSite &call) {
    return call.isIndirect() || !canForward(call) ||
           !llvm::is_contained(members, &call.directCallee()->resolveAlias());
  });
  return calls;
}

static Bodies copyBodies(const LoopParts &loop, Mailboxes &mailboxes, CallInliner &inliner,
                         PassContext &context) {
  Bodies bodies;
  for (Function *member : loop.members)
    bodies[member] = &mailboxes.copyBody(*member, inliner, context);
  return bodies;
}

bool LoopExpander::needsFrames(const LoopParts &loop, const PointerPassing::Ways &ways) const {
  if (llvm::any_of(loop.members, [&](Function *each) { return innerCycles_.contains(each); }))
    return true;
  Mailboxes mailboxes(loop.members, loop.passing, ways);
  CallInliner inliner(loop.members.front()->module());
  Bodies bodies = copyBodies(loop, mailboxes, inliner, context_);
  for (Function *body : llvm::make_second_range(bodies))
    mailboxes.takeSharedVariables(*body, context_.analyses());
  return ptxopt::needsFrames(bodies, mailboxes);
}

uint64_t LoopExpander::expand(const LoopParts &loop, Instruction &call,
                              const PointerPassing::Ways &ways, bool unrolls, Variable *outerTop) {
  Function &function = call.parent()->parent();
  Mailboxes mailboxes(loop.members, loop.passing, ways);
  Bodies bodies = copyBodies(loop, mailboxes, inliner_, context_);
  uint64_t innerFrame = 0;
  for (auto [member, body] : bodies) {
    for (const InnerCycle &inner : innerCyclesOf(*member))
      innerFrame = std::max(innerFrame, expandIn(*body, inner, mailboxes));
    mailboxes.takeSharedVariables(*body, context_.analyses());
  }

  Builder entry(call);
  mailboxes.clearAll(entry);
  // The stores in the call's own block are taken for its arguments.
  call.parent()->split(call.getIterator());
  Instruction &bare = mailboxes.rewrite(call, /*isFromOutside=*/true);
  separateFixedArguments(bare, bodies, mailboxes, context_);
  Instruction &deeper = unrolls && !mailboxes.stackTop()
                            ? unrollLevels(bare, bodies, mailboxes, levelRoom_, inliner_, context_)
                            : bare;
  // Unrolled levels bring the threads together by themselves.
  bool isInLockstep = loop.needsLockstep && &deeper == &bare;
  if (isInLockstep && explained_.insert(&loop).second)
    context_.remark(bare,
                    "the threads of a warp wait for one another after each call of this recursion");
  deferBooleanResults(deeper, bodies, mailboxes, context_);
  uint64_t frame =
      buildStackMachine(deeper, bodies, mailboxes, {outerTop, isInLockstep}, context_.analyses());
  mailboxes.declareIn(function);
  return std::max(frame, innerFrame);
}

uint64_t LoopExpander::expandIn(Function &body, const InnerCycle &cycle, Mailboxes &outer) {
  // All are found first, while the body's analyses hold.
  std::vector<std::pair<Instruction *, PointerPassing::Ways>> entries;
  for (const CallSite &call : callsInto(cycle.members, body))
    entries.emplace_back(&call.instruction(), cycle.loop->passing.waysFor(call));
  uint64_t frame = 0;
  for (const auto &[call, ways] : entries)
    frame = std::max(frame,
                     expand(*cycle.loop, *call, ways, /*unrolls=*/false, &outer.createStackTop()));
  context_.analyses().invalidate(body, Changed::Everything);
  runOn(simplify, body, context_);
  return frame;
}

} // namespace ptxopt
