#include "ptxopt/Program/Join/OpenKernels.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/VirtualBases.h"
#include "ptxopt/Program/Join/Imports.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

using Callers = llvm::DenseMap<Function *, SmallVector<Function *, 2>>;

/// A launch from the device counts as a call.
static Callers findDirectCallers(Module &module) {
  Callers callers;
  for (Function *function : module.functions())
    forEachGlobalReference(*function, [&](Symbol &used) {
      if (auto *callee = dyn_cast<Function>(&used))
        callers[callee].push_back(function);
    });
  return callers;
}

static std::vector<Function *> findKernelsAbove(llvm::SetVector<Function *> functions,
                                                const Callers &callers) {
  for (size_t next = 0; next < functions.size(); ++next)
    if (auto found = callers.find(functions[next]); found != callers.end())
      functions.insert(found->second.begin(), found->second.end());
  std::vector<Function *> kernels;
  llvm::copy_if(functions, std::back_inserter(kernels),
                [](Function *each) { return each->isKernel; });
  return kernels;
}

llvm::DenseSet<Function *> findTypeAskers(Module &module) {
  llvm::DenseSet<Function *> askers;
  for (const auto &[callee, callers] : findDirectCallers(module))
    if (typeQueryOf(*callee))
      askers.insert(callers.begin(), callers.end());
  return askers;
}

std::vector<Function *> findOpenKernels(Module &module, const llvm::DenseSet<Function *> &askers) {
  AnalysisManager analyses;
  llvm::SetVector<Function *> open;
  for (const CallSite *call : analyses.get<CallGraph>(module).indirectCalls())
    open.insert(&call->instruction().parent()->parent());
  for (Function *function : module.definedFunctions())
    if (isImport(*function) || askers.contains(function) ||
        readsVirtualBase(*function, analyses) != Likelihood::Unlikely)
      open.insert(function);
  return findKernelsAbove(std::move(open), findDirectCallers(module));
}

std::vector<Function *> findKernelsThatMeet(const News &news, Module &module,
                                            const llvm::DenseSet<Function *> &askers) {
  AnalysisManager analyses;
  Callers callers = findDirectCallers(module);
  llvm::SetVector<Function *> meeting;
  for (const CallSite *call : analyses.get<CallGraph>(module).indirectCalls()) {
    Function &caller = call->instruction().parent()->parent();
    for (Function *callee :
         analyses.get<CalleeSets>(module).of(*call, /*isClosedWorld=*/true).functions) {
      callers[callee].push_back(&caller);
      if (news.targets.contains(callee))
        meeting.insert(&caller);
    }
  }
  for (Function *function : module.definedFunctions())
    if (news.foreign.contains(function) || (news.hasClasses && askers.contains(function)) ||
        (news.hasVirtualBases && readsVirtualBase(*function, analyses) != Likelihood::Unlikely))
      meeting.insert(function);
  return findKernelsAbove(std::move(meeting), callers);
}

} // namespace ptxopt
