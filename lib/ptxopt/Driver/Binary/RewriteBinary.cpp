#include "ptxopt/Driver/Binary/RewriteBinary.h"

#include "ptxopt/Driver/Binary/ModuleRewriter.h"

namespace ptxopt {
namespace {

class BinaryRewriter {
public:
  BinaryRewriter(const BinaryFile &file, StringRef name, const BinaryRewriteOptions &options,
                 DiagnosticEngine &diagnostics)
      : file_(file), name_(name), options_(options), diagnostics_(diagnostics) {
    modules_.reserve(file.modules().size());
    for (const GpuModule &module : file.modules())
      modules_.emplace_back(module, name, options);
  }

  /// Everything that can be refused is refused before ptxas starts.
  Expected<std::string> run() {
    if (Error error = rewritePtx())
      return error;
    invalidateLinks();
    if (Error error = handleStaleEntries())
      return error;
    if (Error error = assembleCubins())
      return error;
    if (Error error = linkCubins())
      return error;

    std::map<size_t, std::string> fatbins;
    for (const ModuleRewriter &module : modules_)
      if (module.changed())
        fatbins[module.module().number] = module.fatbin();
    Expected<std::string> bytes = file_.replace(fatbins);
    if (!bytes)
      return makeError({name_}, toString(bytes.takeError()));
    return bytes;
  }

private:
  struct CubinJob {
    ModuleRewriter *module;
    size_t entry;

    uint64_t work() const { return module->workFor(entry); }
  };

  Error rewritePtx() {
    auto job = [&](size_t index, DiagnosticEngine &diagnostics) {
      return modules_[index].rewritePtx(diagnostics);
    };
    if (Error error = runJobs("rewriting", modules_.size(), job, options_.jobs, diagnostics_))
      return error;
    for (ModuleRewriter &module : modules_)
      module.flushPassOutput();
    bool filters = !options_.architectures.empty() || !options_.functions.empty();
    if (filters && llvm::none_of(modules_, [](const ModuleRewriter &module) {
          return module.isSelected() && !module.isDeviceLink();
        }))
      return makeError({name_}, "no GPU code in the file matches " + describeFilters());
    return Error::success();
  }

  std::string describeFilters() const {
    std::string text;
    for (Architecture architecture : options_.architectures)
      text += " -arch=" + architecture.name();
    if (!options_.functions.empty())
      text += " --function";
    return text.substr(1);
  }

  void invalidateLinks() {
    if (!options_.rewrite.pipeline.mayChangeModule() ||
        llvm::none_of(modules_, [](const ModuleRewriter &module) {
          return module.module().isLinkedUnit && (module.changed() || module.hasStaleEntries());
        }))
      return;
    // With several links, the file does not say which units went into which.
    bool canRelink = llvm::count_if(modules_, std::mem_fn(&ModuleRewriter::isDeviceLink)) == 1;
    for (ModuleRewriter &module : modules_)
      if (module.isDeviceLink())
        module.invalidateLink(canRelink);
  }

  Error handleStaleEntries() {
    Error errors = Error::success();
    for (ModuleRewriter &module : modules_)
      errors = llvm::joinErrors(std::move(errors), module.handleStaleEntries(diagnostics_));
    if (!errors || options_.stale != StalePolicy::Error)
      return errors;
    std::string advice = "--stale=keep keeps such code as it is, and --stale=drop drops it";
    if (options_.rewrite.pipeline.needs().realAddresses)
      advice += "; --stale=retype keeps it and makes its kernel addresses real";
    return llvm::joinErrors(std::move(errors), llvm::make_error<DiagnosticError>(
                                                   Diagnostic{Severity::Note, {name_}, advice}));
  }

  /// Largest first, so that no long job starts when the others are done.
  std::vector<CubinJob> cubinJobs(bool ofLinks) {
    std::vector<CubinJob> jobs;
    for (ModuleRewriter &module : modules_)
      if (module.isDeviceLink() == ofLinks)
        for (size_t entry : module.outdatedCubins())
          jobs.push_back({&module, entry});
    std::ranges::stable_sort(jobs, std::greater(), &CubinJob::work);
    return jobs;
  }

  Error assembleCubins() {
    std::vector<CubinJob> jobs = cubinJobs(/*ofLinks=*/false);
    auto job = [&](size_t index, DiagnosticEngine &diagnostics) {
      return jobs[index].module->assembleCubin(jobs[index].entry, diagnostics);
    };
    return runJobs("assembling", jobs.size(), job, options_.jobs, diagnostics_);
  }

  Error linkCubins() {
    std::vector<CubinJob> jobs = cubinJobs(/*ofLinks=*/true);
    std::vector<std::string> units;
    for (const ModuleRewriter &module : modules_)
      if (module.module().isLinkedUnit && !jobs.empty())
        units.push_back(module.fatbin());
    auto job = [&](size_t index, DiagnosticEngine &diagnostics) {
      return jobs[index].module->linkCubin(jobs[index].entry, units, diagnostics);
    };
    return runJobs("linking", jobs.size(), job, options_.jobs, diagnostics_);
  }

  const BinaryFile &file_;
  std::string name_;
  const BinaryRewriteOptions &options_;
  DiagnosticEngine &diagnostics_;
  std::vector<ModuleRewriter> modules_;
};

} // namespace

Expected<std::string> rewriteBinary(llvm::MemoryBufferRef input,
                                    const BinaryRewriteOptions &options,
                                    DiagnosticEngine &diagnostics) {
  if (options.stale == StalePolicy::Retype && !options.rewrite.pipeline.needs().realAddresses)
    return makeUsageError("--stale=retype needs -pass=expose-fnaddr");
  StringRef name = input.getBufferIdentifier();
  Expected<BinaryFile> file = BinaryFile::parse(input.getBuffer());
  if (!file)
    return makeError({name.str()}, toString(file.takeError()));
  return BinaryRewriter(*file, name, options, diagnostics).run();
}

} // namespace ptxopt
