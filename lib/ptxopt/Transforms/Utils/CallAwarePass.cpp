#include "ptxopt/Transforms/Utils/CallAwarePass.h"

#include "ptxopt/Transforms/Utils/FunctionPass.h"

namespace ptxopt {

std::unique_ptr<Pass> makeCallAwarePass(PassOptions &options, CallAwareTransform transform) {
  auto calls = std::make_shared<std::optional<ModuleCalls>>();
  return makeFunctionPass(options, [=](Function &function, PassContext &context) {
    Module &module = function.module();
    if (!*calls)
      calls->emplace(CallGraph(module, context.analyses()),
                     CallEffects(module, context.analyses(), context.world().isClosed));
    return transform(function, context, **calls);
  });
}

} // namespace ptxopt
