#include "ptxopt/Wrapper/Nvcc/Nvcc.h"

#include "ptxopt/Program/Check/UnitsWithoutPass.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Command/KeepDirectory.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Command/NvccCommand.h"
#include "ptxopt/Wrapper/Command/SourceOptions.h"
#include "ptxopt/Wrapper/Steps/Compile/FrontEndSteps.h"
#include "ptxopt/Wrapper/Steps/Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ptxopt {

/// Makes the runtime library available.
static void offerRuntime(const NvccCommand &command, Command &nvcc) {
  std::string prefix = installationPrefix();
  // The prefix may hold other headers, and this folder does not. CMake would take what is in nvcc's
  // INCLUDES for part of the toolkit.
  if (std::string headers = prefix + "/lib/ptxopt/runtime/include"; fs::exists(headers)) {
    nvcc.prependToPath("CPLUS_INCLUDE_PATH", headers);
    nvcc.prependToPath("C_INCLUDE_PATH", headers);
  }
  // nvcc.profile adds to this variable.
  std::string library = prefix + "/lib/libptxopt-runtime.a";
  if (command.links() && fs::exists(library))
    nvcc.environment.emplace_back(
        "LIBRARIES",
        (StringRef(std::getenv("LIBRARIES")) + " " + shellQuoted(library) + " ").str());
}

/// Whether some input of the link was compiled with passes that have work left to do.
static bool linksUnits(const NvccCommand &command) {
  return command.links() && mayHoldUnits(LinkCommand({{}, command.hostLinkArguments()}).inputs());
}

/// PTX that the user gives to nvcc does not pass through cicc, and must not be overwritten.
static Error rewritePtxInputs(NvccCommand &command, const Session::Settings &settings,
                              const TemporaryDirectory &directory, DiagnosticEngine &diagnostics) {
  for (auto [index, input] : llvm::enumerate(command.inputs())) {
    if (!StringRef(input).ends_with(".ptx") || !fs::exists(input))
      continue;
    // Output files are named after the input.
    std::string folder = directory.pathOf("input-" + Twine(index));
    std::string copy = (folder + "/" + path::filename(input)).str();
    if (std::error_code failure = fs::create_directory(folder))
      return makeError("cannot create '" + folder + "': " + failure.message());
    Expected<bool> changed = rewriteFile(input, input, copy, settings, diagnostics);
    if (!changed)
      return changed.takeError();
    if (*changed)
      command.replaceInput(input, copy);
  }
  return Error::success();
}

/// Makes nvcc look for the host compiler on PATH, and returns the names that it may look for.
static std::vector<std::string> hookHostCompiler(NvccCommand &command,
                                                 Session::Settings &settings) {
  std::vector<std::string> given = command.values("-ccbin", "--compiler-bindir");
  std::string compiler = given.empty() ? StringRef(std::getenv("NVCC_CCBIN")).str() : given.back();
  if (compiler.empty())
    return {"gcc", "g++"};
  bool isDirectory = fs::is_directory(compiler);
  settings.hostCompilerDirectory = isDirectory ? compiler : path::parent_path(compiler).str();
  std::string name = isDirectory ? "g++" : path::filename(compiler).str();
  command.setValue("-ccbin", "--compiler-bindir", name);
  if (given.empty())
    setenv("NVCC_CCBIN", name.c_str(), 1);
  return {name, "gcc", "g++"};
}

static Error discardOutputs(const NvccCommand &command) {
  Error error = makeError("nvcc did not call the host compiler through ptxopt, so the passes have "
                          "not run; name the compiler with -ccbin");
  for (const std::string &output : command.outputs())
    error = llvm::joinErrors(std::move(error), removeOutput(output));
  return error;
}

static Expected<TraceOptions> readTraceOptions(const NvccCommand &command) {
  TraceOptions trace{.isVerbose = command.has("-v", "--verbose")};
  if ((!command.has("-keep", "--keep") && !command.has("-save-temps", "--save-temps")) ||
      command.isDryRun())
    return trace;
  std::vector<std::string> parent = command.values("-keep-dir", "--keep-dir");
  std::vector<std::string> outputs = command.outputs();
  Expected<std::string> directory = clearKeepDirectory(parent.empty() ? "" : parent.back(),
                                                       outputs.empty() ? "a" : outputs.front());
  if (!directory)
    return directory.takeError();
  if (!command.has("-clean", "--clean-targets"))
    trace.keepDirectory = std::move(*directory);
  return trace;
}

static Expected<BuildPlan> planFor(const NvccCommand &command, const Pipeline &pipeline) {
  if (!pipeline.empty() && command.compilesDeviceCode()) {
    if (std::string option = command.optionThatSkipsPtx(); !option.empty())
      return makeUsageError("passes cannot run with " + option +
                            ", under which the device code never exists as PTX");
    if (command.isDryRun() && parentProgram() == "sccache")
      return refuseSccache();
    if (command.has("-noprof", "--dont-use-profile"))
      return makeUsageError("passes cannot run with --dont-use-profile");
  }
  return planBuild(pipeline,
                   {.compilesDeviceCode = command.compilesDeviceCode(),
                    .compilesHostCode = command.compilesHostCode(),
                    .isRelocatable = command.isRelocatable(),
                    .isExtensible = command.isExtensible(),
                    .hasPtxInputs = llvm::any_of(
                        command.inputs(), [](StringRef input) { return input.ends_with(".ptx"); }),
                    .linksDeviceCode = command.links(),
                    .linksHostCode = command.links() && !command.has("-dlink", "--device-link"),
                    .linksUnits = linksUnits(command)});
}

/// The names of the tools whose phases have steps.
static std::vector<std::string> hookTools(NvccCommand &command, Session::Settings &settings) {
  std::vector<std::string> tools;
  if (settings.plan.has(Phase::HostCompile) || settings.plan.has(Phase::HostLink))
    tools = hookHostCompiler(command, settings);
  for (auto [phase, tool] : {std::pair(Phase::Cudafe, "cudafe++"),
                             {Phase::Cicc, "cicc"},
                             {Phase::Ptxas, "ptxas"},
                             {Phase::Fatbinary, "fatbinary"},
                             {Phase::Nvlink, "nvlink"},
                             {Phase::LinkFatbinary, "fatbinary"}})
    if (settings.plan.has(phase))
      tools.emplace_back(tool);
  return tools;
}

static Error runPlan(BuildPlan plan, NvccCommand &command, const std::string &program,
                     DiagnosticEngine &diagnostics) {
  Expected<TraceOptions> trace = readTraceOptions(command);
  if (Error error = trace ? startTracing(*trace) : trace.takeError())
    return error;
  if (command.isDryRun())
    for (BuildStep step : plan.steps)
      llvm::errs() << tracePrefix << ": " << step.describe() << "\n";
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();

  Session::Settings settings{.plan = std::move(plan),
                             .passFlags = command.passFlags(),
                             .trace = *trace,
                             .isWholeProgram = command.isWholeProgram(),
                             .ptxasOptions = command.ptxasOptionsForCode(),
                             .architectures = command.architecturePairs(),
                             .sourceOptions = sourceOptionsOf(command)};
  std::vector<std::string> tools = hookTools(command, settings), added;
  if (Error error = runPhase(settings.plan, Phase::BeforeNvcc, [&](Action action) -> Error {
        if (action == Action::RewritePtxInputs)
          return rewritePtxInputs(command, settings, *directory, diagnostics);
        if (fs::exists(installationPrefix() + "/include/ptxopt/unit.h"))
          added = {"-include", "ptxopt/unit.h"};
        return Error::success();
      }))
    return error;

  Expected<Command> nvcc = command.render(*directory);
  if (!nvcc)
    return nvcc.takeError();
  nvcc->program = program;
  nvcc->arguments.insert(nvcc->arguments.begin(), added.begin(), added.end());
  offerRuntime(command, *nvcc);
  if (!tools.empty())
    if (Error error = Session::start(*directory, settings, tools, *nvcc))
      return error;
  if (Error error = runTool(*nvcc))
    return error;
  return Session::hasUnfinishedUnits(*directory) ? discardOutputs(command) : Error::success();
}

Error runNvccWrapper(StringRef name, ArrayRef<std::string> arguments,
                     DiagnosticEngine &diagnostics) {
  if (Session::isActive() && !name.contains("nvcc"))
    return runStep(name, arguments, diagnostics);

  NvccCommand command(arguments);
  Expected<RewriteOptions> options = command.passFlags().read();
  if (!options)
    return options.takeError();
  Command nvcc{{}, arguments.vec()};
  if (Error error = Toolkit().find("nvcc").moveInto(nvcc.program))
    return error;
  if (options->pipeline.needs().hostAddresses && command.links() && !command.hasDeviceSource() &&
      !linksUnits(command))
    if (Error error = checkPassAddedAtLink(command.inputs(), diagnostics))
      return error;
  if (!command.passFlags().empty() || linksUnits(command)) {
    Expected<BuildPlan> plan = planFor(command, options->pipeline);
    return plan ? runPlan(std::move(*plan), command, nvcc.program, diagnostics) : plan.takeError();
  }
  offerRuntime(command, nvcc);
  return becomeTool(nvcc);
}

} // namespace ptxopt
