// lint: warns of calls and addresses that will go wrong at run time. It changes nothing.

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Check/Lint/Checks.h"
#include "ptxopt/Transforms/Check/Lint/OtherUnits.h"
#include "ptxopt/Transforms/Passes.h"

namespace ptxopt::lint {
namespace {

/// In source order.
std::vector<Function *> findLiveFunctions(Module &module, PassContext &context) {
  bool isClosed = context.world().isClosed;
  std::vector<Function *> functions = module.definedFunctions(), roots;
  llvm::copy_if(functions, std::back_inserter(roots), [&](const Function *function) {
    return function->isKernel ||
           (!isClosed && (function->linkage != Linkage::Internal ||
                          context.get<CallGraph>(module).isAddressTaken(*function)));
  });
  std::vector<Function *> reached =
      CallPaths(module, context.analyses(), isClosed).reachableFrom(roots);
  llvm::DenseSet<Function *> isReached(reached.begin(), reached.end());
  llvm::erase_if(functions, [&](Function *function) { return !isReached.contains(function); });
  return functions;
}

class LintPass final : public Pass {
public:
  explicit LintPass(PassOptions &options)
      : findings_(options), wantsRemarks_(options.takeFlag("remarks")) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    CallPaths paths(module, context.analyses(), context.world().isClosed,
                    CallPaths::Targets::Likely);
    Subject subject{module, context, paths, findLiveFunctions(module, context), {}};
    for (Function *function : subject.live)
      for (const CallSite &call : context.get<CallGraph>(module).callsIn(*function))
        if (call.isIndirect())
          subject.indirectCalls.push_back(&call);

    checkSource(subject, findings_);
    if (const HostProgram *host = context.world().host; host && !context.needs().hostAddresses) {
      checkHostAddresses(subject, *host, findings_);
      checkHostObjects(subject, *host, findings_);
    }
    checkTargets(subject, findings_);
    checkKernelAddresses(subject, findings_);
    checkRecursion(subject, findings_);
    if (findings_.wants(Check::Registers) &&
        (wantsRemarks_ || context.wantsRemarks() || findings_.isError(Check::Registers)))
      if (Error error = checkRegisters(subject, findings_))
        return error;
    if (Error error = findings_.report(module.name(), context.diagnostics(), context.output()))
      return error;
    return Changed::Nothing;
  }

  Error checkProgram(Module &unit, ArrayRef<Module *> program, DiagnosticEngine &diagnostics,
                     raw_ostream &output) override {
    if (!AnalysisManager().get<CallGraph>(unit).hasIndirectCalls())
      return Error::success();
    checkOtherUnits(unit, program, findings_);
    return findings_.report(unit.name(), diagnostics, output);
  }

private:
  Findings findings_;
  bool wantsRemarks_;
};

} // namespace
} // namespace ptxopt::lint

std::unique_ptr<ptxopt::Pass> ptxopt::createLintPass(PassOptions &options) {
  return std::make_unique<lint::LintPass>(options);
}
