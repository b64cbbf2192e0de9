// A unit's own code together with what it borrows: the closed world that the passes run on.

#pragma once

#include "ptxopt/Program/Join/Lending.h"
#include "ptxopt/Program/Join/UnitBorder.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

class UnitModule {
public:
  UnitModule(const JoinPlan &plan, const Group &group, const Variant &variant, const Loans &loans,
             size_t unit)
      : plan_(plan), group_(group), variant_(variant), loans_(loans), unit_(unit),
        code_(*variant.units[unit]), needs_(variant.needs[unit]) {}

  size_t unit() const { return unit_; }

  /// The module before any pass. The members below then refer to it.
  Expected<std::unique_ptr<Module>> make(DiagnosticEngine &diagnostics);
  Expected<std::unique_ptr<Module>> makeStock() const;

  HostProgram host;
  std::optional<UnitBorder> border;

  /// A symbol that stands here for one of another unit of the group, which has it as `name`.
  struct Import {
    Symbol *copy;
    size_t owner;
    std::string name;
  };
  /// Variables and vtables, and with expose-fnaddr the functions too.
  std::vector<Import> imports;

  /// Whether the symbol comes from the unit's own code.
  bool isOwn(const Symbol &symbol) const;
  /// Null if the unit's own code has none of that name.
  Symbol *ownSymbol(StringRef name) const { return findCopy(unit_, name); }
  /// The name that a symbol has in the unit that it comes from.
  StringRef nameInUnit(const Symbol &symbol) const;

  /// The names of the constants that go to global memory.
  llvm::StringSet<> movedConstants;
  /// The places that the unit has for other GPUs.
  std::set<HostSymbol> otherPlaces;

private:
  UnitCode::Build chooseBuild(ArrayRef<Variable *> commonShared) const;
  Expected<std::unique_ptr<Module>> link(DiagnosticEngine &diagnostics);
  Error resolveCalls(Module &module, DiagnosticEngine &diagnostics);
  void assignKernelValues();
  void explainHostFunctions();
  Symbol *findCopy(size_t unit, StringRef name) const;
  Function *copyOf(UnitSymbol function) const;
  void addVtables(Module &module, SmallVectorImpl<Operand> &targets);
  ArrayRef<DeviceType> typesOf(const Symbol &symbol) const;
  /// Returns the index in `host.vtables` of each that is to take the place of one of the module's.
  llvm::MapVector<Symbol *, size_t> findVtablesToShare(Module &module);
  void dropUnreachable(Module &module) const;
  void assignValues(Module &module);
  void withholdWhatOverfills(Module &module, DiagnosticEngine &diagnostics);
  void adoptHostAddresses(Module &module);
  Error makeBorder(Module &module, const llvm::DenseSet<Function *> &typeAskers);
  size_t fileOf(size_t unit) const { return plan_.units[unit].file; }
  bool meets(size_t other) const { return llvm::is_contained(group_.units, other); }
  bool sharesAddressesWith(size_t other) const {
    return meets(other) && plan_.exposesAddresses(unit_) && plan_.exposesAddresses(other);
  }
  bool sharesVtables() const;

  const JoinPlan &plan_;
  const Group &group_;
  const Variant &variant_;
  const Loans &loans_;
  size_t unit_;
  const UnitCode &code_;
  const Needs &needs_;

  llvm::DenseMap<const Symbol *, Origin> origins_;
  std::map<std::pair<size_t, std::string>, Symbol *> copies_;
  /// What the copies of other modules' vtables stand for.
  llvm::DenseMap<const Symbol *, const Needs::Vtable *> copiedVtables_;
};

} // namespace ptxopt
