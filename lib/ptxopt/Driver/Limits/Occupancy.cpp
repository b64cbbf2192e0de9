#include "ptxopt/Driver/Limits/Occupancy.h"

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"
#include "ptxopt/Transforms/Utils/Stop.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Error.h"

namespace ptxopt {

/// Up to the first, so many blocks fit that a few more do not pay for the added instructions. A
/// kernel that is further above a step needs its own.
constexpr unsigned fewestRegisters = 40, registerStep = 8, mostForStops = 6;
/// The try costs a run of ptxas, which takes about two seconds for this much code.
constexpr uint64_t mostCodeBytes = 256 << 10;

/// Whether it leaves its module's code to stop, and for nothing else.
static bool callsOutOnlyToStop(Function &kernel) {
  bool stops = false;
  llvm::SetVector<Function *> reached;
  reached.insert(&kernel);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const CallSite &call : CallSite::collect(*reached[next])) {
      Function *callee = call.isIndirect() ? nullptr : &call.directCallee()->resolveAlias();
      if (!callee || !callee->isDefined())
        return false;
      if (isStop(*callee))
        stops = true;
      else
        reached.insert(callee);
    }
  return stops;
}

static bool spillsMore(const FunctionResources &now, const FunctionResources &before) {
  return now.frameBytes > before.frameBytes ||
         llvm::any_of(now.copiedFrames, [&](const auto &frame) {
           return frame.second > before.copiedFrames.lookup(frame.first());
         });
}

Expected<std::vector<Function *>> trimRegistersOfStops(Module &module, ArrayRef<Measurer> measurers,
                                                       ArrayRef<Resources> measured) {
  uint64_t codeBytes = 0;
  for (const Resources &resources : measured)
    for (const auto &function : resources)
      codeBytes += function.second.codeBytes;

  std::vector<Function *> capped;
  for (Function *kernel : module.definedFunctions()) {
    unsigned registers = 0;
    for (const Resources &resources : measured)
      registers = std::max(registers, resources.lookup(kernel->name()).registers);
    unsigned excess = registers % registerStep;
    // With directives, the user or the block size has set the number.
    if (codeBytes <= mostCodeBytes && kernel->isKernel && kernel->signature.directives.empty() &&
        registers > fewestRegisters && excess && excess <= mostForStops &&
        callsOutOnlyToStop(*kernel) &&
        capRegisters(*kernel, registers - excess, /*includesCallees=*/true))
      capped.push_back(kernel);
  }

  for (auto [measure, before] : llvm::zip(measurers, measured)) {
    if (capped.empty())
      break;
    Expected<Resources> now = measure(module, Assembly::AsBuilt);
    if (!now)
      return now.takeError();
    llvm::erase_if(capped, [&, &before = before](Function *kernel) {
      if (!spillsMore(now->lookup(kernel->name()), before.lookup(kernel->name())))
        return false;
      kernel->signature.directives = {};
      return true;
    });
  }
  return capped;
}

} // namespace ptxopt
