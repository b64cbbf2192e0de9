#include "ptxopt/Driver/Planner.h"

#include "ptxopt/Driver/BuiltinPasses.h"

namespace ptxopt {

static StringRef toolOf(Phase phase) {
  switch (phase) {
  case Phase::BeforeNvcc:
    return "before nvcc";
  case Phase::Cudafe:
    return "cudafe++";
  case Phase::Cicc:
    return "cicc";
  case Phase::Ptxas:
    return "ptxas";
  case Phase::Fatbinary:
    return "fatbinary";
  case Phase::HostCompile:
    return "host compiler";
  case Phase::Nvlink:
    return "nvlink";
  case Phase::LinkFatbinary:
    return "fatbinary -link";
  case Phase::HostLink:
    return "host linker";
  }
  llvm_unreachable("unknown phase");
}

static StringRef wordsFor(Action action) {
  switch (action) {
  case Action::RewritePtxInputs:
    return "run the passes on the inputs that are PTX";
  case Action::IncludeUnitHeader:
    return "include ptxopt/unit.h, which registers the address table";
  case Action::NameUnit:
    return "give the unit an id that is the same in every build";
  case Action::ExtractHostSide:
    return "extract the host side";
  case Action::CompileDeviceSide:
    return "compile the device side";
  case Action::CompileKeepingFunctions:
    return "compile the device side, with the functions that only the host names";
  case Action::Postpone:
    return "wait until the host side can be read";
  case Action::CompileBothSidesAgain:
    return "compile the host side to read it, and the device side with all that the host names";
  case Action::MendStubs:
    return "mend the launch of lambdas that capture a function";
  case Action::FindHazards:
    return "look in the source for faults that nvcc lets through";
  case Action::LabelHostSide:
    return "label the lambdas and local classes";
  case Action::CompileBothSidesAgainIfNeeded:
    return "if the unit may use pointers, compile both sides again to see what the host names";
  case Action::CompileHostSideAgainIfNeeded:
    return "if the unit may use pointers, compile the host side again to see what it names";
  case Action::ReadHostObject:
    return "read the object, and compile the device side again if it lacks what the host may name";
  case Action::ReadHostObjectIfNeeded:
    return "if the unit may use pointers, read the object to see what the host names";
  case Action::RunPasses:
    return "run the passes on the unit";
  case Action::Assemble:
    return "assemble";
  case Action::Pack:
    return "make the fat binary";
  case Action::RecordUnit:
  case Action::RecordUnitInObject:
    return "add the unit's record, for the link";
  case Action::CompileHostSide:
    return "compile the host side";
  case Action::LinkDeviceCode:
    return "link the device code";
  case Action::RewriteLinkedUnits:
    return "if the units' passes need the whole program, link its PTX and run them on that";
  case Action::FinishLinkedCubin:
    return "index the address tables, and reserve the stack that kernels ask for";
  case Action::LinkOnTrial:
    return "link on trial, to see which units the program takes";
  case Action::CheckUnits:
    return "check the units against one another";
  case Action::JoinUnits:
    return "build the joint modules of the units that use pointers, and their start-up code";
  case Action::LinkProgram:
    return "link the program";
  }
  llvm_unreachable("unknown action");
}

std::string BuildStep::describe() const { return (toolOf(phase) + ": " + wordsFor(action)).str(); }

bool BuildPlan::has(Phase phase) const {
  return llvm::any_of(steps, [&](BuildStep step) { return step.phase == phase; });
}

bool BuildPlan::has(Phase phase, Action action) const {
  return llvm::any_of(steps,
                      [&](BuildStep step) { return step.phase == phase && step.action == action; });
}

static void add(BuildPlan &plan, Phase phase, std::initializer_list<Action> actions) {
  for (Action action : actions)
    plan.steps.push_back({phase, action});
}

static void planHostCompile(BuildPlan &plan, const Pipeline &pipeline) {
  using enum Action;
  const PassNeeds &needs = pipeline.needs();
  for (Phase phase : {Phase::Cicc, Phase::Ptxas, Phase::Fatbinary})
    add(plan, phase, {Postpone});
  if (needs.hostAddresses)
    add(plan, Phase::HostCompile, {MendStubs});
  if (needs.sourceHazards)
    add(plan, Phase::HostCompile, {FindHazards});
  // Labels may change the object, which a mere report must not.
  if (pipeline.mayChangeModule())
    add(plan, Phase::HostCompile, {LabelHostSide});
  // The host's addresses matter only at the link, so the unit's own code need not wait for them.
  if (needs.hostAddresses && !needs.hostSide)
    add(plan, Phase::HostCompile,
        {RunPasses, Assemble, Pack, CompileHostSide, ReadHostObject, RecordUnitInObject});
  else if (!pipeline.mayChangeModule() && !needs.hostSide && needs.deviceVersions)
    add(plan, Phase::HostCompile,
        {Assemble, Pack, RecordUnit, CompileHostSide, ReadHostObjectIfNeeded, RunPasses});
  else
    add(plan, Phase::HostCompile,
        {needs.hostSide         ? CompileBothSidesAgain
         : needs.deviceVersions ? CompileBothSidesAgainIfNeeded
                                : CompileHostSideAgainIfNeeded,
         RunPasses, Assemble, Pack, RecordUnit, CompileHostSide});
}

static void planCompilation(BuildPlan &plan, const Pipeline &pipeline,
                            const BuildRequest &request) {
  using enum Action;
  const PassNeeds &needs = pipeline.needs();
  bool waitsForHost =
      (needs.hostSide || needs.hostPointers || needs.hostAddresses || needs.sourceHazards) &&
      request.compilesHostCode;
  bool namesUnit = needs.realAddresses && plan.hasDeviceLink;
  if (namesUnit)
    add(plan, Phase::Cudafe, {NameUnit});
  if (namesUnit || waitsForHost)
    add(plan, Phase::Cudafe, {ExtractHostSide});
  add(plan, Phase::Cicc, {needs.realAddresses ? CompileKeepingFunctions : CompileDeviceSide});
  if (waitsForHost)
    return planHostCompile(plan, pipeline);

  add(plan, Phase::Cicc, {RunPasses});
  add(plan, Phase::Ptxas, {Assemble});
  add(plan, Phase::Fatbinary, {Pack});
  if (plan.isRelocatable || needs.otherUnits)
    add(plan, Phase::Fatbinary, {RecordUnit});
}

BuildPlan planBuild(const Pipeline &pipeline, const BuildRequest &request) {
  using enum Action;
  BuildPlan plan;
  plan.hasDeviceLink = request.isRelocatable || request.isExtensible;
  // Only the functions of relocatable code have real addresses.
  plan.isRelocatable =
      request.isRelocatable || (request.isExtensible && pipeline.needs().realAddresses);
  if (pipeline.needs().realAddresses && (request.compilesHostCode || !request.compilesDeviceCode))
    add(plan, Phase::BeforeNvcc, {IncludeUnitHeader});
  if (!pipeline.empty() && request.compilesDeviceCode) {
    if (request.hasPtxInputs)
      add(plan, Phase::BeforeNvcc, {RewritePtxInputs});
    planCompilation(plan, pipeline, request);
  }
  if (request.linksDeviceCode) {
    add(plan, Phase::Nvlink, {LinkDeviceCode, RewriteLinkedUnits, FinishLinkedCubin});
    add(plan, Phase::LinkFatbinary, {Pack});
  }
  if (request.linksHostCode &&
      (request.linksUnits || plan.waitsForHost() || pipeline.needs().otherUnits))
    add(plan, Phase::HostLink, {LinkOnTrial, CheckUnits, JoinUnits, LinkProgram});
  return plan;
}

BuildPlan planHostLink() { return planBuild({}, {.linksHostCode = true, .linksUnits = true}); }

DeviceLinkPlan planDeviceLink(const Pipeline &pipeline, bool isLto) {
  using enum DeviceLinkPlan::When;
  const PassNeeds &needs = pipeline.needs();
  if (isLto && pipeline.mayChangeModule())
    return {needs.hostAddresses ? UnlessPointersAreUsed : Always};
  if (needs.hostAddresses)
    return {Never};
  // The checks were made with each unit's host side, which the link lacks.
  if (needs.checkedCalls)
    return {IfKernelsOutgrowBlocks, /*runsPasses=*/false};
  if (llvm::any_of(pipeline.steps(), [](const Pipeline::Step &step) {
        return step.info->needs.closedWorld && !step.info->needs.directCalls;
      }))
    return {Always};
  if (needs.closedWorld)
    return {IfCallsAreIndirect};
  return {needs.realAddresses ? IfKernelsOutgrowBlocks : Never};
}

bool checksOtherUnits(const Pipeline &pipeline, bool isRelocatable) {
  // Either of the last two lets a call reach every unit.
  return pipeline.needs().otherUnits && !pipeline.needs().hostAddresses && !isRelocatable;
}

static bool hasLinkOption(const Pipeline &pipeline, StringRef flag) {
  return llvm::any_of(pipeline.steps(), [&](const Pipeline::Step &step) {
    return step.info->needs.hostAddresses &&
           PassOptions(step.info->name, step.options).takeFlag(flag);
  });
}

bool allowsUnitsWithoutPass(const Pipeline &pipeline) {
  return hasLinkOption(pipeline, "allow-mixed");
}

bool wantsManagedHeap(const Pipeline &pipeline) { return hasLinkOption(pipeline, "managed-heap"); }

Expected<Pipeline> passesBeforeJoin(const Pipeline &pipeline) {
  std::vector<std::string> texts;
  for (const Pipeline::Step &step : pipeline.steps())
    if (step.info->isReport || step.info->needs.hostAddresses)
      texts.push_back(step.text());
  return parsePipeline(texts, pipeline.registry());
}

Expected<Pipeline> passesBeforeDeviceLink(const Pipeline &pipeline) {
  std::vector<std::string> texts, listing;
  size_t place = 0;
  for (const Pipeline::Step &step : pipeline.steps()) {
    const PassNeeds &needs = step.info->needs;
    (needs.realAddresses ? listing : texts).push_back(step.text());
    if (needs.realAddresses || needs.directCalls || needs.checkedCalls)
      place = texts.size();
  }
  texts.insert(texts.begin() + ptrdiff_t(place), listing.begin(), listing.end());
  return parsePipeline(texts, pipeline.registry());
}

Expected<Pipeline> mergeForLink(ArrayRef<Pipeline> pipelines, const PassRegistry &registry) {
  std::vector<const Pipeline::Step *> steps;
  for (auto [index, pipeline] : llvm::enumerate(pipelines))
    for (const Pipeline::Step &step : pipeline.steps()) {
      auto hasIt = [&](const Pipeline &earlier) { return earlier.contains(step.info->name); };
      if (!step.info->isReport && llvm::none_of(pipelines.take_front(index), hasIt))
        steps.push_back(&step);
    }
  std::ranges::stable_sort(steps, {}, [](const Pipeline::Step *step) { return step->info->stage; });
  std::vector<std::string> texts(steps.size());
  llvm::transform(steps, texts.begin(), std::mem_fn(&Pipeline::Step::text));
  return parsePipeline(texts, registry);
}

} // namespace ptxopt
