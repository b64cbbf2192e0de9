#include "ptxopt/Driver/BuiltinPasses.h"

#include "ptxopt/Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

const PassRegistry &builtinPasses() {
  static const PassRegistry registry = [] {
    PassRegistry passes;
#define PTXOPT_PASS(name, factory, description) passes.add({name, description, factory});
#define PTXOPT_REPORT(name, factory, description) passes.add({name, description, factory, true});
#include "ptxopt/Transforms/Passes.def"
    return passes;
  }();
  return registry;
}

Expected<Pipeline> parsePipeline(ArrayRef<std::string> texts, const PassRegistry &registry) {
  if (texts.empty())
    return Pipeline();
  return Pipeline::parse(llvm::join(texts, ","), registry);
}

} // namespace ptxopt
