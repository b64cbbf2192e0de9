// The modules that the final link builds for portable-calls.

#pragma once

#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Program/Join/JoinPlan.h"

namespace ptxopt {

struct LinkedCode {
  std::vector<LinkedFatbin> modules;
  std::map<uint64_t, HostValue> placeholders;
  /// The size of each vtable among those.
  std::map<HostSymbol, uint64_t> vtableSizes;
  std::set<HostValue> comparedByLowHalf;
  /// For each unit of the plan.
  std::vector<LoadedUnit> loadedUnits;
  std::vector<OpenUnit> openUnits;
  StackGrowth stackGrowth;
};

/// `symbols` are those of the trial link. `log` gets what the passes and ptxas print. A link at
/// load time builds no module if no kernel needs one.
Expected<LinkedCode> buildLinkedCode(const JoinPlan &plan, ArrayRef<ElfSymbol> symbols,
                                     raw_ostream &log, DiagnosticEngine &diagnostics);

} // namespace ptxopt
