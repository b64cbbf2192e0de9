// guard-calls: a bad indirect call, or a stack that overflows, stops the kernel with a message.

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Check/Guards/Guards.h"
#include "ptxopt/Transforms/Passes.h"

namespace ptxopt {
namespace {

class GuardCalls final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (optimizeAddsGuards(context))
      return Changed::Nothing;
    return guardCalls(module, context);
  }
};

} // namespace

bool optimizeAddsGuards(const PassContext &context) {
  return context.needs().directCalls && context.needs().checkedCalls &&
         !context.needs().hostAddresses;
}

Expected<Changed> guardCalls(Module &module, PassContext &context) {
  // Only the final link adds the host code that reads the notes.
  if (const HostProgram *host = context.world().host; host && host->isLinked)
    return context.run("guard-memory,guard-stack", module);
  // portable-calls makes the host's pointers valid, and itself stops at any other target.
  bool guardsPointers =
      context.get<CallGraph>(module).hasIndirectCalls() && !context.needs().hostAddresses;
  return context.run(guardsPointers ? "guard-pointers,number-functions,guard-stack" : "guard-stack",
                     module);
}

std::unique_ptr<Pass> createGuardCallsPass(PassOptions &) { return std::make_unique<GuardCalls>(); }

} // namespace ptxopt
