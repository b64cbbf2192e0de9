// One run of nvcc in which ptxopt stands in for some of nvcc's tools.
//
// nvcc puts its own directory first on PATH. So it is started through a link in a temporary
// directory, beside a copy of nvcc.profile that puts a directory of links to this program before
// that. nvcc stays in charge of all its steps, and this program is called for each hooked one.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Toolchain/Process.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Toolchain/Trace.h"
#include "ptxopt/Wrapper/Steps/RunPhase.h"

namespace ptxopt {

class Session {
public:
  /// What the steps need to know of nvcc's command line.
  struct Settings {
    BuildPlan plan;
    PassFlags passFlags;
    TraceOptions trace;
    bool isWholeProgram = false;
    /// Where the host compiler is, if not on PATH.
    std::string hostCompilerDirectory = {};
    /// Those that the user gave, for passes that measure code.
    std::vector<std::string> ptxasOptions = {};
    /// See NvccCommand::architecturePairs.
    std::vector<std::string> architectures = {};
    /// See SourceOptions.h.
    std::vector<std::string> sourceOptions = {};
    /// See AssembleOptions. Empty outside a step.
    std::string cacheDirectory = {};

    /// The options for the passes on one unit.
    Expected<RewriteOptions> unitOptions() const;
    /// Lets them measure PTX for `target` on each GPU that nvcc will assemble it for.
    void prepare(RewriteOptions &options, std::optional<Architecture> target) const;
  };

  /// Changes `nvcc` into a command that calls this program in place of the named tools.
  static Error start(const TemporaryDirectory &directory, const Settings &settings,
                     ArrayRef<std::string> tools, Command &nvcc);
  /// Where the stand-ins are.
  static std::string hookDirectory(const TemporaryDirectory &directory);

  /// Whether this process is one of the stand-ins.
  static bool isActive();
  /// Also takes the session out of the environment, so that children get the real tools.
  static Expected<Session> join();

  const Settings &settings() const { return settings_; }
  /// The path of the tool that a stand-in replaces.
  Expected<std::string> findTool(StringRef name) const;

  /// Runs the plan's actions for one phase.
  Error run(Phase phase, function_ref<Error(Action)> runAction) const {
    return runPhase(settings_.plan, phase, runAction);
  }

  /// A path for an intermediate file that is made from `subject`. `--keep` keeps it.
  std::string fileFor(StringRef subject, const Twine &suffix) const;
  /// A private file for facts of one kind about the file `subject`.
  std::string noteFor(StringRef subject, StringRef kind) const;
  /// Remembers the command that writes `output`, for later steps.
  Error recordStep(StringRef output, const Command &command) const;
  bool hasStepThatWrites(StringRef output) const;
  Expected<Command> stepThatWrites(StringRef output) const;

  /// Notes that a unit is unfinished until the host compiler's step, and that it is finished.
  Error awaitHostStep(StringRef unit) const;
  Error finishHostStep(StringRef unit) const;
  /// Whether nvcc went past the stand-ins, so that the passes never saw some unit.
  static bool hasUnfinishedUnits(const TemporaryDirectory &directory);

private:
  std::string directory_;
  Settings settings_;
};

} // namespace ptxopt
