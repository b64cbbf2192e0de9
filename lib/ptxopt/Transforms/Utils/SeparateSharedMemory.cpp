#include "ptxopt/Transforms/Utils/SeparateSharedMemory.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"

namespace ptxopt {
namespace {

/// What ties a kernel's layout to that of other kernels, if they have it too.
struct Ties {
  Function *kernel;
  /// The static variables outside any function, and the functions that use any shared memory.
  llvm::SetVector<Symbol *> symbols = {};
  /// Whether it may run functions that it does not name.
  bool isOpen = false;
};

} // namespace

static void addTies(Function &root, const CallGraph &calls, const SharedMemoryUses &uses,
                    Ties &ties) {
  for (Function *function : calls.calledFrom(&root)) {
    ties.isOpen |= needsAnotherUnit(*function) ||
                   llvm::any_of(calls.callsIn(*function), std::mem_fn(&CallSite::isIndirect));
    if (!function->isKernel && !uses.of(*function).variables.empty())
      ties.symbols.insert(function);
    forEachGlobalReference(*function, [&](Symbol &used) {
      if (auto *variable = dyn_cast<Variable>(&used);
          variable && variable->space == StateSpace::Shared && !isDynamicSharedMemory(variable))
        ties.symbols.insert(variable);
    });
  }
}

static void giveCopies(Function &kernel, ArrayRef<Symbol *> symbols) {
  std::vector<Symbol *> copies = cloneSymbols(kernel.module(), symbols, "__ptxopt_own_");
  llvm::DenseMap<Symbol *, Symbol *> copyOf, originalOf;
  for (auto [symbol, copy] : llvm::zip(symbols, copies)) {
    copyOf[symbol] = copy;
    originalOf[copy] = symbol;
  }
  copies.push_back(&kernel);
  for (Symbol *user : copies) {
    // A pointer must still equal those that other kernels take.
    llvm::DenseMap<Operand *, Symbol *> pointers;
    forEachFunctionAddress(*user, [&](Operand &operand, Function &) {
      Symbol *original = originalOf.lookup(operand.symbol());
      pointers[&operand] = original ? original : operand.symbol();
    });
    Module::forEachReference(*user, [&](Operand &operand) {
      auto *function = dyn_cast<Function>(operand.symbol());
      if (Symbol *pointer = pointers.lookup(&operand))
        operand.setSymbol(pointer);
      else if (Symbol *copy =
                   copyOf.lookup(function ? &function->resolveAlias() : operand.symbol()))
        operand.setSymbol(copy);
    });
  }
}

void separateSharedMemory(Module &module) {
  // A debugger knows only the originals.
  if (module.isDebug())
    return;
  AnalysisManager analyses;
  const auto &calls = analyses.get<CallGraph>(module);
  SharedMemoryUses uses(calls);
  Ties ofTargets{nullptr};
  for (Function *target : calls.addressTaken())
    addTies(*target, calls, uses, ofTargets);

  std::vector<Ties> all;
  llvm::DenseMap<Symbol *, unsigned> users;
  for (Function *kernel : module.definedFunctions()) {
    if (!kernel->isKernel)
      continue;
    Ties &ties = all.emplace_back(Ties{kernel});
    addTies(*kernel, calls, uses, ties);
    llvm::SetVector<Symbol *> used = ties.symbols;
    if (ties.isOpen)
      used.set_union(ofTargets.symbols);
    for (Symbol *symbol : used)
      ++users[symbol];
  }

  auto isRecursive = [&](Symbol *symbol) {
    return isa<Function>(symbol) && calls.isRecursive(cast<Function>(*symbol));
  };
  for (Ties &ties : all) {
    // The assembler takes the address of each such copy, which indirect calls would then pay for.
    if (calls.hasIndirectCalls() && llvm::any_of(ties.symbols, isRecursive))
      continue;
    // A function that the kernel does not name would go on using the original variable.
    if (ties.isOpen)
      ties.symbols.remove_if([&](Symbol *symbol) {
        auto *function = dyn_cast<Function>(symbol);
        return !function || !llvm::all_of(uses.of(*function).variables, isDynamicSharedMemory);
      });
    if (llvm::any_of(ties.symbols, [&](Symbol *symbol) { return users.lookup(symbol) > 1; }))
      giveCopies(*ties.kernel, ties.symbols.getArrayRef());
  }
  orderDeclarations(module);
}

} // namespace ptxopt
