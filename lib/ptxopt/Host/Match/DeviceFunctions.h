// Tells which device function is the twin of a host function.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Host/Match/EntityKeys.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

class DeviceFunctions {
public:
  explicit DeviceFunctions(const Module &module);

  /// `isOwnUnit` says whether the module is of the unit in which `function` was seen.
  Function *find(const HostFunction &function, bool isOwnUnit) const;

  /// The kernel that the host launches by this function, which was seen in the module's unit.
  Function *findKernel(const HostFunction &function) const;

  const EntityKeys &keys() const { return index_.keys; }

private:
  struct Index {
    using Table = llvm::StringMap<SmallVector<Function *, 1>>;

    Index(const Module &module, bool trustsNumbers);
    /// `deleters` are by the key of their class.
    void addStandIns(Function &destroyer, const llvm::StringMap<Function *> &deleters);

    EntityKeys keys;
    Table byKey, kernels;
    /// Those local to the unit, by their name alone.
    Table byPlainName;
    /// The stand-ins for destructors, by the keys of these.
    llvm::StringMap<Function *> standIns;
  };

  Function *find(const Index &index, const HostSymbol &symbol, StringRef key, bool isOwnUnit) const;

  const Module &module_;
  Index index_;
  /// For units of the first release. It is made when the first is met.
  mutable std::optional<Index> firstReleaseIndex_;
};

} // namespace ptxopt
