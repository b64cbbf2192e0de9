#include "ptxopt/Analysis/References.h"

#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

void forEachGlobalReference(Symbol &user, function_ref<void(Symbol &)> visit) {
  if (auto *function = dyn_cast<Function>(&user); function && function->aliasee)
    visit(*function->aliasee);
  Module::forEachReference(user, [&](Operand &operand) {
    auto *variable = dyn_cast<Variable>(operand.symbol());
    if (isa<Function>(operand.symbol()) || (variable && !variable->isLocal))
      visit(*operand.symbol());
  });
}

llvm::DenseSet<Symbol *> reachableFrom(ArrayRef<Symbol *> roots) {
  llvm::DenseSet<Symbol *> reached(roots.begin(), roots.end());
  for (SmallVector<Symbol *> pending(roots); !pending.empty();)
    forEachGlobalReference(*pending.pop_back_val(), [&](Symbol &used) {
      if (reached.insert(&used).second)
        pending.push_back(&used);
    });
  return reached;
}

bool keepOnlyReachable(Module &module, ArrayRef<Symbol *> roots) {
  llvm::DenseSet<Symbol *> needed = reachableFrom(roots);
  size_t before = module.items.size();
  module.eraseSymbols([&](Symbol &symbol) { return !needed.contains(&symbol); });
  return module.items.size() != before;
}

static bool isExternal(const Function &function) {
  return !function.isDefined() && !function.aliasee;
}

bool isSystemCall(const Function &function) {
  static constexpr llvm::StringLiteral names[] = {"vprintf", "malloc", "free", "__assertfail"};
  return isExternal(function) && llvm::is_contained(names, function.name());
}

bool isDeviceRuntimeCall(const Function &function) {
  StringRef name = function.name();
  return isExternal(function) && (name.starts_with("cuda") || name.starts_with("__cudaCDP") ||
                                  name.starts_with("__cuda_syscall_cnp"));
}

bool needsAnotherUnit(const Function &function) {
  StringRef name = function.name();
  // ptxas leaves these to the driver too.
  bool isOfDriver = name.starts_with("__") || name.starts_with("cnp") || name == "vfprintf";
  return isExternal(function) && !isSystemCall(function) && !isDeviceRuntimeCall(function) &&
         !isOfDriver;
}

bool isCompilerConstant(const Variable &variable) {
  StringRef name = withoutStaticPrefix(variable.name());
  return llvm::any_of(ArrayRef<StringRef>{"$str", "__unnamed_", "__const_$", "__cudart_", "__cr_"},
                      [&](StringRef prefix) { return name.starts_with(prefix); });
}

} // namespace ptxopt
