#include "Options.h"
#include "ptxopt/Binary/BinaryFile.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/EmitFatbin.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutOfMemory.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;

static Error emitCode(const Module &module, const tool::Options &options,
                      DiagnosticEngine &diagnostics) {
  std::vector<Architecture> architectures = options.architectures;
  if (architectures.empty() && !module.architecture())
    return makeUsageError("the module's .target names no architecture; give one with -arch");
  if (architectures.empty())
    architectures.push_back(*module.architecture());
  AssembleOptions assembling{options.toolkit, architectures.front(), options.ptxasOptions};

  if (options.emit == tool::Emit::Fatbin) {
    auto fatbin = emitFatbin(module, architectures, assembling, options.jobs, diagnostics);
    return fatbin ? writeFile(options.output, *fatbin) : fatbin.takeError();
  }
  auto assembled = assemble(module, assembling, diagnostics);
  if (!assembled)
    return assembled.takeError();
  printEscaped(llvm::errs(), assembled->log);
  return writeFile(options.output, assembled->cubin);
}

static Error runOnBinary(const llvm::MemoryBuffer &input, const tool::Options &options,
                         DiagnosticEngine &diagnostics) {
  if (options.emit &&
      (options.emit != tool::Emit::Fatbin || !Fatbin::hasMagic(input.getBuffer())) &&
      (options.emit != tool::Emit::Cubin || !Cubin::hasMagic(input.getBuffer())))
    return makeUsageError("a binary input gives an output of the same kind, whatever --emit says; "
                          "ptxopt-objdump extracts PTX and cubins");
  if (options.dumpTree)
    return makeUsageError("--dump-ast is for PTX; ptxopt-objdump --extract-ptx=DIR extracts it");
  if (options.rewrite.world.isRelocatable)
    return makeUsageError("a binary input says by itself which modules are relocatable");
  const Pipeline &pipeline = options.rewrite.pipeline;
  bool writes = options.hasOutputOption || pipeline.empty() || pipeline.mayChangeModule();
  if (writes && !options.hasOutputOption && llvm::outs().is_displayed())
    return makeUsageError("the output is binary; name a file for it with -o");

  BinaryRewriteOptions rewriting{.rewrite = options.rewrite,
                                 .toolkit = options.toolkit,
                                 .ptxasOptions = options.ptxasOptions,
                                 .architectures = options.architectures,
                                 .stale = options.stale.value_or(StalePolicy::Error),
                                 .jobs = options.jobs};
  for (const std::string &pattern : options.functions)
    if (Error error = rewriting.functions.add(pattern))
      return makeUsageError(toString(std::move(error)));
  Expected<std::string> bytes = rewriteBinary(input, rewriting, diagnostics);
  if (!bytes || !writes)
    return bytes.takeError();
  return writeFile(options.output, *bytes, /*modeFrom=*/options.inputs.front());
}

static Error run(const tool::Options &options, DiagnosticEngine &diagnostics) {
  if (options.listPasses)
    return writeFile("-", [&](raw_ostream &os) { options.registry->print(os); });

  std::vector<LinkInput> modules;
  for (const std::string &path : options.inputs) {
    auto input = readFile(path);
    if (!input)
      return input.takeError();
    if (BinaryFile::hasMagic((*input)->getBuffer()))
      return options.inputs.size() == 1
                 ? runOnBinary(**input, options, diagnostics)
                 : makeError({path}, "only PTX can be linked, and this is a binary file; "
                                     "ptxopt-objdump --extract-ptx gets the PTX out of it");
    if (options.stale || !options.functions.empty())
      return makeUsageError("--stale and --function are for binary input, and this is PTX");
    if (Error error = readPtx(std::move(*input)).moveInto(modules.emplace_back().module))
      return error;
  }
  auto linked = linkModules(std::move(modules), diagnostics);
  if (!linked)
    return linked.takeError();

  uint64_t outputPosition = llvm::outs().tell();
  Expected<RewrittenPtx> rewritten = rewriteModule(
      std::move(linked->module), options.inputs.size() > 1, options.rewrite, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  const Module &module = *rewritten->module;
  // The process is about to end, so freeing the module would only cost time.
  llvm::BuryPointer(std::move(rewritten->module));
  bool hasReported = llvm::outs().tell() != outputPosition;
  llvm::outs().flush();

  if (options.emit && options.emit != tool::Emit::Ptx)
    return emitCode(module, options, diagnostics);
  if (options.dumpTree)
    return writeFile(options.output, [&](raw_ostream &os) { printTree(module, os); });
  // A report has standard output to itself, so that it can go down a pipe.
  if (hasReported && options.output == "-" && !options.rewrite.pipeline.mayChangeModule())
    return Error::success();
  return writeFile(options.output, [&](raw_ostream &os) { printModule(module, os); });
}

int main(int argc, char **argv) {
  exitWhenOutOfMemory("ptxopt", cleanUpForGood);
  DiagnosticEngine diagnostics = DiagnosticEngine::printing("ptxopt");
  auto options = tool::parseCommandLine(argc, argv);
  return diagnostics.report(options ? run(*options, diagnostics) : options.takeError());
}
