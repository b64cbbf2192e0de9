// The device code of a unit for one GPU, as the link reads it from the unit's record.
//
// The units of a device link (-rdc) name one another's symbols, so together they count as one.

#pragma once

#include "ptxopt/Analysis/PointerFlow.h"
#include "ptxopt/Program/Join/ProgramFacts.h"
#include "ptxopt/Program/Units/DeviceTypes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// Whether each unit has its own, which the host can name.
bool isUnitState(const Symbol &symbol);
/// Those, and kernels.
bool isRegistered(const Symbol &symbol);

using Renames = std::map<std::string, std::string>;

/// The records that make up one unit, and what holds for all its architectures.
struct Unit {
  /// Indices among the program's records.
  std::vector<size_t> records;
  DeviceTypes types = {};
  /// New names for those of its kernels and variables that would clash in a joint module.
  Renames renames = {};
  /// As HostSymbol::file, and its index among the units of that file.
  size_t file = 0, indexInFile = 0;

  StringRef newNameOf(StringRef name) const {
    auto found = renames.find(name.str());
    return found == renames.end() ? name : StringRef(found->second);
  }

  static std::vector<Unit> collect(ArrayRef<UnitRecord> records);
};

class UnitCode {
public:
  /// `sources` chooses the PTX of each of the unit's records.
  static Expected<std::unique_ptr<UnitCode>> read(const Unit &unit, std::vector<size_t> sources,
                                                  ArrayRef<UnitRecord> records,
                                                  const ProgramFacts &facts);

  const Unit &unit() const { return unit_; }
  const UnitRecord &firstRecord() const { return records_[unit_.records.front()]; }
  /// Tells it from the unit's code for other GPUs.
  std::string sourcesKey() const;
  bool isRelocatable() const { return firstRecord().isRelocatable(); }

  /// The PTX as nvcc makes it, and with the functions that it drops. These two are only to be read.
  Module &stock() const { return *stock_; }
  Module &kept() const { return *kept_; }
  PointerFlow &flow() { return *flow_; }

  /// Whether the unit's own cubin would go wrong with portable pointers.
  bool usesPointers() const { return usesPointers_; }
  /// The version in kept() of a function of ProgramFacts::host, or null.
  Function *deviceVersionOf(size_t hostFunction) const { return versions_.lookup(hostFunction); }
  /// The names of its kernels, by the index of the host function that launches each.
  const std::map<size_t, std::string> &kernels() const { return kernels_; }
  /// The types in the name of one of its vtables or type queries. None for any other symbol.
  ArrayRef<DeviceType> typesOf(StringRef symbol) const {
    auto found = namedTypes_.find(symbol);
    return found == namedTypes_.end() ? ArrayRef<DeviceType>() : found->second;
  }
  /// Whether this unit's weak definition gave way to another.
  bool isOverridden(const Function &function) const {
    return overridden_.contains(function.name());
  }
  /// Whether nvcc's own build has the function in a form that a pointer can call.
  bool isCallableInStock(StringRef function) const { return callable_.contains(function); }

  enum class Build : uint8_t {
    Stock,
    Kept,
    /// Kept, but the kernels that have no part in calls through pointers are those of Stock.
    Mixed,
  };
  /// A new module, with Unit::renames applied.
  Expected<std::unique_ptr<Module>> load(Build build, DiagnosticEngine &diagnostics) const;

private:
  UnitCode(const Unit &unit, std::vector<size_t> sources, ArrayRef<UnitRecord> records)
      : unit_(unit), sources_(std::move(sources)), records_(records) {}

  using Modules = std::vector<std::unique_ptr<Module>>;
  Expected<Modules> parse(bool isKept) const;
  void separateLocalNames(Modules &stock, Modules &kept);
  void renameLocals(Module &module, size_t part) const;
  /// By name, since the link of several records keeps one copy of an inline function.
  std::map<size_t, std::string> matchHostFunctions(const Modules &kept, const ProgramFacts &facts);

  const Unit &unit_;
  std::vector<size_t> sources_;
  ArrayRef<UnitRecord> records_;
  /// For each record, the file-local names that an earlier one has too.
  std::vector<llvm::StringSet<>> clashes_;

  std::unique_ptr<Module> stock_, kept_;
  std::optional<PointerFlow> flow_;
  llvm::DenseMap<size_t, Function *> versions_;
  std::map<size_t, std::string> kernels_;
  llvm::StringSet<> overridden_, callable_;
  NamedTypes namedTypes_;
  bool usesPointers_ = false;
};

} // namespace ptxopt
