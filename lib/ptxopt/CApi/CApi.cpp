#include "ptxopt/CApi/ptxopt.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Driver/Rewrite.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <cstring>

using namespace ptxopt;

namespace {

PtxoptSeverity severityOf(const Diagnostic &diagnostic) {
  switch (diagnostic.severity) {
  case Severity::Note:
    return PTXOPT_SEVERITY_NOTE;
  case Severity::Remark:
    return PTXOPT_SEVERITY_REMARK;
  case Severity::Warning:
    return PTXOPT_SEVERITY_WARNING;
  case Severity::Error:
    return PTXOPT_SEVERITY_ERROR;
  }
  llvm_unreachable("unknown severity");
}

/// A result, with what it points to.
class Result : public PtxoptResult {
public:
  std::string outputText, reportText, logText;

  void add(const Diagnostic &diagnostic) {
    llvm::raw_string_ostream os(logText);
    diagnostic.print(os, "ptxopt");
    expose(originals_.emplace_back(diagnostic));
  }

  void finish(int finalStatus) {
    *static_cast<PtxoptResult *>(this) = {finalStatus,        outputText.c_str(), outputText.size(),
                                          reportText.c_str(), logText.c_str(),    pointers_.data(),
                                          pointers_.size()};
  }

private:
  void expose(const Diagnostic &diagnostic) {
    const Location &place = diagnostic.location;
    views_.push_back({severityOf(diagnostic), place.file.c_str(), place.line, place.column,
                      diagnostic.message.c_str(), diagnostic.name.c_str()});
    pointers_.push_back(&views_.back());
    for (const Diagnostic &note : diagnostic.notes)
      expose(note);
  }

  std::deque<Diagnostic> originals_;
  std::deque<PtxoptDiagnostic> views_;
  std::vector<const PtxoptDiagnostic *> pointers_;
};

/// The caller's options, which may come from an older or a newer header.
Expected<PtxoptOptions> readOptions(const PtxoptOptions *given) {
  PtxoptOptions options = {};
  if (!given)
    return options;
  constexpr size_t firstSize = offsetof(PtxoptOptions, cudaPath) + sizeof(char *);
  if (given->size < firstSize)
    return makeUsageError("the options' size must be sizeof(PtxoptOptions)");
  std::memcpy(&options, given, std::min(given->size, sizeof options));
  StringRef newer =
      StringRef(reinterpret_cast<const char *>(given), given->size).substr(sizeof options);
  if (!newer.ltrim('\0').empty() || options.emit > PTXOPT_EMIT_CUBIN ||
      (options.flags & ~(PTXOPT_CLOSED_WORLD | PTXOPT_RELOCATABLE | PTXOPT_REMARKS)))
    return makeUsageError("the options ask for something that ptxopt " PTXOPT_VERSION " lacks");
  return options;
}

Expected<AssembleOptions> readAssembleOptions(const PtxoptOptions &options) {
  AssembleOptions assembling{Toolkit(StringRef(options.cudaPath).str())};
  if (StringRef name = options.architecture; !name.empty())
    if (Error error = parseArchitecture(name).moveInto(assembling.architecture))
      return error;
  for (const char *const *word = options.ptxasOptions; word && *word; ++word)
    assembling.ptxasOptions.emplace_back(*word);
  if (Error error = checkPtxasOptions(assembling.ptxasOptions))
    return error;
  if ((options.flags & PTXOPT_RELOCATABLE) && !isRelocatable(assembling.ptxasOptions))
    assembling.ptxasOptions.emplace_back("-c");
  return assembling;
}

Error run(const char *ptx, size_t size, const PtxoptOptions *given, Result &result,
          DiagnosticEngine &diagnostics) {
  if (!ptx)
    return makeUsageError("the PTX is a null pointer");
  Expected<PtxoptOptions> options = readOptions(given);
  if (!options)
    return options.takeError();
  Expected<AssembleOptions> assembling = readAssembleOptions(*options);
  if (!assembling)
    return assembling.takeError();

  llvm::raw_string_ostream report(result.reportText);
  RewriteOptions rewriting;
  rewriting.world.isClosed = options->flags & PTXOPT_CLOSED_WORLD;
  rewriting.prepareFor(*assembling);
  rewriting.output = &report;
  if (options->flags & PTXOPT_REMARKS)
    rewriting.remarks = {"all"};
  if (StringRef passes = options->passes; !passes.empty())
    if (Error error = Pipeline::parse(passes, builtinPasses()).moveInto(rewriting.pipeline))
      return error;

  auto text =
      llvm::MemoryBuffer::getMemBufferCopy({ptx, size}, options->name ? options->name : "<ptx>");
  if (!text)
    return makeError("out of memory");
  Expected<RewrittenPtx> rewritten = rewritePtx(std::move(text), rewriting, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  const Module &module = *rewritten->module;
  if (options->emit == PTXOPT_EMIT_PTX) {
    result.outputText = printModule(module);
    return Error::success();
  }

  if (StringRef(options->architecture).empty()) {
    if (!module.architecture())
      return makeUsageError("the module's .target names no architecture; give one in the options");
    assembling->architecture = *module.architecture();
  }
  Expected<Assembled> assembled = assemble(module, *assembling, diagnostics);
  if (!assembled)
    return assembled.takeError();
  result.logText += assembled->log;
  result.outputText = std::move(assembled->cubin);
  return Error::success();
}

} // namespace

PtxoptResult *ptxoptRewrite(const char *ptx, size_t size, const PtxoptOptions *options) try {
  leaveSignalsToHost();
  auto result = std::make_unique<Result>();
  DiagnosticEngine diagnostics([&](const Diagnostic &diagnostic) { result->add(diagnostic); });
  result->finish(diagnostics.report(run(ptx, size, options, *result, diagnostics)));
  return result.release();
} catch (const std::bad_alloc &) {
  return nullptr;
}

void ptxoptFreeResult(PtxoptResult *result) { delete static_cast<Result *>(result); }

const char *ptxoptVersion() { return PTXOPT_VERSION; }
