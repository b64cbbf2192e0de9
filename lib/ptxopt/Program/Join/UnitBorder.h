// The side that a unit's module turns to other files: its open kernels, the targets that it knows,
// and the places of its variables and vtables.
//
// A file's own link notes them. A link at load time compares its module with those notes, keeps the
// kernels that have something new to call, and binds the rest to what is loaded.

#pragma once

#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Program/Join/JoinPlan.h"

namespace ptxopt {

struct News;

/// The unit that a symbol of the module comes from, and its name in that unit's code.
struct Origin {
  size_t unit;
  std::string name;
};

class UnitBorder {
public:
  /// `builders` has the unit whose kernels store each copy of another module's vtable.
  UnitBorder(const JoinPlan &plan, size_t unit, Module &module, HostProgram &host,
             llvm::DenseMap<const Symbol *, Origin> origins,
             const llvm::DenseMap<const Symbol *, size_t> &builders,
             const llvm::DenseSet<Function *> &typeAskers);

  /// In a link at load time, only those that are linked again.
  const std::set<std::string> &openKernels() const { return openKernels_; }
  const std::set<KnownTarget> &targets() const { return targets_; }

  /// For a link at load time: makes the module use the loaded variables and vtables.
  Error bind();

  /// For the file's own link: has the passes add the unit's table of places. That is the same for
  /// all GPUs, and so also has room for `others`.
  void publish(const std::set<HostSymbol> &others);
  /// Those of that table, and what the start-up code must know of them.
  const std::vector<HostSymbol> &published() const { return published_; }
  const std::map<std::string, size_t> &managed() const { return managed_; }
  const std::map<size_t, OpenUnit::DeviceClass> &deviceClasses() const { return deviceClasses_; }

private:
  void namePlaces(const llvm::DenseMap<const Symbol *, size_t> &builders);
  std::string nameOf(const Symbol &symbol) const;
  bool isForeign(const Symbol &symbol) const;
  News findTargets();

  const JoinPlan &plan_;
  size_t unit_;
  Module &module_;
  HostProgram &host_;
  llvm::DenseMap<const Symbol *, Origin> origins_;
  /// The variables and vtables that some loaded module has, or that the module itself is to have.
  llvm::MapVector<Variable *, HostSymbol> places_;
  std::set<std::string> openKernels_;
  std::set<KnownTarget> targets_;
  std::vector<HostSymbol> published_;
  std::map<std::string, size_t> managed_;
  std::map<size_t, OpenUnit::DeviceClass> deviceClasses_;
};

/// How the name begins of the table of a unit's places. The unit's index follows.
inline constexpr llvm::StringLiteral placesPrefix = "__ptxopt_places_";

/// The place of the copy of a vtable that the kernels of `builder` store.
HostSymbol placeOfVtable(const JoinPlan &plan, size_t builder, const Origin &vtable);

} // namespace ptxopt
