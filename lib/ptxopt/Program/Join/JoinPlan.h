// What the link is to build: which units get a new module, and which of those share one.
//
// Each unit keeps its own module, options and constant bank, unless it *meets* another. Units must
// meet if a borrowed function uses its unit's variables. If objects or real addresses can pass
// between them they meet too, but only where that costs neither anything.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Driver/Rewrite.h"
#include "ptxopt/Program/Join/Borrowing.h"
#include "ptxopt/Program/Join/LoadedUnit.h"

namespace ptxopt {

/// The program as it is on the GPUs that take the same PTX of each unit.
struct Variant {
  /// Null for a unit that has no code for them.
  std::vector<UnitCode *> units;
  std::vector<Needs> needs = {};
};

/// The units of one module.
struct Group {
  std::vector<size_t> units;
  /// Whether one run of ptxas builds each as it would be built alone.
  bool isUniform = true;

  struct Image {
    bool isPtx;
    Architecture architecture;
    const Variant *variant;
  };
  std::vector<Image> images = {};
};

/// The part of a shared constant bank that is left for what the passes add.
inline constexpr uint64_t roomForPasses = 4096;

class JoinPlan {
public:
  /// `flags` count besides those of the units.
  static Expected<std::unique_ptr<JoinPlan>>
  create(const LinkedProgram &program, const PassFlags &flags, DiagnosticEngine &diagnostics);
  /// For the units of all loaded files. It has one group, of one unit.
  static Expected<std::unique_ptr<JoinPlan>> create(ArrayRef<UnitRecord> records,
                                                    ProgramFacts facts, LoadTimeLink link,
                                                    const PassFlags &flags,
                                                    DiagnosticEngine &diagnostics);

  ArrayRef<UnitRecord> records;
  ProgramFacts facts;
  std::vector<Unit> units;
  /// For each unit.
  std::vector<RewriteOptions> options;
  std::vector<std::vector<std::string>> ptxasOptions;
  std::optional<FunctionValues> values;
  TypeMatcher types;
  /// A unit that is in none keeps its own cubin.
  std::vector<Group> groups;
  std::optional<LoadTimeLink> atLoad;

  auto variants() const { return llvm::make_second_range(variants_); }
  bool exposesAddresses(size_t unit) const { return options[unit].pipeline.needs().realAddresses; }

private:
  class Builder;

  std::map<std::pair<size_t, std::vector<size_t>>, std::unique_ptr<UnitCode>> code_;
  std::map<std::vector<UnitCode *>, Variant> variants_;
};

} // namespace ptxopt
