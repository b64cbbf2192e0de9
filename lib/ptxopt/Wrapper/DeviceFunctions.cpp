#include "ptxopt/Wrapper/DeviceFunctions.h"

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Wrapper/FunctionKeys.h"
#include "ptxopt/Wrapper/SourceEdits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Regex.h"

namespace ptxopt {

/// nvcc only warns if a `__host__ __device__` function calls a host function, and cuts its device
/// version off there. A thread would run on into whatever follows.
static bool isCutOff(Function &function) {
  bool ends = false;
  function.forEachInstruction([&](Instruction &each) {
    ends |= each.is(Opcode::Ret) || each.is(Opcode::Exit) || each.is(Opcode::Trap);
  });
  const BasicBlock &last = *std::prev(function.end());
  return !ends && !last.terminator() && llvm::none_of(last, [](const Instruction &each) {
    auto *callee = each.is(Opcode::Call) ? CallSite::calleeOf(each).plain<Function>() : nullptr;
    return callee && (callee->signature.find(".noreturn") || callee->name() == "__assertfail");
  });
}

/// Local classes of one name in one function read the same. Only a number late in their mangled
/// names tells them apart, so the right one has the longest ending in common with the host's.
static Function *chooseByEnding(ArrayRef<Function *> candidates, StringRef hostName) {
  auto ending = [](StringRef name) {
    // The device's names have more scopes, which changes the numbers of back references.
    static const llvm::Regex reference("S[0-9A-Z]+_");
    std::string text = name.str();
    while (reference.match(text))
      text = reference.sub("S_", text);
    return std::string(text.rbegin(), text.rend());
  };
  std::string wanted = ending(hostName);
  Function *best = nullptr;
  ptrdiff_t longest = -1;
  for (Function *candidate : candidates) {
    ptrdiff_t length =
        std::ranges::mismatch(wanted, ending(candidate->name())).in1 - wanted.begin();
    if (length >= longest)
      best = length > longest ? candidate : nullptr;
    longest = std::max(longest, length);
  }
  return best;
}

static std::string nameOf(StringRef mangled) {
  return withoutInternalScopes(qualifiedName(withoutStaticPrefix(mangled)));
}

static std::string instanceOf(StringRef mangled) {
  return withoutInternalScopes(instanceWithoutResult(withoutStaticPrefix(mangled)));
}

/// "D0" for a destructor that also frees, "D1" or "D2" for another, and empty for other functions.
static StringRef destructorKind(StringRef mangled) {
  static const llvm::Regex ending("(D[0-2])E(_[0-9]|__[0-9]+_)?v$");
  SmallVector<StringRef, 3> parts;
  return ending.match(mangled, &parts) ? parts[1] : "";
}

static Function *onlyOne(ArrayRef<Function *> functions) {
  return functions.size() == 1 ? functions.front() : nullptr;
}

DeviceFunctions::DeviceFunctions(const Module &module) : module_(module) {
  std::vector<Function *> functions = module.functions();
  FunctionKeys keys(llvm::map_to_vector(functions, [](Function *each) { return each->name(); }));
  for (Function *function : functions) {
    if (!function->resolveAlias().isDefined() || function->isKernel)
      continue;
    std::string key = keys.of(function->name());
    if (key.empty())
      continue;
    byKey_[key].push_back(function);
    byName_[nameOf(function->name())].push_back(function);
    if (std::string instance = instanceOf(function->name()); !instance.empty())
      instances_[instance].push_back(function);
  }
}

Function *DeviceFunctions::findByKey(const HostFunction &function) const {
  SmallVector<Function *, 1> same = byKey_.lookup(function.key);
  llvm::erase_if(same, [&](Function *each) {
    return destructorKind(each->name()) != destructorKind(function.symbol.name);
  });
  return same.size() < 2 || StringRef(function.key).contains(lambdaLabelPrefix)
             ? onlyOne(same)
             : chooseByEnding(same, function.symbol.name);
}

Function *DeviceFunctions::findStandIn(StringRef destructor) const {
  std::string name = nameOf(destructor);
  auto [owner, own] = StringRef(name).rsplit("::~");
  Function *destroyer = onlyOne(byName_.lookup((destroyerName + "<" + owner + ">").str()));
  if (own.empty() || !destroyer || isCutOff(*destroyer))
    return nullptr;
  if (destructorKind(destructor) == "D0")
    return onlyOne(byName_.lookup((owner + "::" + deleterName).str()));
  return destructorKind(destructor) == "D1" ? destroyer : nullptr;
}

Function *DeviceFunctions::findByParts(const HostSymbol &symbol) const {
  StringRef name = symbol.name;
  // Only the device's compiler mangles the name of a static function with C linkage.
  if (!name.starts_with("_Z"))
    return symbol.unit.empty() ? nullptr : onlyOne(byName_.lookup(name));
  if (Function *standIn = findStandIn(name))
    return standIn;
  return onlyOne(instances_.lookup(instanceOf(name)));
}

Function *DeviceFunctions::find(const HostFunction &function, bool isOwnUnit) const {
  if (function.key.empty() || (!isOwnUnit && !function.symbol.unit.empty()))
    return nullptr;
  bool isLambda = StringRef(function.key).contains(lambdaLabelPrefix);
  auto *found =
      isLambda ? nullptr : dyn_cast_if_present<Function>(module_.lookUp(function.symbol.name));
  if (!found && (isOwnUnit || isLambda))
    found = findByKey(function);
  if (!found && isOwnUnit && !isLambda)
    found = findByParts(function.symbol);
  if (!found || found->isKernel)
    return nullptr;
  found = &found->resolveAlias();
  return found->isDefined() && !isCutOff(*found) ? found : nullptr;
}

} // namespace ptxopt
