#include "ptxopt/Wrapper/Nvcc.h"

#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/FrontEndSteps.h"
#include "ptxopt/Wrapper/LinkInputs.h"
#include "ptxopt/Wrapper/NvccCommand.h"
#include "ptxopt/Wrapper/Steps.h"
#include "ptxopt/Wrapper/UnitsWithoutPass.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ptxopt {

/// Makes the runtime library available, through variables to which nvcc.profile adds.
static void offerRuntime(const NvccCommand &command, Command &nvcc) {
  auto add = [&](const char *variable, StringRef option, const std::string &file) {
    nvcc.environment.emplace_back(
        variable,
        (StringRef(std::getenv(variable)) + " " + option + shellQuoted(file) + " ").str());
  };
  std::string prefix = installationPrefix();
  // Last in the search order, since the prefix may hold other headers.
  if (fs::exists(prefix + "/include/ptxopt"))
    add("INCLUDES", "-idirafter ", prefix + "/include");
  std::string library = prefix + "/lib/libptxopt-runtime.a";
  if (command.links() && fs::exists(library))
    add("LIBRARIES", "", library);
}

/// Whether some input of the link was compiled with passes that have work left to do.
static bool linksUnits(const NvccCommand &command) {
  return command.links() &&
         mayHoldUnits(resolveLinkInputs(command.inputs(), command.values("-l", "--library"),
                                        command.values("-L", "--library-path")));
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
  std::vector<std::string> outputs = command.values("-o", "--output-file");
  std::vector<std::string> folder = command.values("-odir", "--output-directory");
  if (outputs.empty() && command.links())
    outputs.emplace_back("a.out");
  else if (outputs.empty())
    for (const std::string &input : command.inputs())
      outputs.push_back(
          ((folder.empty() ? "." : folder.back()) + "/" + path::stem(input) + ".o").str());
  Error error = makeError("nvcc did not call the host compiler through ptxopt, so the passes have "
                          "not run; name the compiler with -ccbin");
  for (const std::string &output : outputs)
    error = llvm::joinErrors(std::move(error), removeOutput(output));
  return error;
}

static Error runWithHooks(NvccCommand &command, const std::string &program,
                          const Pipeline &pipeline, DiagnosticEngine &diagnostics) {
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();
  Session::Settings settings{command.passFlags(),
                             command.isRelocatable() || isRelocatable(command.ptxasOptions()),
                             command.isWholeProgram() && isWholeProgram(command.ptxasOptions())};
  std::vector<std::string> tools;
  settings.ptxasOptions = command.ptxasOptionsForCode();
  settings.architectures = command.architecturePairs();
  settings.waitsForHost =
      command.compilesHostCode() && (pipeline.contains("portable-calls") ||
                                     pipeline.contains("guard-calls") || pipeline.contains("lint"));
  if (settings.waitsForHost || linksUnits(command))
    tools = hookHostCompiler(command, settings);
  // cudafe++ gets labels for lambdas, which lint alone must not add, or a fixed unit id.
  if ((settings.waitsForHost && pipeline.mayChangeModule()) ||
      (settings.isRelocatable && pipeline.contains("expose-fnaddr")))
    tools.emplace_back("cudafe++");
  if (command.links())
    tools.insert(tools.end(), {"nvlink", "fatbinary"});
  if (!pipeline.empty() && command.compilesDeviceCode()) {
    if (std::string option = command.optionThatSkipsPtx(); !option.empty())
      return makeUsageError(
          "passes cannot run with " + option +
          ", under which the device code never exists as PTX; remove it "
          "(with -rdc=true, the passes see the whole program at the device link)");
    if (command.has("-noprof", "--dont-use-profile"))
      return makeUsageError("passes cannot run with --dont-use-profile");
    tools.insert(tools.end(), {"cicc", "ptxas", "fatbinary"});
    if (Error error = rewritePtxInputs(command, settings, *directory, diagnostics))
      return error;
  }

  Expected<Command> nvcc = command.render(*directory);
  if (!nvcc)
    return nvcc.takeError();
  nvcc->program = program;
  offerRuntime(command, *nvcc);
  std::string unitHeader = installationPrefix() + "/include/ptxopt/unit.h";
  if (pipeline.contains("expose-fnaddr") && fs::exists(unitHeader) &&
      (command.compilesHostCode() || !command.compilesDeviceCode()))
    nvcc->arguments.insert(nvcc->arguments.begin(), {"-include", "ptxopt/unit.h"});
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
  if (options->pipeline.contains("portable-calls") && command.links() &&
      !command.hasDeviceSource() && !linksUnits(command))
    if (Error error = checkPassAddedAtLink(command.inputs(), diagnostics))
      return error;
  if (!command.passFlags().empty() || linksUnits(command))
    return runWithHooks(command, nvcc.program, options->pipeline, diagnostics);
  offerRuntime(command, nvcc);
  return becomeTool(nvcc);
}

} // namespace ptxopt
