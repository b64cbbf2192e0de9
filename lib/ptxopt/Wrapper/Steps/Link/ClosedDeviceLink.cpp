#include "ptxopt/Wrapper/Steps/Link/ClosedDeviceLink.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Limits/Budget.h"
#include "ptxopt/Host/Emit/StackLimit.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Program/Join/Hierarchies.h"
#include "ptxopt/Program/Units/KeptFunctions.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"
#include "ptxopt/Wrapper/Steps/Link/LinkedUnits.h"

namespace ptxopt {

static bool holdsForAllKernels(StringRef cubinFile,
                               function_ref<bool(const CubinFunction &)> holds) {
  auto bytes = readFile(cubinFile);
  auto cubin = bytes ? Cubin::parse((*bytes)->getBuffer()) : bytes.takeError();
  auto functions = llvm::expectedToStdOptional(cubin ? cubin->functions() : cubin.takeError());
  return functions && llvm::all_of(*functions, [&](const CubinFunction &function) {
           return !function.isKernel || holds(function);
         });
}

static bool isWorthRebuilding(DeviceLinkPlan::When when, const LinkedUnits &units) {
  if (when == DeviceLinkPlan::When::Always)
    return true;
  if (when == DeviceLinkPlan::When::UnlessPointersAreUsed)
    return !units.anyModule([](Module &module) { return findPointerUses(module).needsLink(); });
  // The passes that are about indirect calls leave code for a debugger alone.
  return !units.anyModule(std::mem_fn(&Module::isDebug)) &&
         units.anyModule([](Module &module) { return findPointerUses(module).callsIndirectly; });
}

/// nvlink keeps one copy of an inline function, and where a unit whose copy it drops has the
/// function's address in constant memory, it leaves null. A pass that keeps more functions changes
/// which copy that is. Returns such a function's name, or nothing.
static std::string findLostConstant(const LinkedUnits &units) {
  llvm::StringMap<unsigned> copies;
  for (const LinkInput &input : units.modules)
    for (const Function *function : input.module->definedFunctions())
      ++copies[function->name()];
  std::string name;
  for (const LinkInput &input : units.modules)
    for (Variable *variable : input.module->variables())
      if (variable->space == StateSpace::Const)
        forEachFunctionAddress(*variable, [&](Operand &, Function &function) {
          if (function.linkage == Linkage::Weak && copies.lookup(function.name()) > 1)
            name = function.name();
        });
  return name;
}

/// What the user loses if the units stay as they are.
static std::string describeLoss(DeviceLinkPlan::When when, const Pipeline &pipeline) {
  auto passThatNeeds = [&](auto... needs) {
    return llvm::find_if(pipeline.steps(),
                         [&](auto &step) { return ((step.info->needs.*needs) || ...); })
        ->info->name;
  };
  if (when == DeviceLinkPlan::When::IfKernelsOutgrowBlocks)
    return passThatNeeds(&PassNeeds::realAddresses, &PassNeeds::checkedCalls) +
           " cannot keep kernels to their block sizes and stacks";
  return passThatNeeds(&PassNeeds::closedWorld) + " does not see the whole program";
}

static void markHierarchies(ArrayRef<UnitRecord> records, ArrayRef<LinkInput> modules) {
  TypeMatcher matcher;
  for (const UnitRecord &record : records)
    if (record.deviceTypes)
      matcher.add(*record.deviceTypes);
  HierarchyMarker marker(matcher);
  for (auto [record, input] : llvm::zip(records, modules))
    if (record.deviceTypes)
      marker.mark(*input.module, *record.deviceTypes);
}

/// Holds the units that their passes have rewritten to the limits of their stock build.
static Expected<RewrittenPtx> keepLimits(std::unique_ptr<Module> module,
                                         const DeviceLinkInputs &inputs, Architecture architecture,
                                         RewriteOptions options, DiagnosticEngine &diagnostics) {
  options.pipeline = {};
  // With no pass to run, another try would give the same frames.
  options.budget.mayLeaveCallsIndirect = false;
  std::unique_ptr<Module> original = cloneModule(*module);
  auto makeStock = [&]() -> Expected<std::unique_ptr<Module>> {
    LinkedUnits stock(architecture);
    if (Error error = stock.add(inputs, /*isRewritten=*/false))
      return error;
    DiagnosticEngine unheard([](const Diagnostic &) {});
    return stock.link(unheard);
  };
  return holdToBudget(
      std::move(module), [&] { return cloneModule(*original); }, makeStock, options, diagnostics);
}

Expected<std::optional<Command>> closeWorld(const Session &session, const Command &nvlink,
                                            const DeviceLinkInputs &inputs,
                                            Architecture architecture,
                                            DiagnosticEngine &diagnostics) {
  std::vector<UnitRecord> passes;
  for (const UnitRecord &unit : llvm::concat<const UnitRecord>(inputs.units, inputs.ltoUnits))
    passes.push_back({.passFlags = unit.passFlags});
  Expected<RewriteOptions> options = readLinkOptions(passes, session.settings().passFlags);
  if (!options)
    return options.takeError();
  auto [when, runsPasses] = planDeviceLink(options->pipeline, inputs.hasLto);
  if (when == DeviceLinkPlan::When::Never)
    return std::nullopt;

  StringRef output = optionValue(nvlink.arguments, "-o");
  auto allowsLargestBlock = [&](const CubinFunction &kernel) {
    return largestBlock(kernel.registers.value_or(0)) >= options->budget.maxBlockSize;
  };
  bool fits = when == DeviceLinkPlan::When::IfKernelsOutgrowBlocks &&
              (options->budget.isIgnored || holdsForAllKernels(output, allowsLargestBlock));
  LinkedUnits units(architecture);
  if (Error error = units.add(inputs, /*isRewritten=*/!runsPasses)) {
    if (!fits)
      return error;
    // A unit that ptxopt cannot read is no reason to fail a link that needs no work.
    llvm::consumeError(std::move(error));
    return std::nullopt;
  }
  if (Error error = inputs.hasLto ? units.addLto(session, nvlink) : Error::success())
    return error;
  // nvlink gives up a kernel's stack size once a listed function that recurses fits its call.
  if (fits && !options->budget.isIgnored && options->pipeline.needs().realAddresses &&
      !holdsForAllKernels(output, [](auto &kernel) { return kernel.stackSize.has_value(); }))
    fits = !units.anyModule([](Module &module) { return findPointerUses(module).callsIndirectly; });
  bool isDebug = units.anyModule(std::mem_fn(&Module::isDebug));
  std::string lost = inputs.hasLto ? "" : findLostConstant(units);
  if (fits || (runsPasses ? !isWorthRebuilding(when, units) : isDebug)) {
    if (lost.empty())
      return std::nullopt;
    if (isDebug)
      units.obstacle = "a unit was compiled with -G";
  }
  for (const LinkInput &input : units.modules)
    for (Function *function : input.module->definedFunctions())
      if (units.imports.contains(function->name()))
        units.obstacle = "a unit with no PTX calls '" + demangle(function->name()) + "'";
  // No pass has seen the code that nvlink made from LTO IR.
  if (!units.obstacle.empty() && inputs.hasLto)
    return makeError("passes cannot run with -dlto at this device link: " + units.obstacle);
  if (!units.obstacle.empty()) {
    if (!lost.empty())
      diagnostics.warn({}, "nvlink may leave null where a __constant__ variable points to the "
                           "inline function '" +
                               demangle(lost) +
                               "'; make the variable __device__. "
                               "ptxopt cannot mend that at this device link: " +
                               units.obstacle);
    if (!fits && (!isDebug || lost.empty()))
      diagnostics.warn({}, describeLoss(when, options->pipeline) +
                               " at this device link: " + units.obstacle);
    return std::nullopt;
  }

  if (runsPasses && !inputs.hasLto)
    markHierarchies(inputs.units, units.modules);
  Expected<std::unique_ptr<Module>> linked = units.link(diagnostics);
  if (!linked)
    return linked.takeError();
  if (runsPasses && options->pipeline.needs().realAddresses)
    dropFunctions(**linked, units.undefinedIn(**linked));
  AssembleOptions assembling{Toolkit(), architecture, *units.ptxasOptions, true};
  assembling.links = true;
  assembling.linksDeviceRuntime =
      units.usesDeviceRuntime && llvm::any_of((*linked)->functions(), [](Function *each) {
        return isDeviceRuntimeCall(*each);
      });
  // Only a link tells how many registers a kernel takes with its callees.
  options->prepareFor(assembling);
  options->world.isRelocatable = true;
  assembling.links = assembling.linksDeviceRuntime = false;
  assembling.holdsAllUnits = true;
  assembling.ptxasOptions.emplace_back("-c");
  auto rewritten =
      runsPasses ? rewriteModule(std::move(*linked), /*isLinked=*/true, *options, diagnostics)
                 : keepLimits(std::move(*linked), inputs, architecture, *options, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  if (Error error = writeFile(session.noteFor(output, "stack"),
                              stackGrowthMarkSource(rewritten->stackGrowth)))
    return error;
  if (Error error = keepFile("linked." + architecture.name() + ".ptx",
                             [&](raw_ostream &os) { printModule(*rewritten->module, os); }))
    return error;
  Expected<Assembled> assembled = assemble(*rewritten->module, assembling, diagnostics);
  if (!assembled)
    return assembled.takeError();
  *options->log << assembled->log;
  return units.relink(session, nvlink, assembled->cubin, units.machineCode);
}

} // namespace ptxopt
