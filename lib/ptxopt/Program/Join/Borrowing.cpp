#include "ptxopt/Program/Join/Borrowing.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Join/TypeAnswers.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {
namespace {

/// The calls of one signature in the code that a unit wrote.
struct CallKind {
  const Signature *signature;
  size_t author;
};

/// What a unit has settled, and the calls that it has come to have.
struct Borrower {
  std::vector<CallKind> calls;
  /// The arguments of each of its queries about an object's class.
  std::vector<ArrayRef<DeviceType>> queries;
  std::map<HostValue, UnitSymbol> targets;
  std::map<std::pair<Symbol *, size_t>, size_t> vtables;
  llvm::DenseSet<Symbol *> pointers;
};

/// The hierarchies that a vtable's functions belong to. Empty if it may be in any.
using Hierarchies = std::set<std::string>;

class NeedFinder {
public:
  NeedFinder(const BorrowingInput &input, DiagnosticEngine &diagnostics)
      : input_(input), units_(input.units), host_(input.facts.host), diagnostics_(diagnostics),
        needs_(units_.size()), borrowers_(units_.size()) {}

  std::vector<Needs> run() {
    findHostVersions();
    findOffers();
    for (size_t unit = 0; unit < units_.size(); ++unit)
      for (Symbol *symbol : units_[unit] ? units_[unit]->kept().symbols() : std::vector<Symbol *>())
        if (isRegistered(*symbol))
          addCode(unit, {unit, symbol});
    while (std::exchange(hasGrown_, false)) {
      takeDefinitions();
      for (size_t unit = 0; unit < units_.size(); ++unit)
        if (!borrowers_[unit].calls.empty()) {
          takeHostFunctions(unit);
          takePointers(unit);
          takeVtables(unit);
        }
    }
    for (size_t unit = 0; unit < units_.size(); ++unit)
      takeVtablesToAskAbout(unit);
    return std::move(needs_);
  }

private:
  void findHostVersions() {
    versions_.resize(host_.functions.size());
    for (auto [index, versions, users] : llvm::enumerate(versions_, input_.facts.users)) {
      for (size_t unit = 0; unit < units_.size(); ++unit)
        if (Function *device = units_[unit] ? units_[unit]->deviceVersionOf(index) : nullptr)
          versions.push_back({unit, device});
      std::ranges::stable_partition(versions, [&, &users = users](UnitSymbol version) {
        return llvm::any_of(units_[version.unit]->unit().records,
                            [&](size_t record) { return llvm::is_contained(users, record); });
      });
      std::ranges::stable_partition(versions, [&, index = index](UnitSymbol version) {
        return fileOf(version.unit) == host_.functions[index].symbol.file;
      });
    }

    // A function in several vtables is in the hierarchy of each.
    llvm::DenseSet<size_t> inAny;
    hostHierarchies_.resize(host_.functions.size());
    for (const HostVtable &vtable : host_.vtables) {
      std::vector<size_t> slots;
      std::vector<UnitSymbol> functions;
      for (const auto &word :
           llvm::concat<const HostVtable::Word>(vtable.words, vtable.deviceWords))
        if (word.function) {
          slots.push_back(*word.function);
          llvm::append_range(functions, ArrayRef(versions_[*word.function]).take_front());
        }
      Hierarchies hierarchies = hierarchiesOf(functions, vtable.hasVirtualBases);
      for (size_t slot : slots) {
        hostHierarchies_[slot].insert(hierarchies.begin(), hierarchies.end());
        if (hierarchies.empty())
          inAny.insert(slot);
      }
    }
    for (size_t slot : inAny)
      hostHierarchies_[slot].clear();
  }

  void findOffers() {
    SmallVector<UnitSymbol> pending;
    for (const std::vector<UnitSymbol> &versions : versions_)
      llvm::append_range(pending, versions);
    for (auto [unit, code] : llvm::enumerate(units_))
      for (Symbol *symbol : code ? code->kept().symbols() : std::vector<Symbol *>())
        if (isa<Function>(symbol) && !isRegistered(*symbol) &&
            input_.facts.exported.contains(symbol->name().str()))
          pending.push_back({unit, symbol});
    while (!pending.empty()) {
      UnitSymbol next = pending.pop_back_val();
      if (!needs_[next.unit].offered.insert(next.symbol))
        continue;
      forEachGlobalReference(*next.symbol,
                             [&](Symbol &used) { pending.push_back({next.unit, &used}); });
      if (std::optional<UnitSymbol> definition = findDefinition(next.unit, next))
        pending.push_back(*definition);
    }
  }

  size_t fileOf(size_t unit) const { return units_[unit]->unit().file; }

  /// The front end's C does not show every virtual base.
  Hierarchies hierarchiesOf(ArrayRef<UnitSymbol> functions, bool hasVirtualBases) const {
    Hierarchies hierarchies;
    for (UnitSymbol function : hasVirtualBases ? ArrayRef<UnitSymbol>() : functions) {
      StringRef name = function.symbol->name();
      // A stand-in for a destructor is no member.
      if (name.contains("__ptxopt_"))
        continue;
      std::optional<std::string> hierarchy = input_.types.hierarchyOf(typesOf(function.unit), name);
      if (!hierarchy)
        return {};
      hierarchies.insert(*hierarchy);
    }
    return hierarchies;
  }

  const DeviceTypes &typesOf(size_t unit) const { return units_[unit]->unit().types; }

  void addCode(size_t unit, UnitSymbol root) {
    llvm::SetVector<Symbol *> &code = needs_[unit].code[root.unit];
    PointerFlow &flow = units_[root.unit]->flow();
    size_t next = code.size();
    for (code.insert(root.symbol); next < code.size(); ++next) {
      Symbol &symbol = *code[next];
      hasGrown_ = true;
      forEachGlobalReference(symbol, [&](Symbol &used) { code.insert(&used); });
      for (Function *function : flow.escapingFrom(symbol))
        pointers_.insert({function, root.unit});
      if (std::optional<UnitSymbol> definition = findDefinition(unit, {root.unit, &symbol}))
        calledElsewhere_.emplace_back(unit, fileOf(root.unit), *definition);
      if (std::optional<TypeQuery> query = typeQueryOf(symbol); query && isAboutObject(*query))
        borrowers_[unit].queries.push_back(units_[root.unit]->typesOf(symbol.name()));
      if (auto *function = dyn_cast<Function>(&symbol))
        for (const CallSite *call : flow.openCallsIn(*function))
          addCall(unit, {call->signature(), root.unit});
      else if (isObjectVtable(cast<Variable>(symbol)))
        vtables_.push_back({{root.unit, &symbol}, unit, {}});
    }
  }

  /// Null unless the symbol is a function that another unit defines, in code that `unit` can take.
  std::optional<UnitSymbol> findDefinition(size_t unit, UnitSymbol named) const {
    auto *declaration = dyn_cast<Function>(named.symbol);
    if (!declaration || !needsAnotherUnit(*declaration))
      return std::nullopt;
    size_t file = fileOf(named.unit);
    if (auto import = input_.facts.imports.find({file, declaration->name().str()});
        import != input_.facts.imports.end())
      file = import->second;
    for (auto [owner, code] : llvm::enumerate(units_))
      if (auto *function = dyn_cast_if_present<Function>(
              code && fileOf(owner) == file ? code->kept().lookUp(declaration->name()) : nullptr);
          function && function->resolveAlias().isDefined() && !function->isKernel &&
          !code->isOverridden(*function) &&
          passSameValues(function->signature, declaration->signature) &&
          canLink(units_[unit]->kept(), code->kept()))
        return UnitSymbol{owner, function};
    return std::nullopt;
  }

  /// The function itself if it has a body.
  std::optional<UnitSymbol> definitionOf(size_t unit, UnitSymbol function) const {
    return cast<Function>(function.symbol)->isDefined() ? function : findDefinition(unit, function);
  }

  void takeDefinitions() {
    while (!calledElsewhere_.empty()) {
      auto [unit, file, definition] = calledElsewhere_.pop_back_val();
      needs_[unit].definitions.emplace(std::pair(file, definition.symbol->name()), definition);
      if (definition.unit == unit)
        needs_[unit].ownTargets.insert(definition.symbol);
      addCode(unit, definition);
    }
  }

  /// Whether the function calls one that no unit defines, perhaps by way of other units.
  bool lacksDefinitions(size_t unit, UnitSymbol function) const {
    llvm::SetVector<std::pair<size_t, Symbol *>> code;
    code.insert({function.unit, function.symbol});
    for (size_t next = 0; next < code.size(); ++next) {
      auto [owner, symbol] = code[next];
      forEachGlobalReference(*symbol,
                             [&, owner = owner](Symbol &used) { code.insert({owner, &used}); });
      if (std::optional<UnitSymbol> definition = findDefinition(unit, {owner, symbol}))
        code.insert({definition->unit, definition->symbol});
      else if (isa<Function>(symbol) && needsAnotherUnit(cast<Function>(*symbol)) &&
               !input_.facts.inLibraries.contains(symbol->name()))
        return true;
    }
    return false;
  }

  void addCall(size_t unit, CallKind call) {
    std::vector<CallKind> &calls = borrowers_[unit].calls;
    if (llvm::none_of(calls, [&](CallKind known) {
          return known.author == call.author && passSameValues(*known.signature, *call.signature);
        }))
      calls.push_back(call);
  }

  /// A call of the function's own unit may be under a cast that the types do not show.
  bool isCalledByPointer(size_t unit, UnitSymbol target) const {
    auto &function = cast<Function>(*target.symbol);
    return llvm::any_of(borrowers_[unit].calls, [&](CallKind call) {
      return fitsSignature(function, *call.signature) &&
             (call.author == target.unit ||
              input_.types.mayCall(typesOf(call.author), typesOf(target.unit), function.name()));
    });
  }

  bool isCalledVirtually(size_t unit, Function &function, const Hierarchies &hierarchies) const {
    return llvm::any_of(borrowers_[unit].calls, [&](CallKind call) {
      return fitsSignature(function, *call.signature) &&
             (hierarchies.empty() || llvm::any_of(hierarchies, [&](StringRef hierarchy) {
                return input_.types.mayCallMembersOf(typesOf(call.author), hierarchy);
              }));
    });
  }

  /// Whether a copy of the function can run in the unit's kernels.
  bool canRun(size_t unit, UnitSymbol target) {
    const Module &own = units_[unit]->kept(), &other = units_[target.unit]->kept();
    if (target.unit != unit && !canLink(own, other))
      return false;
    auto [known, isNew] = isResolved_.try_emplace(target.symbol);
    if (!isNew)
      return known->second;
    known->second = !lacksDefinitions(unit, target);
    if (!known->second)
      diagnostics_.warn({units_[target.unit]->firstRecord().name},
                        "'" + sourceName(target.symbol->name()) +
                            "' cannot be called on the device, since it needs a function that no "
                            "unit with portable-calls defines");
    return known->second;
  }

  /// Makes the function a target in the unit, or a copy of it that the unit has or has taken.
  std::optional<UnitSymbol> take(size_t unit, UnitSymbol target) {
    StringRef name = target.symbol->name();
    const HostValue *value = input_.values.find(*units_[target.unit], name);
    const HostValue *ownValue = input_.values.find(*units_[unit], name);
    auto *own = dyn_cast_if_present<Function>(units_[unit]->kept().lookUp(name));
    auto isAlike = [&](Symbol *other) {
      return passSameValues(cast<Function>(other)->signature,
                            cast<Function>(target.symbol)->signature);
    };
    std::map<HostValue, UnitSymbol> &targets = borrowers_[unit].targets;
    if (auto known = value ? targets.find(*value) : targets.end();
        known != targets.end() && isAlike(known->second.symbol))
      return known->second;
    if (value && ownValue && *value == *ownValue && own && own->isDefined() && isAlike(own) &&
        !units_[unit]->isOverridden(*own))
      target = {unit, own};
    if (!canRun(unit, target))
      return std::nullopt;
    if (value)
      targets.emplace(*value, target);
    if (target.unit == unit)
      needs_[unit].ownTargets.insert(target.symbol);
    addCode(unit, target);
    return target;
  }

  void takeHostFunctions(size_t unit) {
    for (auto [index, function, versions] : llvm::enumerate(host_.functions, versions_)) {
      if (versions.empty() || input_.facts.requestedFunctions.contains(index) ||
          needs_[unit].hostFunctions.contains(index))
        continue;
      Function *own = units_[unit]->deviceVersionOf(index);
      UnitSymbol version = own ? UnitSymbol{unit, own} : versions.front();
      if (function.isAddressTaken
              ? !isCalledByPointer(unit, version)
              : !isCalledVirtually(unit, cast<Function>(*version.symbol), hostHierarchies_[index]))
        continue;
      if (std::optional<UnitSymbol> taken = take(unit, version)) {
        needs_[unit].hostFunctions.emplace(index, *taken);
        if (versions.size() > 1 && !own)
          warnIfAmbiguous(unit, *taken);
      }
    }
  }

  void takePointer(size_t unit, UnitSymbol pointer) {
    if (pointer.unit == unit && needs_[unit].code[unit].contains(pointer.symbol) &&
        units_[unit]->isCallableInStock(pointer.symbol->name()))
      return;
    if (borrowers_[unit].pointers.contains(pointer.symbol) || !isCalledByPointer(unit, pointer))
      return;
    borrowers_[unit].pointers.insert(pointer.symbol);
    if (std::optional<UnitSymbol> taken = take(unit, pointer)) {
      needs_[unit].pointers.push_back(*taken);
      if (taken->symbol != pointer.symbol)
        warnIfAmbiguous(unit, *taken);
    }
  }

  void takePointers(size_t unit) {
    // Taking one may let out more.
    for (size_t next = 0; next < pointers_.size(); ++next) {
      auto [function, owner] = *(pointers_.begin() + next);
      if (std::optional<UnitSymbol> definition = definitionOf(unit, {owner, function}))
        takePointer(unit, *definition);
    }
    for (size_t owner = 0; owner < units_.size(); ++owner)
      if (owner != unit && units_[owner] && input_.takesRealAddresses(unit, owner))
        for (Function *function : units_[owner]->kept().definedFunctions())
          if (!function->isKernel && units_[owner]->stock().lookUp(function->name()))
            takePointer(unit, {owner, function});
  }

  void takeVtables(size_t unit) {
    for (size_t next = 0; next < vtables_.size(); ++next) { // NOLINT(modernize-loop-convert)
      Needs::Vtable offer = vtables_[next];
      if (offer.builder == unit)
        continue;
      auto &vtable = cast<Variable>(*offer.table.symbol);
      std::vector<Function *> slots;
      std::vector<UnitSymbol> functions;
      forEachFunctionAddress(vtable, [&](Operand &, Function &function) {
        if (auto definition = definitionOf(unit, {offer.table.unit, &function})) {
          slots.push_back(&function);
          functions.push_back(*definition);
        }
      });
      if (functions.empty() && !isVtable(vtable))
        continue;
      Hierarchies hierarchies = hierarchiesOf(functions, hasVirtualBases(vtable));
      for (auto [slot, function] : llvm::zip(slots, functions))
        if (isCalledVirtually(unit, cast<Function>(*function.symbol), hierarchies))
          if (std::optional<UnitSymbol> taken = take(unit, function))
            vtableFor(unit, offer).slots.insert({slot, *taken});
    }
  }

  void takeVtablesToAskAbout(size_t unit) {
    for (const Needs::Vtable &offer : vtables_) {
      auto &vtable = cast<Variable>(*offer.table.symbol);
      ArrayRef<DeviceType> type = units_[offer.table.unit]->typesOf(vtable.name());
      if (offer.builder != unit && !type.empty() &&
          llvm::any_of(borrowers_[unit].queries, [&](ArrayRef<DeviceType> query) {
            return !query.empty() && mayBeAskedAbout(input_.facts, query, vtable, type.front());
          }))
        vtableFor(unit, offer).isAskedAbout = true;
    }
  }

  Needs::Vtable &vtableFor(size_t unit, const Needs::Vtable &offer) {
    std::vector<Needs::Vtable> &vtables = needs_[unit].vtables;
    auto [entry, isNew] =
        borrowers_[unit].vtables.try_emplace({offer.table.symbol, offer.builder}, vtables.size());
    if (isNew)
      vtables.push_back(offer);
    return vtables[entry->second];
  }

  /// An inline function has one address, but without -rdc a copy in each unit.
  void warnIfAmbiguous(size_t unit, UnitSymbol taken) {
    if (llvm::any_of(reachableFrom(taken.symbol),
                     [](Symbol *each) { return isUnitState(*each); }) &&
        ambiguous_.insert(taken.symbol).second)
      diagnostics_.warn({units_[unit]->firstRecord().name},
                        "'" + sourceName(taken.symbol->name()) +
                            "' uses variables of which each unit has its own; called here through "
                            "a pointer or object from elsewhere, it uses those of " +
                            units_[taken.unit]->firstRecord().name);
  }

  const BorrowingInput &input_;
  ArrayRef<UnitCode *> units_;
  const HostProgram &host_;
  DiagnosticEngine &diagnostics_;
  std::vector<Needs> needs_;
  std::vector<Borrower> borrowers_;

  /// For each host function. Those of the units whose host code names it come first.
  std::vector<std::vector<UnitSymbol>> versions_;
  std::vector<Hierarchies> hostHierarchies_;
  /// What kernels let out: functions with their units, and vtables.
  llvm::MapVector<Function *, size_t> pointers_;
  std::vector<Needs::Vtable> vtables_;

  /// Definitions that a unit has yet to take, with the file of the code that calls each.
  SmallVector<std::tuple<size_t, size_t, UnitSymbol>> calledElsewhere_;

  llvm::DenseMap<Symbol *, bool> isResolved_;
  llvm::DenseSet<Symbol *> ambiguous_;
  bool hasGrown_ = false;
};

} // namespace

std::vector<Needs> findNeeds(const BorrowingInput &input, DiagnosticEngine &diagnostics) {
  return NeedFinder(input, diagnostics).run();
}

} // namespace ptxopt
