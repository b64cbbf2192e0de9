// The host's type information for the whole program, and which of it the device's names stand for.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Program/Units/UnitRecord.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

/// A type, as the name of a device symbol has it.
struct DeviceType {
  /// See EntityKeys.
  std::string key;
  std::string spelling;
  const UnitRecord *record;
  /// Whether the symbol is local to its unit, and whether it names a lambda or a local class.
  bool isLocal, namesLocalEntity;
};

/// By symbol: the class of each vtable, and the arguments of each query (see TypeQueries.h).
using NamedTypes = llvm::StringMap<SmallVector<DeviceType, 2>>;
void addNamedTypes(const Module &module, const UnitRecord &record, NamedTypes &types);

class ProgramTypes {
public:
  ProgramTypes() = default;
  /// These must outlive this. `linked` has what the trial link of each file has shown.
  ProgramTypes(ArrayRef<UnitRecord> units, ArrayRef<std::optional<HostTypes>> linked);

  struct Vtable {
    const HostTypes::Vtable *table;
    /// Null if only the linked file has it.
    const UnitRecord *record;
    size_t file;
  };
  ArrayRef<Vtable> vtables() const { return vtables_; }

  /// Null if the host has none.
  const HostSymbol *typeInfoOf(const DeviceType &type) const;
  const HostSymbol *vtableOf(const DeviceType &type) const;
  /// Whether the host may have the type, although typeInfoOf does not find it.
  bool mayBeUnmatched(const DeviceType &type) const {
    return type.key.empty() || (type.namesLocalEntity && hasTypeWithoutKey_);
  }

  /// Null if no file describes the class. Two units may have classes of one name that never meet,
  /// so the description of `record` comes first.
  const HostTypes::Type *describe(const HostSymbol &type, const UnitRecord *record,
                                  size_t file) const;

private:
  struct Description {
    const HostTypes::Type *type;
    const UnitRecord *record;
    size_t file;
  };
  void add(const HostTypes &types, const UnitRecord *record, size_t file);

  /// With each symbol, the units that name it.
  using ByKey = llvm::StringMap<std::map<HostSymbol, std::set<const UnitRecord *>>>;
  static const HostSymbol *find(const ByKey &symbols, const DeviceType &type, bool inAnyFile);

  ByKey typesByKey_, vtablesByKey_;
  std::map<HostSymbol, std::vector<Description>> descriptions_;
  std::vector<Vtable> vtables_;
  bool hasTypeWithoutKey_ = false;
};

} // namespace ptxopt
