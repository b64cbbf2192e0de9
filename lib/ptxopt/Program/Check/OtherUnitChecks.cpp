#include "ptxopt/Program/Check/OtherUnitChecks.h"

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Driver/Planner.h"
#include "ptxopt/Program/Units/LinkOptions.h"

namespace ptxopt {

Error checkAgainstOtherUnits(ArrayRef<UnitRecord> units, DiagnosticEngine &diagnostics) {
  std::vector<std::pair<size_t, RewriteOptions>> checked;
  for (auto [index, unit] : llvm::enumerate(units)) {
    Expected<RewriteOptions> options = PassFlags(unit.passFlags).read();
    if (!options)
      return options.takeError();
    if (checksOtherUnits(options->pipeline, unit.isRelocatable()) && !unit.ptx.empty())
      checked.emplace_back(index, std::move(*options));
  }
  if (checked.empty() || units.size() < 2)
    return Error::success();

  // One architecture is enough: the classes are the same in all.
  std::vector<std::unique_ptr<Module>> modules(units.size());
  std::vector<Module *> program;
  for (auto [unit, module] : llvm::zip(units, modules)) {
    if (unit.ptx.empty())
      continue;
    if (Error error = readUnitPtx(unit, unit.ptx.back()).moveInto(module))
      return error;
    program.push_back(module.get());
  }

  Error errors = Error::success();
  for (const auto &[index, options] : checked)
    for (const Pipeline::Step &step : options.pipeline.steps())
      if (step.info->needs.otherUnits) {
        auto pass = step.create();
        errors = llvm::joinErrors(
            std::move(errors),
            pass ? (*pass)->checkProgram(*modules[index], program, diagnostics, *options.output)
                 : pass.takeError());
      }
  return errors;
}

} // namespace ptxopt
