#include "ptxopt/Program/Join/UnitBorder.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Host/Source/VirtualCalls.h"
#include "ptxopt/Program/Join/GroupNames.h"
#include "ptxopt/Program/Join/OpenKernels.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Portable/LibraryNotes.h"

namespace ptxopt {

static std::string scopeOf(const Unit &unit) {
  return HostSymbol::placeMark + std::to_string(unit.indexInFile);
}

/// See LibraryNotes.h. With no name, it is the first place of its unit.
static HostSymbol placeOfNotes(const Unit &unit) { return {{}, scopeOf(unit), unit.file}; }

static std::string nameInFile(const JoinPlan &plan, const Origin &origin) {
  return scopeOf(plan.units[origin.unit]) + " " + origin.name;
}

HostSymbol placeOfVtable(const JoinPlan &plan, size_t builder, const Origin &vtable) {
  size_t file = plan.units[vtable.unit].file;
  return {nameInFile(plan, vtable),
          plan.units[builder].file == file ? scopeOf(plan.units[builder])
                                           : std::string(1, HostSymbol::placeMark),
          file};
}

UnitBorder::UnitBorder(const JoinPlan &plan, size_t unit, Module &module, HostProgram &host,
                       llvm::DenseMap<const Symbol *, Origin> origins,
                       const llvm::DenseMap<const Symbol *, size_t> &builders,
                       const llvm::DenseSet<Function *> &typeAskers)
    : plan_(plan), unit_(unit), module_(module), host_(host), origins_(std::move(origins)) {
  namePlaces(builders);
  News news = findTargets();
  for (Function *kernel : plan.atLoad ? findKernelsThatMeet(news, module, typeAskers)
                                      : findOpenKernels(module, typeAskers))
    openKernels_.insert(kernel->name().str());
}

std::string UnitBorder::nameOf(const Symbol &symbol) const {
  auto origin = origins_.find(&symbol);
  return origin == origins_.end() ? symbol.name().str() : nameInFile(plan_, origin->second);
}

bool UnitBorder::isForeign(const Symbol &symbol) const {
  auto origin = origins_.find(&symbol);
  return origin != origins_.end() &&
         plan_.units[origin->second.unit].file != plan_.units[unit_].file;
}

void UnitBorder::namePlaces(const llvm::DenseMap<const Symbol *, size_t> &builders) {
  for (Variable *variable : module_.variables()) {
    auto origin = origins_.find(variable);
    if (origin == origins_.end() || !variable->size().value_or(0) ||
        (variable->space != StateSpace::Global && variable->space != StateSpace::Const))
      continue;
    const Unit &owner = plan_.units[origin->second.unit];
    if (isUnitState(*variable)) {
      // A joint module gives some variables other names.
      places_[variable] = {nameInUnit(origin->second.name).str(), scopeOf(owner), owner.file};
    } else if (isObjectVtable(*variable)) {
      auto copied = builders.find(variable);
      places_[variable] =
          placeOfVtable(plan_, copied == builders.end() ? unit_ : copied->second, origin->second);
    }
  }
}

News UnitBorder::findTargets() {
  News news;
  auto add = [&](const HostSymbol &holder, Function *function) {
    KnownTarget target{holder, function ? nameOf(*function) : ""};
    bool isNew = plan_.atLoad && !plan_.atLoad->units[unit_].targets.contains(target);
    if (function && (isNew || isForeign(*function)))
      news.targets.insert(function);
    targets_.insert(std::move(target));
    return isNew;
  };
  auto addVtable = [&](Variable &vtable, const HostSymbol &holder, bool hasVirtualBases) {
    bool isNew = add(holder, nullptr);
    news.hasClasses |= isNew;
    news.hasVirtualBases |= isNew && hasVirtualBases;
    forEachFunctionAddress(vtable, [&](Operand &, Function &function) { add(holder, &function); });
  };

  for (auto [index, vtable] : llvm::enumerate(host_.vtables))
    if (Variable *twin = findTwin(module_, index))
      addVtable(*twin, vtable.symbol, vtable.hasVirtualBases);
  for (const auto &[variable, place] : places_)
    if (isObjectVtable(*variable))
      addVtable(*variable, place, hasVirtualBases(*variable));
  news.hasClasses |= llvm::any_of(plan_.facts.types.vtables(), [&](const auto &vtable) {
    return vtable.table->symbol.file != plan_.units[unit_].file;
  });
  news.hasClasses |= !plan_.facts.typeCopies.empty();

  // The loaded code has no copy of another file's table, even if it knows the functions in it.
  std::set<HostSymbol> inOtherTables;
  for (const HostTable &table : host_.tables)
    if (table.symbol.file != plan_.units[unit_].file)
      inOtherTables.insert(table.functions.begin(), table.functions.end());

  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module_);
  for (Function *function : graph.addressTaken())
    if (!graph.isOnlyVirtual(*function)) {
      HostValue value = host_.valueOf(*function);
      add(value.kind == HostValue::Kind::Address ? value.symbol
                                                 : HostSymbol{{}, {}, plan_.units[unit_].file},
          function);
      if (inOtherTables.contains(value.symbol))
        news.targets.insert(function);
    }
  for (Function *function : module_.definedFunctions())
    if (isForeign(*function))
      news.foreign.insert(function);
  return news;
}

Error UnitBorder::bind() {
  host_.boundVariables[&libraryNotes(module_)] = placeOfNotes(plan_.units[unit_]);
  for (const auto &[variable, place] : places_) {
    if (module_.lookUp(variable->name()) != variable)
      continue;
    if (isObjectVtable(*variable)) {
      makeTwinOf(*variable, place, module_, host_);
      continue;
    }
    size_t owner = origins_.at(variable).unit;
    ArrayRef<HostSymbol> loaded = plan_.atLoad->units[owner].places;
    if (std::ranges::binary_search(loaded, place)) {
      host_.boundVariables[variable] = place;
      continue;
    }
    // The compiler has dropped a variable that the loaded code never writes or never reads, and the
    // module may have one of its own. But it may also have split one.
    if (owner != unit_ || llvm::any_of(loaded, [](const HostSymbol &each) {
          return StringRef(each.name).contains('$');
        }))
      return makeError({plan_.records[plan_.units[owner].records.front()].name},
                       "the loaded code lacks the variable '" + sourceName(place.name) +
                           "'; give it external linkage");
  }
  return Error::success();
}

static bool mayBeReadOnHost(Variable &vtable, const std::set<std::string> &hostCalls) {
  bool found = hostCalls.contains(VirtualCalls::anyType.str());
  forEachFunctionAddress(vtable, [&](Operand &, Function &function) {
    found |= hostCalls.contains(slotName(function.name()));
  });
  return found;
}

void UnitBorder::publish(const std::set<HostSymbol> &others) {
  std::map<HostSymbol, Variable *> all;
  for (const auto &[variable, place] : places_)
    if (place.unit == scopeOf(plan_.units[unit_]))
      all.emplace(place, variable);
  if (!openKernels_.empty())
    all.emplace(placeOfNotes(plan_.units[unit_]), &libraryNotes(module_));
  for (const HostSymbol &place : others)
    all.emplace(place, nullptr);

  host_.placesName = (placesPrefix + Twine(unit_)).str();
  for (const auto &[place, variable] : all) {
    // No initializer can hold the address of a managed variable.
    bool isManaged = variable && !variable->attributes.empty();
    if (isManaged)
      managed_[variable->name().str()] = published_.size();
    if (variable && isObjectVtable(*variable) &&
        mayBeReadOnHost(*variable, plan_.facts.hostCalls)) {
      std::string name = shortName(origins_.at(variable).name);
      deviceClasses_[published_.size()] = {StringRef(name).split("vtable for ").second.str(),
                                           *variable->size()};
    }
    published_.push_back(place);
    host_.places.push_back(isManaged ? nullptr : variable);
  }
}

} // namespace ptxopt
