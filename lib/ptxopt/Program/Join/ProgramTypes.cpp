#include "ptxopt/Program/Join/ProgramTypes.h"

#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Host/Match/EntityKeys.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {

static bool namesLocalEntity(const NamePart &part, llvm::DenseSet<const NamePart *> &seen) {
  return seen.insert(&part).second &&
         (llvm::is_contained({NamePart::Local, NamePart::Closure, NamePart::Unnamed}, part.kind) ||
          llvm::any_of(part.parts, [&](auto *each) { return namesLocalEntity(*each, seen); }));
}

static ArrayRef<const NamePart *> typesIn(const NamePart &root) {
  if (root.kind == NamePart::Vtable && root.parts.size() == 1)
    return root.parts;
  if (root.kind == NamePart::Function && root.parts.front()->kind == NamePart::Instance)
    return ArrayRef(root.parts.front()->parts).drop_front();
  return {};
}

void addNamedTypes(const Module &module, const UnitRecord &record, NamedTypes &types) {
  std::optional<EntityKeys> keys;
  for (Symbol *symbol : module.symbols()) {
    auto *variable = dyn_cast<Variable>(symbol);
    if (variable ? !isVtable(*variable) : !typeQueryOf(*symbol))
      continue;
    StringRef bare = symbol->name().split("$$").first;
    MangledName name(bare);
    if (!name.root() || types.contains(symbol->name()))
      continue;
    if (!keys)
      keys.emplace(llvm::map_to_vector(
          module.symbols(), [](Symbol *each) { return each->name().split("$$").first; }));
    for (const NamePart *type : typesIn(*name.root())) {
      llvm::DenseSet<const NamePart *> seen;
      types[symbol->name()].push_back({keys->of(*type), name.spell(*type), &record,
                                       isLocalToUnit(bare), namesLocalEntity(*type, seen)});
    }
  }
}

ProgramTypes::ProgramTypes(ArrayRef<UnitRecord> units, ArrayRef<std::optional<HostTypes>> linked) {
  for (const UnitRecord &unit : units)
    if (unit.host->types)
      add(*unit.host->types, &unit, unit.file);
  for (auto [file, types] : llvm::enumerate(linked))
    if (types)
      add(*types, nullptr, file);
}

void ProgramTypes::add(const HostTypes &types, const UnitRecord *record, size_t file) {
  // The linked file cannot tell whose local symbols are whose, and the units have told already.
  auto isNew = [&](const ByKey &known, StringRef key, const HostSymbol &symbol) {
    auto same = known.find(key);
    return record || same == known.end() || llvm::none_of(same->second, [&](auto &each) {
             return each.first.name == symbol.name && !each.first.unit.empty();
           });
  };
  for (const HostTypes::Type &type : types.types) {
    if (!isNew(typesByKey_, type.key, type.symbol))
      continue;
    typesByKey_[type.key][type.symbol].insert(record);
    hasTypeWithoutKey_ |= record && type.key.empty();
    if (type.isDescribed)
      descriptions_[type.symbol].push_back({&type, record, file});
  }
  for (const HostTypes::Vtable &vtable : types.vtables) {
    if (!isNew(vtablesByKey_, vtable.key, vtable.symbol))
      continue;
    std::set<const UnitRecord *> &users = vtablesByKey_[vtable.key][vtable.symbol];
    if (users.empty())
      vtables_.push_back({&vtable, record, file});
    users.insert(record);
  }
}

const HostSymbol *ProgramTypes::find(const ByKey &symbols, const DeviceType &type, bool inAnyFile) {
  auto same = symbols.find(type.key);
  if (type.key.empty() || same == symbols.end())
    return nullptr;
  const HostSymbol *external = nullptr;
  for (const auto &[symbol, users] : same->second)
    if (users.contains(type.record))
      return &symbol;
    else if (symbol.unit.empty() && !isLocalToUnit(symbol.name) &&
             (inAnyFile || symbol.file == type.record->file))
      external = &symbol;
  return external;
}

const HostSymbol *ProgramTypes::typeInfoOf(const DeviceType &type) const {
  return find(typesByKey_, type, /*inAnyFile=*/true);
}

const HostSymbol *ProgramTypes::vtableOf(const DeviceType &type) const {
  return find(vtablesByKey_, type, /*inAnyFile=*/false);
}

const HostTypes::Type *ProgramTypes::describe(const HostSymbol &type, const UnitRecord *record,
                                              size_t file) const {
  auto found = descriptions_.find(type);
  if (found == descriptions_.end())
    return nullptr;
  // Two plugins may each have a class of this name.
  auto nearness = [&](const Description &each) {
    return std::pair(record && each.record == record, each.file == file);
  };
  return std::ranges::max_element(found->second, {}, nearness)->type;
}

} // namespace ptxopt
