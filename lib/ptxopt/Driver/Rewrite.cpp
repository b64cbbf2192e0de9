#include "ptxopt/Driver/Rewrite.h"

#include "ptxopt/Driver/Measure.h"
#include "ptxopt/IR/Verifier.h"
#include "ptxopt/Parse/Parser.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

void RewriteOptions::prepareFor(const AssembleOptions &assembling) {
  world.isRelocatable = isRelocatable(assembling.ptxasOptions);
  measurer = measureWith(assembling);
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
  auto changed = runPipeline(options.pipeline, **module, options, diagnostics);
  if (!changed)
    return changed.takeError();
  return RewrittenPtx{std::move(*module), *changed};
}

} // namespace ptxopt
