#include "ptxopt/Pass/PassManager.h"

#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/IR/Verifier.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

namespace ptxopt {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

bool selects(ArrayRef<std::string> names, StringRef pass) {
  return llvm::is_contained(names, pass) || llvm::is_contained(names, "all");
}

/// Such an instruction may have control flow that the edit took no account of.
bool hasEditedUnknownInstruction(const Module &module) {
  bool found = false;
  for (Function *function : module.definedFunctions())
    if (function->isNormalized)
      function->forEachInstruction([&](Instruction &each) { found |= each.is(Opcode::Unknown); });
  return found;
}

class PassManager final : public PassContext {
public:
  PassManager(const Pipeline &pipeline, const PassManagerOptions &options,
              DiagnosticEngine &diagnostics)
      : pipeline_(pipeline), options_(options), diagnostics_(diagnostics) {}

  AnalysisManager &analyses() override { return analyses_; }
  DiagnosticEngine &diagnostics() override { return diagnostics_; }
  raw_ostream &output() override { return options_.output ? *options_.output : discarded_; }
  const World &world() const override { return options_.world; }
  const PassNeeds &needs() const override { return pipeline_.needs(); }
  bool isInPipeline(StringRef pass) const override { return pipeline_.contains(pass); }

  Expected<Changed> run(StringRef text, Module &module) override {
    auto nested = Pipeline::parse(text, pipeline_.registry());
    if (!nested)
      return nested.takeError();
    return run(*nested, module);
  }

  Expected<Resources> measure(Module &module, Assembly assembly) override {
    if (!options_.measurer)
      return makeError("this tool cannot run ptxas for a pass");
    orderDeclarations(module);
    return options_.measurer(module, assembly);
  }

  bool wantsRemarks() const override {
    return llvm::any_of(running_, [&](StringRef pass) { return selects(options_.remarks, pass); });
  }

  void remark(Location location, const Twine &message) override {
    if (wantsRemarks())
      diagnostics_.report(
          Diagnostic{Severity::Remark, std::move(location), message.str(), running_.back().str()});
  }

  Expected<Changed> run(const Pipeline &pipeline, Module &module) {
    Changed changed = Changed::Nothing;
    for (const Pipeline::Step &step : pipeline.steps()) {
      running_.push_back(step.info->name);
      Expected<Changed> result = run(step, module);
      running_.pop_back();
      if (!result)
        return result;
      changed |= *result;
    }
    return changed;
  }

  void printTimes(const Module &module) {
    Seconds total{};
    for (auto [pass, time] : times_)
      total += time;
    log() << "Time in each pass for ";
    printEscaped(log(), module.name());
    log() << ", not counting the passes that it runs:\n";
    for (auto [pass, time] : times_)
      log() << llvm::format("%10.4f s  ", time.count()) << pass << '\n';
    log() << llvm::format("%10.4f s  ", total.count()) << "total\n";
  }

private:
  raw_ostream &log() { return options_.log ? *options_.log : discarded_; }

  bool countChange(function_ref<std::string()> describe) override {
    if (!options_.bisectLimit)
      return true;
    bool isAllowed = ++changes_ <= *options_.bisectLimit || *options_.bisectLimit < 0;
    log() << "bisect: (" << changes_ << ") " << (isAllowed ? "runs " : "skips ") << running_.back()
          << " on ";
    printEscaped(log(), describe());
    log() << '\n';
    return isAllowed;
  }

  Expected<Changed> run(const Pipeline::Step &step, Module &module) {
    StringRef name = step.info->name;
    auto pass = step.create();
    if (!pass)
      return pass.takeError();

    unsigned earlierErrors = diagnostics_.errorCount();
    Clock::time_point start = Clock::now();
    Expected<Changed> changed = (*pass)->run(module, *this);
    Seconds elapsed = Clock::now() - start;
    times_[name] += elapsed;
    if (running_.size() > 1)
      times_[running_[running_.size() - 2]] -= elapsed;

    if (!changed)
      return changed;
    if (diagnostics_.errorCount() != earlierErrors)
      return makeError({module.name().str()}, "pass '" + name + "' reported errors");
    analyses_.invalidateAll(*changed);

    bool isPrinted = selects(options_.printAfter, name);
    bool isSeen = isPrinted || options_.verifyEach || running_.size() == 1;
    isOrdered_ &= *changed == Changed::Nothing;
    if (isSeen && !std::exchange(isOrdered_, true))
      orderDeclarations(module);
    if (isPrinted)
      printModule(module, log() << "// *** After " << name << " ***\n");
    if (options_.verifyEach && *changed != Changed::Nothing)
      if (Error error = verify(module))
        return llvm::joinErrors(std::move(error),
                                makeError("pass '" + name + "' left the module invalid"));
    return changed;
  }

  const Pipeline &pipeline_;
  const PassManagerOptions &options_;
  DiagnosticEngine &diagnostics_;
  AnalysisManager analyses_;
  /// The running pass, after those that it is part of.
  SmallVector<StringRef> running_;
  llvm::MapVector<StringRef, Seconds> times_;
  bool isOrdered_ = true;
  int changes_ = 0;
  llvm::raw_null_ostream discarded_;
};

} // namespace

Expected<bool> runPipeline(const Pipeline &pipeline, Module &module,
                           const PassManagerOptions &options, DiagnosticEngine &diagnostics) {
  PassManager manager(pipeline, options, diagnostics);
  Expected<Changed> changed = manager.run(pipeline, module);
  if (!changed)
    return changed.takeError();
  if (*changed != Changed::Nothing && hasEditedUnknownInstruction(module))
    if (Error error = verify(module))
      return error;
  if (options.timePasses)
    manager.printTimes(module);
  return *changed != Changed::Nothing;
}

} // namespace ptxopt
