#include "ptxopt/Transforms/Utils/FunctionPass.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

namespace ptxopt {
namespace {

class FunctionPass final : public Pass {
public:
  FunctionPass(FunctionTransform transform, bool editedOnly)
      : transform_(std::move(transform)), editedOnly_(editedOnly) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    Changed changed = Changed::Nothing;
    for (Function *function : module.definedFunctions()) {
      if ((editedOnly_ && !function->isNormalized) || !context.mayChange(*function))
        continue;
      changed |= normalize(*function, context.analyses());
      changed |= runOn(transform_, *function, context);
    }
    return changed;
  }

private:
  FunctionTransform transform_;
  bool editedOnly_;
};

} // namespace

Changed runOn(const FunctionTransform &transform, Function &function, PassContext &context) {
  if (context.world().keepsFrameSmall(function))
    return Changed::Nothing;
  Changed changed = transform(function, context);
  context.analyses().invalidate(function, changed);
  return changed;
}

std::unique_ptr<Pass> makeFunctionPass(PassOptions &options, FunctionTransform transform) {
  return std::make_unique<FunctionPass>(std::move(transform), options.takeFlag("edited-only"));
}

} // namespace ptxopt
