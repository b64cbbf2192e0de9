#include "ptxopt/IR/Intrinsics.h"

namespace ptxopt {

static constexpr llvm::StringLiteral optixPrefix = "_optix_";

Function *declareImplicitly(Module &module, StringRef name) {
  if (!name.starts_with(optixPrefix))
    return nullptr;
  if (Symbol *known = module.lookUp(name))
    return dyn_cast<Function>(known);
  Function &function = module.addFunction(name);
  function.linkage = Linkage::Extern;
  function.signature.hasEllipsis = true;
  return &function;
}

bool isImplicitlyDeclared(const Function &function) {
  return function.signature.hasEllipsis && !function.isDefined() &&
         function.name().starts_with(optixPrefix);
}

} // namespace ptxopt
