// Links the PTX of a program's units for one architecture, with the functions that the host names.

#pragma once

#include "ptxopt/Wrapper/DeviceFunctions.h"
#include "ptxopt/Wrapper/ProgramFacts.h"
#include "ptxopt/Wrapper/Registration.h"

namespace ptxopt {

class UnitJoiner {
public:
  /// `sources` chooses the PTX of each unit. One that has none takes no part.
  static Expected<UnitJoiner> create(ArrayRef<UnitRecord> units,
                                     ArrayRef<std::optional<size_t>> sources,
                                     const ProgramFacts &facts);

  /// Whether the unit's kernels and variables have to move to the joint module. A unit that
  /// only lends functions that use none of its variables keeps its own.
  bool mustJoin(size_t unit) const { return parts_[unit].mustJoin; }

  struct Result {
    std::unique_ptr<Module> module;
    HostProgram host;
    std::vector<JointUnit> units;
  };
  /// `joins` says which units move. It must hold for those that have to. With
  /// `exposesFunctions`, for expose-fnaddr, no function gets a second copy.
  Expected<Result> join(const std::vector<bool> &joins, bool exposesFunctions,
                        DiagnosticEngine &diagnostics);

private:
  struct Part {
    /// The PTX as nvcc makes it, and with the functions that it drops.
    std::unique_ptr<Module> stock, kept;
    std::optional<DeviceFunctions> functions;
    /// Those of `kept` that the host names.
    std::vector<Symbol *> lent;
    bool mustJoin = false;
  };
  struct Choice {
    size_t unit;
    std::string name;
  };

  UnitJoiner(ArrayRef<UnitRecord> units, const ProgramFacts &facts)
      : units_(units), facts_(&facts) {}

  void chooseDeviceFunctions();
  static Expected<std::unique_ptr<Module>> takeModule(Part &part, bool joins, bool exposesFunctions,
                                                      DiagnosticEngine &diagnostics);
  void warnOfAmbiguousFunctions(DiagnosticEngine &diagnostics) const;

  ArrayRef<UnitRecord> units_;
  const ProgramFacts *facts_;
  std::vector<Part> parts_;
  /// For each host function.
  std::vector<std::optional<Choice>> choices_;
};

} // namespace ptxopt
