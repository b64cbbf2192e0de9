#include "ptxopt/Wrapper/LintUnits.h"

#include "ptxopt/Transforms/Lint/OtherUnits.h"
#include "ptxopt/Wrapper/LinkOptions.h"
#include "ptxopt/Wrapper/PassFlags.h"

namespace ptxopt {

Error lintUnits(ArrayRef<UnitRecord> units, DiagnosticEngine &diagnostics) {
  std::vector<std::pair<size_t, RewriteOptions>> linted;
  for (auto [index, unit] : llvm::enumerate(units)) {
    Expected<RewriteOptions> options = PassFlags(unit.passFlags).read();
    if (!options)
      return options.takeError();
    if (options->pipeline.contains("lint") && !options->pipeline.contains("portable-calls") &&
        !unit.isRelocatable() && !unit.ptx.empty())
      linted.emplace_back(index, std::move(*options));
  }
  if (linted.empty() || units.size() < 2)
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
  for (const auto &[index, options] : linted)
    for (const Pipeline::Step &step : options.pipeline.steps())
      if (step.info->name == "lint")
        errors = llvm::joinErrors(
            std::move(errors),
            lint::checkOtherUnits(*modules[index], program, step, diagnostics, *options.output));
  return errors;
}

} // namespace ptxopt
