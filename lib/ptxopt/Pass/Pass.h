// What a pass is, and what it can ask of the pass manager.

#pragma once

#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Pass/PassNeeds.h"
#include "ptxopt/Pass/Resources.h"
#include "ptxopt/Support/Diagnostics.h"

#include <optional>

namespace ptxopt {

class Function;
class HostProgram;
struct SourceHazard;
class Instruction;
class NameFilter;

/// What is known about the program that the module is part of.
struct World {
  /// Every indirect call lands in this module, and no other code calls or names its functions.
  bool isClosed = false;
  /// The module will be assembled with `ptxas -c`, and linked with others.
  bool isRelocatable = false;
  /// The host side of the program, which only the nvcc wrapper sees.
  HostProgram *host = nullptr;
  /// The recursive functions whose stack frames grew when the passes last ran on this module.
  std::vector<std::string> smallFrames = {};
  /// What is wrong in the unit's source, which only the nvcc wrapper sees.
  const std::vector<SourceHazard> *hazards = nullptr;

  /// Whether the function gets only the changes that it needs to be correct.
  bool keepsFrameSmall(const Function &function) const;
};

class PassContext {
public:
  virtual ~PassContext() = default;

  virtual AnalysisManager &analyses() = 0;
  virtual DiagnosticEngine &diagnostics() = 0;
  /// Where a pass that prints a report writes it.
  virtual raw_ostream &output() = 0;
  virtual const World &world() const = 0;

  /// What the passes of the user's pipeline need, before or after the running one.
  virtual const PassNeeds &needs() const = 0;
  /// Whether that pipeline names this pass. It is for plugins, whose passes may know one another.
  virtual bool isInPipeline(StringRef pass) const = 0;
  /// Runs other passes as part of this one.
  virtual Expected<Changed> run(StringRef pipeline, Module &module) = 0;

  /// Runs ptxas on the module as it stands, which is slow. Fails if there is none.
  virtual Expected<Resources> measure(Module &module, Assembly assembly = Assembly::AsBuilt) = 0;

  /// Whether anybody reads the running pass's remarks, which may be costly to word.
  virtual bool wantsRemarks() const = 0;
  /// Says what the running pass did, or why it did not, if the user asked.
  virtual void remark(Location location, const Twine &message) = 0;
  void remark(const Instruction &instruction, const Twine &message);

  /// A pass asks before each change that the program does not need in order to be correct, and
  /// leaves it out if the answer is no. That lets `-opt-bisect-limit` find a wrong change.
  bool mayChange(const Instruction &call);
  bool mayChange(const Function &function);
  bool mayChange(const Module &module);

  template <class Analysis, class Unit> Analysis &get(Unit &unit) {
    return analyses().get<Analysis>(unit);
  }

private:
  virtual bool countChange(function_ref<std::string()> describe) = 0;
};

/// A pass object runs once, on one module.
class Pass {
public:
  virtual ~Pass() = default;
  virtual Expected<Changed> run(Module &module, PassContext &context) = 0;

  /// For a pass that needs `otherUnits`: looks at one unit that was compiled with the pass, beside
  /// all that have a record. Each is as it was before any pass.
  virtual Error checkProgram(Module & /*unit*/, ArrayRef<Module *> /*program*/, DiagnosticEngine &,
                             raw_ostream & /*output*/) {
    return Error::success();
  }
};

/// The options of one pass in a pipeline: `name<key=value;flag>` or `name:key=value:flag`.
/// A pass takes those that it knows, and any that is left over is an error.
class PassOptions {
public:
  struct Option {
    std::string key;
    std::optional<std::string> value;
  };

  PassOptions(StringRef pass, std::vector<Option> options)
      : pass_(pass), options_(std::move(options)) {}

  bool takeFlag(StringRef key);
  /// Every value given for `key`.
  std::vector<std::string> takeAll(StringRef key);
  /// The last value given for `key`.
  std::optional<std::string> take(StringRef key);
  unsigned takeNumber(StringRef key, unsigned otherwise);
  /// Adds each value given for `key` to the filter.
  void takePatterns(StringRef key, NameFilter &filter);
  /// Records that an option is wrong.
  void reject(const Twine &message);

  /// A UsageError for the first wrong or unknown option.
  Error finish() const;

private:
  std::vector<Option> remove(StringRef key);

  std::string pass_;
  std::vector<Option> options_;
  std::vector<std::string> knownKeys_;
  std::string problem_;
};

} // namespace ptxopt
