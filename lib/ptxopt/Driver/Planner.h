// Decides what a build does, from what its passes need and what its command line asks for.
// Wrapper/Steps runs the plan, and decides nothing.

#pragma once

#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt {

/// The points at which nvcc calls a tool that ptxopt can stand in for, in nvcc's order.
enum class Phase : uint8_t {
  BeforeNvcc,
  Cudafe,
  Cicc,
  Ptxas,
  Fatbinary,
  HostCompile,
  Nvlink,
  LinkFatbinary,
  HostLink,
};

/// BuildStep::describe says what each does.
enum class Action : uint8_t {
  RewritePtxInputs,
  IncludeUnitHeader,
  NameUnit,
  ExtractHostSide,
  CompileDeviceSide,
  CompileKeepingFunctions,
  /// The tool's work is left to the HostCompile phase.
  Postpone,
  MendStubs,
  FindHazards,
  LabelHostSide,
  CompileBothSidesAgain,
  CompileBothSidesAgainIfNeeded,
  CompileHostSideAgainIfNeeded,
  RunPasses,
  Assemble,
  Pack,
  RecordUnit,
  CompileHostSide,
  /// These two follow CompileHostSide, and spare a second compilation of the host side.
  ReadHostObject,
  RecordUnitInObject,
  /// The same for passes that only report, which then come last.
  ReadHostObjectIfNeeded,
  LinkDeviceCode,
  RewriteLinkedUnits,
  FinishLinkedCubin,
  LinkOnTrial,
  CheckUnits,
  JoinUnits,
  LinkProgram,
};

struct BuildStep {
  Phase phase;
  Action action;

  /// As in "cicc: compile the device side".
  std::string describe() const;
};

/// What a command line asks for.
struct BuildRequest {
  bool compilesDeviceCode = false;
  /// Whether the device code goes into a host object.
  bool compilesHostCode = false;
  bool isRelocatable = false;
  /// With `-ewp`, a whole program still goes through the device link.
  bool isExtensible = false;
  bool hasPtxInputs = false;
  bool linksDeviceCode = false, linksHostCode = false;
  /// Whether some input of the link was compiled with passes that have work left to do.
  bool linksUnits = false;
};

struct BuildPlan {
  /// In the order in which they run. In a phase with none, nvcc's own tool runs.
  std::vector<BuildStep> steps;
  /// Whether units are assembled as `ptxas -c` does, and whether a device link registers them.
  bool isRelocatable = false, hasDeviceLink = false;

  bool has(Phase phase) const;
  bool has(Phase phase, Action action) const;
  /// Whether the passes run once the host side can be read, and not right after cicc.
  bool waitsForHost() const { return has(Phase::HostCompile); }
};

BuildPlan planBuild(const Pipeline &pipeline, const BuildRequest &request);

/// For a link that nvcc has no part in.
BuildPlan planHostLink();

// The passes of a link are those of its units, so the rest is decided once they have been read.

/// How a device link builds its units anew, from their linked PTX.
struct DeviceLinkPlan {
  enum class When : uint8_t {
    Never,
    /// Only a link tells how many registers a kernel takes with its callees in other units.
    IfKernelsOutgrowBlocks,
    IfCallsAreIndirect,
    /// Otherwise the final link builds them anew.
    UnlessPointersAreUsed,
    Always,
  };

  When when = When::Never;
  /// If not, it takes the units as their passes left them, and only keeps them to their limits.
  bool runsPasses = true;
};

/// With `isLto` nvlink compiles the units' LTO IR, which no pass has seen.
DeviceLinkPlan planDeviceLink(const Pipeline &pipeline, bool isLto);

/// Whether the final link calls Pass::checkProgram for a unit with this pipeline.
bool checksOtherUnits(const Pipeline &pipeline, bool isRelocatable);

/// Whether a unit that lacks the host's addresses may make a call that cannot work.
bool allowsUnitsWithoutPass(const Pipeline &pipeline);

/// Whether the program's `operator new` is to draw on managed memory.
bool wantsManagedHeap(const Pipeline &pipeline);

/// The passes that still run on a unit whose code the final link will build anew: those that have
/// something to say.
Expected<Pipeline> passesBeforeJoin(const Pipeline &pipeline);

/// The pipeline for an -rdc unit. It lists functions only after calls have been given their
/// targets, so that the device link can still take an address back.
Expected<Pipeline> passesBeforeDeviceLink(const Pipeline &pipeline);

/// The passes of all the pipelines that change code, by their Stage. One that an earlier pipeline
/// has is left out of the later ones.
Expected<Pipeline> mergeForLink(ArrayRef<Pipeline> pipelines, const PassRegistry &registry);

} // namespace ptxopt
