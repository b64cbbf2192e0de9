#include "ptxopt/Driver/Rewrite.h"

#include "ptxopt/Driver/Assemble/Measure.h"
#include "ptxopt/Driver/Limits/Budget.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Verifier.h"
#include "ptxopt/Parse/Parser.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

void RewriteOptions::prepareFor(AssembleOptions assembling, ArrayRef<Architecture> architectures) {
  world.isRelocatable = isRelocatable(assembling.ptxasOptions);
  budget.measurers.clear();
  for (Architecture architecture : architectures) {
    assembling.architecture = architecture;
    budget.measurers.push_back(measureWith(assembling));
  }
  if (architectures.empty())
    budget.measurers.push_back(measureWith(assembling));
  measurer = budget.measurers.front();
}

Expected<std::unique_ptr<Module>> readPtx(std::unique_ptr<llvm::MemoryBuffer> ptx) {
  auto module = parseModule(std::move(ptx));
  if (module)
    if (Error error = verify(**module))
      return error;
  return module;
}

Expected<RewrittenPtx> rewritePtx(std::unique_ptr<llvm::MemoryBuffer> ptx,
                                  const RewriteOptions &options, DiagnosticEngine &diagnostics) {
  auto module = readPtx(std::move(ptx));
  if (!module)
    return module.takeError();
  return rewriteModule(std::move(*module), /*isLinked=*/false, options, diagnostics);
}

Expected<RewrittenPtx> rewriteModule(std::unique_ptr<Module> module, bool isLinked,
                                     const RewriteOptions &options, DiagnosticEngine &diagnostics) {
  std::unique_ptr<Module> original;
  if (options.pipeline.mayChangeModule() && isLinked)
    original = cloneModule(*module);
  // A module that is as it was parsed needs no copy until one is asked for, since it has its text.
  std::string name = module->name().str(), text;
  if (options.pipeline.mayChangeModule() && !isLinked)
    text = module->source();
  auto again = [&]() -> Expected<std::unique_ptr<Module>> {
    if (original)
      return cloneModule(*original);
    return readPtx(llvm::MemoryBuffer::getMemBufferCopy(text, name));
  };
  return rewriteWithinBudget(std::move(module), again, again, options, diagnostics);
}

} // namespace ptxopt
