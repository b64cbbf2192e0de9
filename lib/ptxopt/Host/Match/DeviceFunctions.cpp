#include "ptxopt/Host/Match/DeviceFunctions.h"

#include "ptxopt/Host/Source/MathFunctions.h"
#include "ptxopt/Host/Source/SourceEdits.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/SmallVectorExtras.h"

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

static Function *onlyOne(ArrayRef<Function *> functions) {
  return functions.size() == 1 ? functions.front() : nullptr;
}

DeviceFunctions::Index::Index(const Module &module, bool trustsNumbers)
    : keys(llvm::map_to_vector(module.symbols(), [](Symbol *each) { return each->name(); }),
           trustsNumbers) {
  std::vector<Function *> destroyers;
  llvm::StringMap<Function *> deleters;
  for (Function *function : module.functions()) {
    if (!function->resolveAlias().isDefined())
      continue;
    MangledName name(function->name());
    const NamePart *root = name.root();
    std::string key = root ? keys.of(*root) : keys.of(function->name());
    if (key.empty())
      continue;
    (function->isKernel ? kernels : byKey)[key].push_back(function);
    if (!root || root->kind != NamePart::Function || function->isKernel)
      continue;
    if (name.isLocalToUnit() && !root->scope())
      byPlainName[name.spell(*root->parts.front())].push_back(function);
    if (root->isNamed(deleterName) && root->scope())
      deleters[keys.of(*root->scope())] = function;
    if (root->isNamed(destroyerName) && root->parts.front()->kind == NamePart::Instance &&
        !isCutOff(*function))
      destroyers.push_back(function);
  }
  for (Function *destroyer : destroyers)
    addStandIns(*destroyer, deleters);
}

void DeviceFunctions::Index::addStandIns(Function &destroyer,
                                         const llvm::StringMap<Function *> &deleters) {
  MangledName mangled(destroyer.name());
  const NamePart &name = *mangled.root(), &owner = *name.parts.front()->parts.back();
  auto keyOfDestructor = [&](const char *variant) {
    NamePart destructor{NamePart::Destructor, variant};
    NamePart member{NamePart::Member, {}, {&owner, &destructor}};
    return keys.of(NamePart{NamePart::Function, name.text, {&member}});
  };
  // Clang puts the variant for a base into the vtable where the two are the same.
  standIns[keyOfDestructor("1")] = standIns[keyOfDestructor("2")] = &destroyer;
  standIns[keyOfDestructor("0")] = deleters.lookup(keys.of(owner));
}

DeviceFunctions::DeviceFunctions(const Module &module)
    : module_(module), index_(module, /*trustsNumbers=*/false) {}

Function *DeviceFunctions::find(const Index &index, const HostSymbol &symbol, StringRef key,
                                bool isOwnUnit) const {
  if (key.empty() || (!isOwnUnit && (!symbol.unit.empty() || isLocalToUnit(symbol.name))))
    return nullptr;
  // Templates that differ only in their results or constraints have one key.
  SmallVector<Function *, 1> same = index.byKey.lookup(key);
  if (Symbol *named = module_.lookUp(symbol.name); llvm::is_contained(same, named))
    return cast<Function>(named);
  if (!isOwnUnit)
    llvm::erase_if(same, [](Function *each) { return isLocalToUnit(each->name()); });
  if (!same.empty() || !isOwnUnit)
    return onlyOne(same);
  // Only the device's compiler mangles the name of a static function with C linkage.
  if (!symbol.unit.empty() && index.byPlainName.contains(symbol.name))
    return onlyOne(index.byPlainName.lookup(symbol.name));
  return index.standIns.lookup(key);
}

Function *DeviceFunctions::find(const HostFunction &function, bool isOwnUnit) const {
  Function *found = nullptr;
  if (EntityKeys::isOfFirstRelease(function.key)) {
    if (!firstReleaseIndex_)
      firstReleaseIndex_.emplace(module_, /*trustsNumbers=*/true);
    StringRef name = function.symbol.name;
    found = find(*firstReleaseIndex_, function.symbol,
                 EntityKeys::fromFirstRelease(name, function.key).of(name), isOwnUnit);
  } else {
    found = find(index_, function.symbol, function.key, isOwnUnit);
  }
  if (!found && function.symbol.unit.empty())
    found = dyn_cast_if_present<Function>(module_.lookUp(mathStandInName(function.symbol.name)));
  return found && !isCutOff(found->resolveAlias()) ? &found->resolveAlias() : nullptr;
}

Function *DeviceFunctions::findKernel(const HostFunction &function) const {
  return onlyOne(index_.kernels.lookup(function.key));
}

} // namespace ptxopt
