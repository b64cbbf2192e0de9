#include "ptxopt/Wrapper/FunctionKeys.h"

#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Wrapper/SourceEdits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

static std::string replaced(StringRef text, StringRef from, StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

/// Where the last name of a closure starts, as GCC, nvcc or Clang gives it.
static size_t findLastClosure(StringRef text) {
  size_t numbered = text.rfind("'lambda"), unnamed = text.rfind("$_");
  return numbered == StringRef::npos || (unnamed != StringRef::npos && unnamed > numbered)
             ? unnamed
             : numbered;
}

FunctionKeys::FunctionKeys(ArrayRef<StringRef> names) {
  for (StringRef name : names) {
    if (!name.contains(lambdaLabelPrefix) || !name.ends_with("4hereEv"))
      continue;
    // SCOPE::'lambda'(int)::operator()(int) const::LABEL::here()
    std::string text = sourceName(name);
    auto [call, label] = StringRef(text).rsplit("::").first.rsplit("::");
    StringRef closure = call.rsplit("::operator()").first;
    size_t start = findLastClosure(closure);
    if (start == StringRef::npos)
      continue;
    // A template has one lambda for each instance. Other scopes add nothing, and may differ.
    StringRef scope = closure.take_front(start);
    closures_.emplace_back(closure, ((scope.contains('<') ? scope : "") + label).str());
  }
  llvm::stable_sort(closures_, [](auto &a, auto &b) { return a.first.size() > b.first.size(); });
}

std::string FunctionKeys::of(StringRef name) const {
  std::string key = sourceName(name);
  if (findLastClosure(key) != StringRef::npos) {
    for (const auto &[closure, label] : closures_)
      key = replaced(key, closure, label);
    key = replaced(key, "::__invoke(", "::_FUN(");
  }
  // The variants of a destructor read the same.
  if (StringRef(key).contains('~'))
    key += name.take_back(4);
  return findLastClosure(key) == StringRef::npos ? key : "";
}

DeviceFunctions::DeviceFunctions(const Module &module) : module_(module) {
  std::vector<Function *> functions = module.functions();
  FunctionKeys keys(llvm::map_to_vector(functions, [](Function *each) { return each->name(); }));
  for (Function *function : functions)
    if (function->resolveAlias().isDefined() && !function->isKernel)
      if (auto [entry, isNew] = byKey_.try_emplace(keys.of(function->name()), function); !isNew)
        entry->second = nullptr;
}

Function *DeviceFunctions::find(const HostFunction &function, bool isOwnUnit) const {
  if (function.key.empty() || (!isOwnUnit && !function.symbol.unit.empty()))
    return nullptr;
  bool isLambda = StringRef(function.key).contains(lambdaLabelPrefix);
  auto *found =
      isLambda ? nullptr : dyn_cast_if_present<Function>(module_.lookUp(function.symbol.name));
  if (!found && (isOwnUnit || isLambda))
    found = byKey_.lookup(function.key);
  return found && !found->isKernel && found->resolveAlias().isDefined() ? &found->resolveAlias()
                                                                        : nullptr;
}

} // namespace ptxopt
