#include "ptxopt/Wrapper/Ptxas/Ptxas.h"

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/Version.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Wrapper/Command/PtxasCommand.h"
#include "ptxopt/Wrapper/Steps/Compile/AssembleStep.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

/// Tools that cache kernels key them on what `ptxas --version` prints.
static Error printVersion(const Command &ptxas, const PassFlags &flags) {
  if (Error error = runTool(ptxas))
    return error;
  llvm::outs() << "ptxopt " << version() << ": " << llvm::join(flags.words(), " ") << "\n";
  return Error::success();
}

Error runPtxasWrapper(ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics) {
  PtxasCommand command(arguments);
  command.passFlags.addFromEnvironment();
  Command ptxas;
  if (Error error = Toolkit().find("ptxas").moveInto(ptxas.program))
    return error;
  if (command.passFlags.empty())
    return becomeTool({ptxas.program, arguments.vec()});

  Expected<RewriteOptions> options = command.passFlags.read();
  if (!options)
    return options.takeError();
  options->world.isClosed |= isWholeProgram(command.options);
  options->prepareFor({Toolkit(),
                       Architecture::parse(command.architecture).value_or(Architecture()),
                       command.options});
  ptxas.arguments = command.options;
  if (!command.architecture.empty())
    ptxas.arguments.insert(ptxas.arguments.end(), {"-arch", command.architecture});
  if (!command.output.empty())
    ptxas.arguments.insert(ptxas.arguments.end(), {"-o", command.output});
  if (llvm::is_contained(command.options, "--version") || llvm::is_contained(command.options, "-V"))
    return printVersion(ptxas, command.passFlags);
  if (command.inputs.empty() && command.texts.empty())
    return becomeTool(ptxas);
  if (command.inputs.size() + command.texts.size() > 1)
    return makeUsageError("passes run on one input at a time");

  auto text = command.texts.empty()
                  ? readFile(command.inputs.front())
                  : llvm::MemoryBuffer::getMemBuffer(command.texts.front(), "<string>");
  if (!text)
    return text.takeError();
  auto rewritten = rewritePtx(std::move(*text), *options, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  if (!rewritten->changed && command.texts.empty() && command.inputs.front() != "-" &&
      llvm::sys::fs::is_regular_file(command.inputs.front())) {
    ptxas.arguments.push_back(command.inputs.front());
    return assembleRewritten(ptxas, diagnostics);
  }
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();
  const Module &module = *rewritten->module;
  if (Error error =
          directory
              ->write("rewritten.ptx", rewritten->changed ? printModule(module) : module.source())
              .moveInto(ptxas.arguments.emplace_back()))
    return error;
  return assembleRewritten(ptxas, diagnostics);
}

} // namespace ptxopt
