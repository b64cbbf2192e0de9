// Rewrites one module of a binary file, in steps that rewriteBinary runs side by side.

#pragma once

#include "ptxopt/Binary/BinaryFile.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Binary/FatbinContents.h"
#include "ptxopt/Driver/Binary/RewriteBinary.h"

namespace ptxopt {

class ModuleRewriter {
public:
  ModuleRewriter(const GpuModule &module, StringRef fileName, const BinaryRewriteOptions &options)
      : module_(module), fileName_(fileName), options_(options) {}

  /// Step 1: runs the passes, and finds the entries that are out of date.
  Error rewritePtx(DiagnosticEngine &diagnostics);
  /// Writes what the passes printed, which was held back so that modules do not mix.
  void flushPassOutput();
  /// For a device link whose units have changed: its cubins are out of date too.
  void invalidateLink(bool canRelink);
  /// Step 2: applies the policy for entries that cannot be rebuilt.
  Error handleStaleEntries(DiagnosticEngine &diagnostics);

  /// Step 3, for each of outdatedCubins(): assembles it, or links it from these fat binaries.
  /// Several may run at once.
  Error assembleCubin(size_t index, DiagnosticEngine &diagnostics);
  Error linkCubin(size_t index, ArrayRef<std::string> units, DiagnosticEngine &diagnostics);

  /// The fat binary as it stands.
  std::string fatbin() const;

  const GpuModule &module() const { return module_; }
  /// Whether the filters chose any of it.
  bool isSelected() const { return !selected_.empty(); }
  bool changed() const;
  /// Whether it was linked from -rdc units, and has code but no PTX.
  bool isDeviceLink() const;
  bool hasStaleEntries() const { return !stale_.empty(); }
  /// Indices of entries.
  ArrayRef<size_t> outdatedCubins() const { return outdated_; }
  /// A measure of the time that one of them takes.
  uint64_t workFor(size_t index) const {
    return entries_[entries_[index].source.value_or(index)].entry->size();
  }

private:
  Expected<bool> definesWantedFunction() const;
  void selectEntries();
  Error rewriteEntry(size_t index, DiagnosticEngine &diagnostics);
  void addRequestedCubins();
  void findOutdatedEntries();
  void warnOfWhatIsLeft(DiagnosticEngine &diagnostics) const;

  std::string describe(ArrayRef<size_t> indices) const;
  StringRef whyEntriesAreStale() const;
  Error retype(size_t index);

  Expected<std::unique_ptr<Module>> parseCurrentPtx(size_t index) const;
  Error storeCubin(size_t index, Expected<Assembled> assembled, DiagnosticEngine &diagnostics);

  bool hasAny(ArrayRef<size_t> indices, EntryKind kind) const;
  /// As in "app(module 3, sm_90)".
  std::string entryName(size_t index) const;
  /// Adds the module's name to an error that does not say where it happened.
  Error located(Error error) const;

  const GpuModule &module_;
  StringRef fileName_;
  const BinaryRewriteOptions &options_;
  std::vector<EntryInfo> entries_;
  /// For each entry its new bytes, if it has changed. Those of a dropped entry are empty.
  std::vector<std::optional<std::string>> replacements_;
  std::vector<size_t> selected_;
  std::vector<size_t> outdated_;
  std::vector<size_t> stale_;
  std::string passOutput_;
  std::string passLog_;
};

} // namespace ptxopt
