// The checks that compare a unit's host code with its device code.

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Transforms/Check/Lint/Checks.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt::lint {

/// The first indirect call of the function's signature that `accepts` takes, or null.
static const CallSite *findFittingCall(const Subject &subject, const Function &function,
                                       function_ref<bool(const CalleeSet &)> accepts) {
  for (const CallSite *call : subject.indirectCalls) {
    if (!call->signature() || !fitsSignature(function, *call->signature()))
      continue;
    CalleeSet set = subject.context.get<CalleeSets>(subject.module).of(*call, true);
    if (set.basis != CalleeSet::Basis::Values && accepts(set))
      return call;
  }
  return nullptr;
}

/// Points to the call that would fail, if one is known.
static void report(const Subject &subject, Check check, const CallSite *call,
                   const Function &target, const Twine &message, const Twine &remedy,
                   Findings &findings) {
  if (!call)
    return findings.add(check, locateFunction(target), message, remedy);
  findings.add(
      check, subject.module.locate(call->instruction()), message, remedy,
      {note(locateFunction(target), quotedName(target) + " is defined here, and the call is in " +
                                        quotedName(call->instruction().parent()->parent()))});
}

static bool isTargetOnDevice(const Subject &subject, const Function &function) {
  auto *own = dyn_cast_if_present<Function>(subject.module.lookUp(function.name()));
  return own && subject.context.get<CallGraph>(subject.module).isAddressTaken(*own);
}

void checkHostAddresses(const Subject &subject, const HostProgram &host, Findings &findings) {
  for (const HostFunction &function : host.functions) {
    if (!function.isAddressTaken || !function.device || function.device->isKernel)
      continue;
    const CallSite *call = findFittingCall(
        subject, *function.device, [](const CalleeSet &set) { return set.vtableCases.empty(); });
    // With expose-fnaddr, the host names a function by its stub to ask for its real address.
    bool isWrong = function.isStub ? !subject.context.needs().realAddresses
                                   : call && subject.context.world().isClosed &&
                                         !isTargetOnDevice(subject, *function.device);
    if (!isWrong)
      continue;
    report(subject, Check::HostAddress, call, *function.device,
           "host code takes the address of " +
               Twine(function.isStub ? "__device__" : "__host__ __device__") + " function " +
               quotedName(*function.device) +
               (function.isStub ? ", which is not its address on the device"
                                : ", which fits an indirect call but is no target on the device"),
           "take the address in device code, as in a __device__ variable that the host reads "
           "with cudaMemcpyFromSymbol" +
               orPortableCalls(subject),
           findings);
  }
}

void checkHostObjects(const Subject &subject, const HostProgram &host, Findings &findings) {
  // Another unit of a relocatable program may construct them.
  if (!subject.context.world().isClosed)
    return;
  llvm::StringSet<> builtOnDevice;
  for (const Variable *variable : subject.module.variables())
    if (isVtable(*variable))
      builtOnDevice.insert(className(variable->name()));

  for (const HostVtable &vtable : host.vtables) {
    std::string name = className(vtable.symbol.name);
    if (!vtable.isUsed || vtable.isAbstract || vtable.isBase || builtOnDevice.contains(name))
      continue;
    // A class that the host can use by itself is suspect only if a call here fits it.
    const HostFunction *suspect = nullptr;
    const CallSite *call = nullptr;
    for (const HostVtable::Word &word : llvm::reverse(vtable.words)) {
      const HostFunction *slot = word.function ? &host.functions[*word.function] : nullptr;
      if (!slot || !slot->device || call)
        continue;
      call = findFittingCall(subject, *slot->device,
                             [](const CalleeSet &set) { return set.virtualCall.has_value(); });
      if (call || slot->isStub)
        suspect = slot;
    }
    if (suspect)
      report(subject, Check::HostObject, call, *suspect->device,
             "class '" + name +
                 "' has device virtual functions, but only host code constructs it, so its "
                 "objects point to the host's vtable",
             "construct the objects in device code" + orPortableCalls(subject), findings);
  }
}

} // namespace ptxopt::lint
