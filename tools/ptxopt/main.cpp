#include "Options.h"

#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;

static Error emitCubin(const Module &module, const tool::Options &options,
                       DiagnosticEngine &diagnostics) {
  std::optional<Architecture> architecture =
      options.architectures.empty() ? module.architecture() : options.architectures.front();
  if (!architecture)
    return makeUsageError("the module's .target names no architecture; give one with -arch");
  auto assembled =
      assemble(module, {options.toolkit, *architecture, options.ptxasOptions}, diagnostics);
  if (!assembled)
    return assembled.takeError();
  printEscaped(llvm::errs(), assembled->log);
  return writeFile(options.output, assembled->cubin);
}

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
  if (options.emit == tool::Emit::Cubin)
    return emitCubin(module, options, diagnostics);
  return writeFile(options.output, [&](raw_ostream &os) { printModule(module, os); });
}

int main(int argc, char **argv) {
  DiagnosticEngine diagnostics = DiagnosticEngine::printing("ptxopt");
  auto options = tool::parseCommandLine(argc, argv);
  return diagnostics.report(options ? run(*options, diagnostics) : options.takeError());
}
