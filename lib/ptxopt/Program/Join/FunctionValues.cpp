#include "ptxopt/Program/Join/FunctionValues.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Fingerprint.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

/// Visits each part of a name once.
static void forEachPart(const NamePart *root, function_ref<void(const NamePart &)> visit) {
  llvm::SmallSetVector<const NamePart *, 16> parts;
  if (root)
    parts.insert(root);
  for (size_t next = 0; next < parts.size(); ++next) {
    visit(*parts[next]);
    parts.insert(parts[next]->parts.begin(), parts[next]->parts.end());
  }
}

static bool namesLocalEntity(StringRef name) {
  bool found = false;
  forEachPart(MangledName(name).root(), [&](const NamePart &part) {
    found |= llvm::is_contained({NamePart::Local, NamePart::Closure, NamePart::Unnamed}, part.kind);
  });
  return found;
}

/// A `static` kernel has the name of an external one, and so has all that lies in it.
static bool liesInKernel(StringRef name, const Module &module) {
  MangledName mangled(name);
  llvm::StringSet<> scopes;
  forEachPart(mangled.root(), [&](const NamePart &part) {
    if (part.kind == NamePart::Local)
      scopes.insert(part.parts.front()->baseName().text);
  });
  return !scopes.empty() && llvm::any_of(module.functions(), [&](Function *function) {
    if (!function->isKernel)
      return false;
    MangledName kernel(function->name());
    return scopes.contains(kernel.root() ? kernel.root()->baseName().text : function->name());
  });
}

bool isSharedByUnits(const Variable &variable, const Module &module) {
  if (variable.linkage == Linkage::Extern)
    return true;
  // Outside a function, nvcc takes `__shared__` to mean `static` too.
  MangledName name(variable.name());
  return name.root() && name.root()->kind == NamePart::Local && !name.isLocalToUnit() &&
         !liesInKernel(variable.name(), module);
}

std::string FunctionValues::keyOf(const UnitCode &code, Function &function, bool isVirtual) const {
  StringRef name = function.name();
  std::string ownKey = (code.firstRecord().id + " " + name).str();
  if (isLocalToUnit(name) || code.isOverridden(function) ||
      (code.isRelocatable() && function.linkage == Linkage::Internal))
    return ownKey;
  if (!isVirtual && !namesLocalEntity(name))
    return name.str();
  if (!hasSeveralUnits_ || liesInKernel(name, function.module()))
    return ownKey;
  std::optional<std::string> hash = fingerprint(function, [&](const Variable &variable) {
    return isSharedByUnits(variable, function.module());
  });
  return hash ? (name + " " + *hash).str() : ownKey;
}

void FunctionValues::add(const UnitCode &code) {
  AnalysisManager analyses;
  llvm::StringMap<StringRef> &keys = keysByName_[&code];
  auto valueOf = [&](Function &function, bool isVirtual) -> std::optional<HostValue> & {
    auto [key, isNewName] = keys.try_emplace(function.name());
    if (isNewName) {
      auto [entry, isNewKey] = values_.try_emplace(keyOf(code, function, isVirtual));
      key->second = entry->first();
      if (isNewKey)
        keys_.push_back(entry->first());
    }
    return values_[key->second];
  };

  for (auto [index, function] : llvm::enumerate(facts_.host.functions))
    if (Function *device = code.deviceVersionOf(index);
        device && (function.isAddressTaken || facts_.requestedFunctions.contains(index)))
      if (std::optional<HostValue> &value = valueOf(*device, false); !value)
        value = HostValue{HostValue::Kind::Address, 0, function.symbol};

  for (const CallGraph *graph :
       {&analyses.get<CallGraph>(code.kept()), &analyses.get<CallGraph>(code.stock())})
    for (Function *function : graph->addressTaken()) {
      bool isVirtual = graph->isOnlyVirtual(*function);
      std::optional<HostValue> &value = valueOf(*function, isVirtual);
      // A pointer that only the device takes is still the host's, so that the host can call it.
      if (!value && !isVirtual && keys[function->name()] == function->name() &&
          facts_.externalFunctions.contains(function->name()))
        value = HostValue{HostValue::Kind::Address, 0, {function->name().str()}};
    }

  for (size_t index = 0; index < facts_.host.functions.size(); ++index)
    if (Function *device = code.deviceVersionOf(index))
      valueOf(*device, true);
}

void FunctionValues::finish() {
  for (StringRef key : keys_)
    if (std::optional<HostValue> &value = values_[key]; !value)
      value = HostValue{HostValue::Kind::Unique,
                        std::exchange(next_, next_ + HostProgram::functionAlignment)};
}

FunctionValues::Table FunctionValues::tableOf(const UnitCode &code) const {
  Table table;
  for (StringRef name : keysByName_.at(&code).keys())
    table.emplace(name, *find(code, name));
  return table;
}

void FunctionValues::adopt(const UnitCode &code, const Table &given) {
  Table table = given;
  // Another file may take an address that the unit's own has not.
  for (auto [index, function] : llvm::enumerate(facts_.host.functions))
    if (Function *device = code.deviceVersionOf(index); device && function.isAddressTaken) {
      HostValue address{HostValue::Kind::Address, 0, function.symbol};
      if (HostValue &value = table.emplace(device->name(), address).first->second;
          value.kind != HostValue::Kind::Address)
        value = address;
    }
  llvm::StringMap<StringRef> &keys = keysByName_[&code];
  for (const auto &[name, value] : table)
    keys[name] = values_.try_emplace(std::to_string(values_.size()), value).first->first();
  next_ = firstNumberAtLoad;
}

const HostValue *FunctionValues::find(const UnitCode &code, StringRef function) const {
  const llvm::StringMap<StringRef> &keys = keysByName_.at(&code);
  auto key = keys.find(function);
  return key == keys.end() ? nullptr : &*values_.find(key->second)->second;
}

} // namespace ptxopt
