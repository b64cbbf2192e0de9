#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

uint64_t staticSharedMemoryLimit(const Module &module) {
  // Targets such as sm_90a may use all of a block's memory. This is the least that one has.
  std::optional<Architecture> target = module.architecture();
  return (target && target->suffix == 'a' ? 99 : 48) * 1024;
}

bool isDynamicSharedMemory(const Variable *variable) {
  return variable->space == StateSpace::Shared && !variable->size().value_or(0);
}

namespace {

using Needs = SharedMemoryUses::Needs;

/// The shared memory of one kernel that uses function pointers.
struct Account {
  Function *kernel;
  llvm::SmallPtrSet<const Variable *, 4> variables = {};
  uint64_t bytes = 0;

  uint64_t extraBytes(const Needs &needs) const {
    uint64_t extra = 0;
    for (const Variable *variable : needs.variables)
      if (!variables.contains(variable))
        extra += variable->size().value_or(0);
    return extra;
  }

  /// Its launch may ask for all the memory that it leaves.
  bool isDynamic() const { return llvm::any_of(variables, isDynamicSharedMemory); }

  void add(const Needs &needs) {
    bytes += extraBytes(needs);
    variables.insert(needs.variables.begin(), needs.variables.end());
  }
};

} // namespace

SharedMemoryUses::SharedMemoryUses(const CallGraph &calls) {
  for (ArrayRef<Function *> component : calls.components()) {
    Needs needs;
    for (Function *function : component) {
      Module::forEachReference(*function, [&](Operand &operand) {
        auto *variable = dyn_cast<Variable>(operand.symbol());
        if (variable && variable->space == StateSpace::Shared)
          needs.variables.insert(variable);
        // Such as a vtable.
        else if (variable && variable->initializer)
          needs.usesPointers |= !variable->initializer->symbolicValues().empty();
      });
      forEachFunctionAddress(*function, [&](Operand &, Function &) { needs.usesPointers = true; });
      for (const CallSite &call : calls.callsIn(*function)) {
        needs.usesPointers |= call.isIndirect();
        auto callee =
            needs_.find(call.isIndirect() ? nullptr : &call.directCallee()->resolveAlias());
        if (callee == needs_.end())
          continue;
        needs.variables.insert(callee->second.variables.begin(), callee->second.variables.end());
        needs.usesPointers |= callee->second.usesPointers;
      }
    }
    for (Function *function : component)
      needs_[function] = needs;
  }
}

const Needs &SharedMemoryUses::of(const Function &function) const {
  auto found = needs_.find(&function);
  return found == needs_.end() ? none_ : found->second;
}

llvm::DenseMap<Function *, Function *> findSharedMemoryOverflows(const Module &module,
                                                                 const CallGraph &calls,
                                                                 ArrayRef<Function *> candidates) {
  uint64_t limit = staticSharedMemoryLimit(module);

  SharedMemoryUses uses(calls);
  std::vector<Account> accounts;
  for (Function *function : module.definedFunctions())
    if (function->isKernel && uses.of(*function).usesPointers)
      accounts.emplace_back(Account{function}).add(uses.of(*function));

  llvm::DenseMap<Function *, Function *> overflows;
  auto admit = [&](Function *function) {
    const Needs &needs = uses.of(function->resolveAlias());
    if (needs.variables.empty())
      return;
    // Its dynamic memory would start at one offset in all these kernels.
    uint64_t start = 0;
    if (llvm::any_of(needs.variables, isDynamicSharedMemory))
      for (const Account &account : accounts)
        start = std::max(start, account.bytes);
    for (const Account &account : accounts)
      if (uint64_t bytes = std::max(start, account.bytes) + account.extraBytes(needs);
          bytes > account.bytes && (account.isDynamic() || bytes > limit) &&
          !calls.isAddressTaken(*function)) {
        overflows[function] = account.kernel;
        return;
      }
    for (Account &account : accounts)
      account.add(needs);
  };
  llvm::for_each(calls.addressTaken(), admit);
  llvm::for_each(candidates, admit);
  return overflows;
}

std::string describeOverflow(const Function &kernel) {
  return "its shared memory would not fit in '" + sourceName(kernel.name()) +
         "', which uses function pointers";
}

std::vector<Symbol *> findOversizedFunctions(const Module &module, const CallGraph &calls) {
  SharedMemoryUses uses(calls);
  std::vector<Symbol *> oversized;
  for (Function *function : module.definedFunctions())
    if (Account{function}.extraBytes(uses.of(*function)) > staticSharedMemoryLimit(module))
      oversized.push_back(function);
  return oversized;
}

} // namespace ptxopt
