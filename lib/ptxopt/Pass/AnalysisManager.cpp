#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

void *AnalysisManager::find(const void *unit, const void *key) const {
  auto results = results_.find(unit);
  if (results != results_.end())
    for (const Result &result : results->second)
      if (result.key == key)
        return result.analysis.get();
  return nullptr;
}

void AnalysisManager::drop(Results &results, Changed changed) {
  std::erase_if(results, [&](const Result &result) {
    return changed == Changed::Everything || !result.dependsOnlyOnEdges;
  });
}

void AnalysisManager::invalidate(Function &function, Changed changed) {
  if (changed == Changed::Nothing)
    return;
  results_.erase(module_);
  drop(resultsFor(function), changed);
}

void AnalysisManager::invalidateAll(Changed changed) {
  if (changed == Changed::Nothing)
    return;
  for (auto &[unit, results] : results_)
    drop(results, changed);
}

} // namespace ptxopt
