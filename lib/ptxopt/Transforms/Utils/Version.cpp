#include "ptxopt/Transforms/Utils/Version.h"

namespace ptxopt {

bool raiseVersion(Module &module, PtxVersion needed) {
  if (module.version >= needed)
    return true;
  if (module.architecture().value_or(Architecture{20}).number < 20 ||
      llvm::any_of(module.variables(), [](Variable *variable) { return variable->constantBank; }))
    return false;
  module.version = needed;
  return true;
}

} // namespace ptxopt
