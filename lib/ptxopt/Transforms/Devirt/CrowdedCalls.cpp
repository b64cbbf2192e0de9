#include "ptxopt/Transforms/Devirt/CrowdedCalls.h"

#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include <map>

namespace ptxopt {
namespace {

constexpr uint64_t maxCrowdSize = 3000;
/// A shared copy costs a real call. That pays for small targets only where the calls are many.
constexpr size_t fewestCalls = 12, fewestOfLargeTargets = 4;
constexpr uint64_t largeTarget = 100;
/// The same for all the functions that a kernel calls, of which many may seldom run.
constexpr uint64_t maxSizeInKernel = 4 * maxCrowdSize;
constexpr size_t fewestInKernel = 32;

/// Calls by their targets.
using Copies = std::map<std::vector<Function *>, std::vector<const CallSite *>>;

} // namespace

static llvm::DenseMap<Function *, Copies>
findDivergentCalls(ArrayRef<const CallSite *> calls, const Cycles &cycles, PassContext &context) {
  llvm::DenseMap<Function *, Copies> byCaller;
  for (const CallSite *call : calls) {
    Function &caller = call->instruction().parent()->parent();
    if (!canPromote(*call) || cycles.isSetUp(caller) || cycles.isRecursive(caller) ||
        context.get<Uniformity>(caller).isLikelyUniform(*call->callee.plain<Register>()))
      continue;
    CalleeSet set = context.get<CalleeSets>(caller.module()).of(*call, /*isClosedWorld=*/true);
    if (set.functions.size() > 1)
      byCaller[&caller][set.functions].push_back(call);
  }
  return byCaller;
}

llvm::DenseSet<const CallSite *> findCrowdedCalls(ArrayRef<const CallSite *> calls,
                                                  CaseSizes &sizes, const Cycles &cycles,
                                                  PassContext &context) {
  llvm::DenseSet<const CallSite *> crowded;
  if (calls.size() < fewestOfLargeTargets)
    return crowded;
  Module &module = calls.front()->instruction().parent()->parent().module();
  llvm::DenseMap<Function *, Copies> byCaller = findDivergentCalls(calls, cycles, context);
  auto addIfOver = [&](const Copies &groups, uint64_t most) {
    uint64_t size = 0;
    for (const auto &[targets, copies] : groups)
      size += copies.size() * sizes.of(targets);
    if (size > most)
      for (const auto &copies : llvm::make_second_range(groups))
        crowded.insert(copies.begin(), copies.end());
  };

  for (Function *kernel : module.definedFunctions()) {
    if (!kernel->isKernel)
      continue;
    Copies groups;
    for (Function *caller : context.get<CallGraph>(module).calledFrom(kernel))
      for (const auto &[targets, copies] : byCaller[caller])
        llvm::append_range(groups[targets], copies);
    std::erase_if(groups, [](const auto &group) { return group.second.size() < fewestInKernel; });
    addIfOver(groups, maxSizeInKernel);
  }

  // The loop that replaces a recursion has to lie in the kernel itself.
  auto becomesLoop = [&](Function *function) { return cycles.contains(*function); };
  for (Copies &groups : llvm::make_second_range(byCaller)) {
    std::erase_if(groups, [&](const auto &group) {
      const auto &[targets, copies] = group;
      bool areLarge = sizes.of(targets) >= largeTarget * targets.size();
      return copies.size() < (areLarge ? fewestOfLargeTargets : fewestCalls) ||
             llvm::any_of(sizes.paths().reachableFrom(targets), becomesLoop);
    });
    addIfOver(groups, maxCrowdSize);
  }
  return crowded;
}

} // namespace ptxopt
