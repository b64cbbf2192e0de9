#include "Options.h"

#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;

static Error run(const tool::Options &options, DiagnosticEngine &diagnostics) {
  if (options.listPasses)
    return writeFile("-", [](raw_ostream &os) { builtinPasses().print(os); });

  auto input = readFile(options.inputs.front());
  if (!input)
    return input.takeError();
  auto result = rewritePtx(std::move(*input), options.rewrite, diagnostics);
  if (!result)
    return result.takeError();
  llvm::outs().flush();

  const Module &module = *result->module;
  // The process is about to end, so freeing the module would only cost time.
  llvm::BuryPointer(std::move(result->module));
  return writeFile(options.output, [&](raw_ostream &os) { printModule(module, os); });
}

int main(int argc, char **argv) {
  DiagnosticEngine diagnostics = DiagnosticEngine::printing("ptxopt");
  auto options = tool::parseCommandLine(argc, argv);
  return diagnostics.report(options ? run(*options, diagnostics) : options.takeError());
}
