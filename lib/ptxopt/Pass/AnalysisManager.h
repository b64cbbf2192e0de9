// Computes analyses when they are asked for, and keeps them until the IR changes.

#pragma once

#include "llvm/ADT/DenseMap.h"

#include <memory>
#include <vector>

namespace ptxopt {

class Function;
class Module;

/// What a pass did, and so which analyses still hold.
enum class Changed : uint8_t {
  Nothing,
  /// Instructions or symbols changed, but every function has the same blocks and edges.
  Instructions,
  Everything,
};

inline Changed &operator|=(Changed &a, Changed b) { return a = std::max(a, b); }
inline Changed changedIf(bool changed, Changed what = Changed::Everything) {
  return changed ? what : Changed::Nothing;
}

/// An analysis is a class that is constructed from `(Function &, AnalysisManager &)`
/// or `(Module &, AnalysisManager &)`. One that looks only at blocks and edges says
/// so with `static constexpr bool dependsOnlyOnEdges = true`.
class AnalysisManager {
public:
  /// The reference lasts until the analysis is invalidated.
  template <class Analysis, class Unit> Analysis &get(Unit &unit) {
    static const char key = 0;
    if (void *result = find(&unit, &key))
      return *static_cast<Analysis *>(result);
    constexpr bool onlyEdges = requires { Analysis::dependsOnlyOnEdges; };
    auto result = std::make_shared<Analysis>(unit, *this);
    resultsFor(unit).push_back({&key, onlyEdges, result});
    return *result;
  }

  /// Drops what the change to this function outdates, which includes all module analyses.
  void invalidate(Function &function, Changed changed);
  void invalidateAll(Changed changed);

private:
  struct Result {
    const void *key;
    bool dependsOnlyOnEdges;
    std::shared_ptr<void> analysis;
  };
  using Results = std::vector<Result>;

  void *find(const void *unit, const void *key) const;
  Results &resultsFor(Function &function) { return results_[&function]; }
  Results &resultsFor(Module &module) {
    module_ = &module;
    return results_[&module];
  }
  static void drop(Results &results, Changed changed);

  llvm::DenseMap<const void *, Results> results_;
  const Module *module_ = nullptr;
};

} // namespace ptxopt
