// The checks that need only the module's PTX.

#include "ptxopt/Analysis/PointerSources.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Transforms/Check/Lint/Checks.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::lint {

/// As in "takes (8, 4) bytes and returns 4".
static std::string describe(const Signature &signature) {
  auto sizes = [](ArrayRef<Variable *> variables) {
    return llvm::join(llvm::map_range(variables,
                                      [](const Variable *variable) {
                                        auto size = variable->size();
                                        return size ? std::to_string(*size) : "...";
                                      }),
                      ", ");
  };
  return "takes " +
         (signature.parameters.empty() ? "nothing"
                                       : "(" + sizes(signature.parameters) + ") bytes") +
         " and returns " + (signature.results.empty() ? "nothing" : sizes(signature.results));
}

static void reportWrongSignature(const CallSite &call, ArrayRef<Function *> candidates,
                                 const Twine &remedy, Findings &findings) {
  std::vector<Diagnostic> notes;
  for (const Function *function : candidates.take_front(Findings::mostNotes))
    notes.push_back(note(locateFunction(*function),
                         quotedName(*function) + " " + describe(function->signature)));
  const Function &caller = call.instruction().parent()->parent();
  findings.add(Check::WrongSignature, caller.module().locate(call.instruction()),
               "this indirect call in " + quotedName(caller) + " " + describe(*call.signature()) +
                   ", but can reach only functions of another signature",
               remedy, std::move(notes));
}

/// Whether another unit has yet to define a variable, which may hold that unit's pointers.
static bool importsData(const Module &module) {
  return llvm::any_of(module.variables(), [](const Variable *variable) {
    return variable->linkage == Linkage::Extern && variable->space != StateSpace::Shared;
  });
}

void checkTargets(const Subject &subject, Findings &findings) {
  PassContext &context = subject.context;
  bool isClosed = context.world().isClosed && !importsData(subject.module);
  for (const CallSite *call : subject.indirectCalls) {
    Function &caller = call->instruction().parent()->parent();
    if (!call->signature())
      continue;
    auto fits = [&](Function *function) { return fitsSignature(*function, *call->signature()); };
    PointerSources sources = findPointerSources(caller, call->callee, isClosed, context.analyses());
    if (sources.isComplete && !sources.functions.empty() &&
        llvm::none_of(sources.functions, fits)) {
      reportWrongSignature(*call, sources.functions.getArrayRef(),
                           "call the function through a pointer of its own type", findings);
      continue;
    }

    // portable-calls brings in the targets that only the host or other units name.
    CalleeSet set = context.get<CalleeSets>(subject.module).of(*call, isClosed);
    if (!isClosed || !set.functions.empty() || context.needs().hostAddresses)
      continue;
    const auto &graph = context.get<CallGraph>(subject.module);
    std::vector<Function *> others(sources.functions.begin(), sources.functions.end());
    if (others.empty() && !sources.isComplete && !set.virtualCall)
      llvm::copy_if(graph.addressTaken(), std::back_inserter(others),
                    [&](Function *function) { return !graph.isOnlyVirtual(*function); });

    std::string foreign =
        "a pointer or an object from host code or from another unit is not valid here: make it in "
        "this unit's device code" +
        orPortableCalls(subject, " if the target is a __device__ function that a .cu file of the "
                                 "same program or library defines");
    if (!others.empty())
      reportWrongSignature(*call, others, "check the pointer's type; " + foreign, findings);
    else
      findings.add(Check::NoTarget, subject.module.locate(call->instruction()),
                   "this indirect call in " + quotedName(caller) + " has no possible target: " +
                       (sources.isComplete ? "the pointer is always null"
                                           : "the module takes the address of no function that "
                                             "it could reach"),
                   sources.isComplete ? "give the pointer a value" : foreign);
  }
}

void checkKernelAddresses(const Subject &subject, Findings &findings) {
  Module &module = subject.module;
  // Code that uses the device runtime hands it kernels' descriptors, and gets them.
  if (subject.context.needs().realAddresses || subject.context.needs().hostAddresses ||
      !addressTables(module).empty() ||
      llvm::any_of(module.functions(), [](Function *each) { return isDeviceRuntimeCall(*each); }))
    return;
  auto check = [&](const Operand &operand, const Symbol &user, function_ref<Location()> locate) {
    if (auto *kernel = dyn_cast<Function>(operand.symbol()); kernel && kernel->isKernel)
      findings.add(
          Check::KernelAddress, locate(),
          "the address of kernel " + quotedName(*kernel) + ", taken in " +
              (isa<Variable>(user) ? "the initializer of " : "") + quotedName(user) +
              ", will read as 0",
          "build with ptxopt-nvcc -Xptxas -pass=expose-fnaddr for the address of its code");
  };
  for (Variable *variable : module.variables())
    Module::forEachReference(*variable, [&](Operand &operand) {
      check(operand, *variable, [&] {
        // Line information covers no variables.
        return locateFunction(cast<Function>(*operand.symbol()));
      });
    });
  for (Function *function : subject.live)
    function->forEachInstruction([&](Instruction &instruction) {
      instruction.forEachSymbol([&](Operand &operand) {
        check(operand, *function, [&] { return module.locate(instruction); });
      });
    });
}

/// One cycle through a pointer for each group of functions that has any.
static std::vector<CallPaths::Path> findCyclesThroughPointers(const Subject &subject) {
  std::vector<CallPaths::Path> cycles;
  llvm::DenseSet<size_t> reported;
  for (Function *function : subject.live)
    if (const auto *edge = subject.paths.findEdgeOnCycle(*function);
        edge && edge->call->isIndirect() &&
        reported.insert(subject.paths.groupOf(*function)).second)
      cycles.push_back(subject.paths.cycleThrough(*edge));
  return cycles;
}

void checkRecursion(const Subject &subject, Findings &findings) {
  std::vector<CallPaths::Path> cycles = findCyclesThroughPointers(subject);
  if (cycles.empty() || !findings.wants(Check::Recursion))
    return;
  // Without ptxas there is still a lower bound.
  std::optional<Resources> resources =
      llvm::expectedToStdOptional(subject.context.measure(subject.module));
  auto frameOf = [&](Function &function) {
    return resources ? resources->lookup(function.name()).frameBytes : localBytes(function);
  };

  for (const CallPaths::Path &cycle : cycles) {
    std::string names = quotedName(cycle.front().caller());
    for (const CallPaths::Edge &edge : cycle)
      names += " -> " + quotedName(*edge.callee);
    findings.add(Check::Recursion, subject.module.locate(cycle.front().call->instruction()),
                 "this indirect call can recurse, with " + Twine(resources ? "" : "at least ") +
                     Twine(stackBytes(cycle, frameOf)) + " bytes of stack for each turn of " +
                     names,
                 "a thread has 1024 bytes unless cudaDeviceSetLimit(cudaLimitStackSize, ...) gives "
                 "it more; -pass=guard-calls reports an overflow when it happens");
  }
}

Error checkRegisters(const Subject &subject, Findings &findings) {
  PassContext &context = subject.context;
  ArrayRef<Function *> addressTaken = context.get<CallGraph>(subject.module).addressTaken();
  if (addressTaken.empty() || context.world().isRelocatable)
    return Error::success();
  Expected<Resources> whole = context.measure(subject.module);
  if (!whole)
    return whole.takeError();
  Expected<Resources> apart = context.measure(subject.module, Assembly::FunctionsApart);
  if (!apart)
    return apart.takeError();
  auto ownRegisters = [&](const Function *function) {
    auto found = apart->find(function->name());
    return found == apart->end() ? 0 : found->second.registers;
  };
  auto hungriest = [&](ArrayRef<Function *> functions) {
    return *llvm::max_element(
        functions, [&](Function *a, Function *b) { return ownRegisters(a) < ownRegisters(b); });
  };

  CallPaths paths(subject.module, context.analyses(), /*isClosedWorld=*/true);
  Function *culprit = hungriest(paths.reachableFrom(addressTaken));
  for (Function *kernel : subject.module.definedFunctions()) {
    if (!kernel->isKernel)
      continue;
    // The two ways to compile differ by a few registers, and the first 32 cost no occupancy.
    constexpr unsigned noise = 8, free = 32;
    unsigned needed = ownRegisters(hungriest(paths.reachableFrom(kernel)));
    unsigned used = whole->lookup(kernel->name()).registers;
    if (std::min(used, ownRegisters(culprit)) > std::max(needed + noise, free))
      findings.add(Check::Registers, locateFunction(*kernel),
                   "kernel " + quotedName(*kernel) + " uses " + Twine(used) +
                       " registers because of " + quotedName(*culprit) +
                       ", which it never calls; it needs about " + Twine(needed),
                   "ptxas copies every function whose address is taken into the kernel; "
                   "-pass=optimize leaves none");
  }
  return Error::success();
}

} // namespace ptxopt::lint
