#include "ptxopt/Wrapper/KeptFunctions.h"

#include "ptxopt/Analysis/References.h"

namespace ptxopt {

std::vector<std::string> dropUnresolvedFunctions(Module &module) {
  std::vector<Symbol *> symbols = module.symbols(), roots, pending;
  for (Function *function : module.functions())
    if (needsAnotherUnit(*function))
      pending.push_back(function);
  if (pending.empty())
    return {};

  llvm::DenseMap<Symbol *, SmallVector<Symbol *, 2>> users;
  for (Symbol *symbol : symbols) {
    forEachGlobalReference(*symbol, [&](Symbol &used) { users[&used].push_back(symbol); });
    auto *function = dyn_cast<Function>(symbol);
    if (function ? function->isKernel : !symbol->name().starts_with("_ZT"))
      roots.push_back(symbol);
  }
  // What the program itself needs stays, for ptxas to report.
  llvm::DenseSet<Symbol *> needed = reachableFrom(roots), broken;
  std::vector<std::string> names;
  while (!pending.empty()) {
    Symbol *symbol = pending.back();
    pending.pop_back();
    if (needed.contains(symbol) || !broken.insert(symbol).second)
      continue;
    if (symbol->isUsedByDebugInfo())
      return {};
    if (auto *function = dyn_cast<Function>(symbol); function && !needsAnotherUnit(*function))
      names.push_back(symbol->name().str());
    llvm::append_range(pending, users.lookup(symbol));
  }
  module.eraseSymbols([&](Symbol &symbol) { return broken.contains(&symbol); });
  return names;
}

} // namespace ptxopt
