#include "ptxopt/Wrapper/Steps/Session.h"

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Program/Units/Fields.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Support/Text.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Wrapper/Command/Main.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ptxopt {

static constexpr const char *sessionVariable = "PTXOPT_SESSION";
static constexpr const char *homeVariable = "PTXOPT_SESSION_NVCC";

void describeFields(BuildStep &step, auto &&field) {
  field("phase", step.phase);
  field("action", step.action);
}

void describeFields(Command &command, auto &&field) {
  field("program", command.program);
  field("arguments", command.arguments);
}

void describeFields(Session::Settings &settings, auto &&field) {
  field("steps", settings.plan.steps);
  field("passFlags", settings.passFlags);
  field("isVerbose", settings.trace.isVerbose);
  field("keepDirectory", settings.trace.keepDirectory);
  field("isRelocatable", settings.plan.isRelocatable);
  field("hasDeviceLink", settings.plan.hasDeviceLink);
  field("isWholeProgram", settings.isWholeProgram);
  field("hostCompilerDirectory", settings.hostCompilerDirectory);
  field("ptxasOptions", settings.ptxasOptions);
  field("architectures", settings.architectures);
  field("sourceOptions", settings.sourceOptions);
}

Expected<RewriteOptions> Session::Settings::unitOptions() const {
  Expected<RewriteOptions> options = passFlags.read();
  if (!options)
    return options;
  options->world.isClosed |= isWholeProgram;
  prepare(*options, std::nullopt);
  if (plan.hasDeviceLink && options->pipeline.needs().realAddresses)
    if (Error error = passesBeforeDeviceLink(options->pipeline).moveInto(options->pipeline))
      return error;
  return options;
}

void Session::Settings::prepare(RewriteOptions &options, std::optional<Architecture> target) const {
  AssembleOptions assembling{.ptxasOptions = codeOptions(ptxasOptions),
                             .cacheDirectory = cacheDirectory};
  if (plan.isRelocatable)
    assembling.ptxasOptions.emplace_back("-c");
  std::vector<Architecture> gpus;
  for (StringRef pair : architectures)
    if (auto gpu = Architecture::parse(pair.split('=').second);
        gpu && Architecture::parse(pair.split('=').first) == target)
      gpus.push_back(*gpu);
  options.prepareFor(assembling, gpus);
}

static Error makeLink(const Twine &target, const Twine &link) {
  std::error_code failure = fs::create_directories(path::parent_path(link.str()));
  if (!failure)
    failure = fs::create_link(target, link);
  if (failure && failure != std::errc::file_exists)
    return makeError("cannot create '" + link + "': " + failure.message());
  return Error::success();
}

std::string Session::hookDirectory(const TemporaryDirectory &directory) {
  return directory.pathOf("hooks");
}

/// nvcc reads the profile beside the name that it was run by. A wrapper in its place may run it by
/// another, and then no hook would be called.
static Error checkReadsOwnProfile(const std::string &link, const std::string &nvcc) {
  auto file = readFile(nvcc);
  if (!file)
    return file.takeError();
  // The real nvcc defines this variable of the profile. It is not asked, since a dry run fails
  // where the default host compiler is missing.
  StringRef bytes = (*file)->getBuffer();
  if (llvm::identify_magic(bytes) != llvm::file_magic::unknown && bytes.contains("_HERE_"))
    return Error::success();
  Expected<std::string> home = askNvccHome(link);
  if (home && fs::equivalent(*home, path::parent_path(link)))
    return Error::success();
  llvm::consumeError(home.takeError());
  return makeError("passes cannot run, because '" + nvcc +
                   "' is a wrapper in the place of the toolkit's own nvcc; move the wrapper to "
                   "another directory, or make it run nvcc with bash's exec -a \"$0\"");
}

Error Session::start(const TemporaryDirectory &directory, const Settings &settings,
                     ArrayRef<std::string> tools, Command &nvcc) {
  Expected<std::string> home = findNvccHome(nvcc.program);
  if (!home)
    return home.takeError();
  auto realProfile = readFile(*home + "/nvcc.profile");
  if (!realProfile)
    return realProfile.takeError();
  // Paths reach the profile through variables, so that they need no quoting.
  std::string hooks = ("$(" + Twine(sessionVariable) + ")/hooks").str();
  std::string profile = replaceAll((*realProfile)->getBuffer(), "$(_HERE_)",
                                   ("$(" + Twine(homeVariable) + ")").str());
  profile += "\nPATH += " + hooks + ":\n";
  if (llvm::is_contained(tools, "cicc"))
    profile += "CICC_PATH = " + hooks + "\n";

  Error error = Error::success();
  auto step = [&](Error result) { error = llvm::joinErrors(std::move(error), std::move(result)); };
  step(makeLink(*home + "/nvcc", directory.pathOf("bin/nvcc")));
  step(makeLink(*home + "/crt", directory.pathOf("bin/crt")));
  step(makeLink(*home + "/../targets", directory.pathOf("targets")));
  for (const std::string &tool : tools)
    step(makeLink(ownPath(), hookDirectory(directory) + "/" + tool));
  step(writeFile(directory.pathOf("bin/nvcc.profile"), profile));
  step(writeFile(directory.pathOf("settings"), packFields(settings)));

  nvcc.program = directory.pathOf("bin/nvcc");
  if (!error)
    error = checkReadsOwnProfile(nvcc.program, *home + "/nvcc");
  // nvcc asks the host compiler what it is before it sets PATH from the profile.
  nvcc.prependToPath("PATH", hookDirectory(directory));
  nvcc.environment.emplace_back(sessionVariable, directory.path());
  nvcc.environment.emplace_back(homeVariable, *home);
  return error;
}

bool Session::isActive() { return std::getenv(sessionVariable); }

Expected<Session> Session::join() {
  Session session;
  session.directory_ = std::getenv(sessionVariable);
  auto file = readFile(session.directory_ + "/settings");
  if (!file)
    return file.takeError();
  std::optional<Settings> settings = unpackFields<Settings>((*file)->getBuffer());
  if (!settings)
    return makeError({(*file)->getBufferIdentifier().str()}, "the file is damaged");
  session.settings_ = std::move(*settings);
  session.settings_.cacheDirectory = session.directory_;
  if (Error error = startTracing(session.settings_.trace))
    return error;

  std::string search = replaceAll(std::getenv("PATH"), session.directory_ + "/hooks:", "");
  setenv("PATH", search.c_str(), 1);
  unsetenv(sessionVariable);
  // nvcc's own tools now come first on PATH.
  unsetenv("PTXOPT_CUDA_PATH");
  return session;
}

Expected<std::string> Session::findTool(StringRef name) const {
  bool isCudaTool = llvm::is_contained({"cicc", "cudafe++", "ptxas", "fatbinary", "nvlink"}, name);
  if (isCudaTool)
    return Toolkit().find(name);
  if (!settings_.hostCompilerDirectory.empty())
    return (settings_.hostCompilerDirectory + "/" + name).str();
  if (auto program = llvm::sys::findProgramByName(name))
    return *program;
  return makeError("cannot find the host compiler '" + name + "'");
}

std::string Session::fileFor(StringRef subject, const Twine &suffix) const {
  // nvcc's own files all lie in one directory, so their names are enough to tell them apart.
  constexpr size_t longestName = 200;
  const std::string &kept = settings_.trace.keepDirectory;
  return ((kept.empty() ? directory_ : kept) + "/" +
          path::filename(subject).take_back(longestName) + "." + suffix)
      .str();
}

std::string Session::noteFor(StringRef subject, StringRef kind) const {
  return (directory_ + "/" + llvm::utohexstr(llvm::xxh3_64bits(subject)) + "." + kind).str();
}

Error Session::awaitHostStep(StringRef unit) const {
  return writeFile(noteFor(unit, "unfinished"), "");
}

Error Session::finishHostStep(StringRef unit) const {
  return removeOutput(noteFor(unit, "unfinished"));
}

bool Session::hasUnfinishedUnits(const TemporaryDirectory &directory) {
  std::error_code failure;
  for (fs::directory_iterator file(directory.path(), failure), end; !failure && file != end;
       file.increment(failure))
    if (path::extension(file->path()) == ".unfinished")
      return true;
  return bool(failure);
}

Error Session::recordStep(StringRef output, const Command &command) const {
  return writeFile(noteFor(output, "step"), packFields(command));
}

bool Session::hasStepThatWrites(StringRef output) const {
  return fs::exists(noteFor(output, "step"));
}

Expected<Command> Session::stepThatWrites(StringRef output) const {
  if (auto file = llvm::MemoryBuffer::getFile(noteFor(output, "step")))
    if (std::optional<Command> command = unpackFields<Command>((*file)->getBuffer()))
      return std::move(*command);
  return makeError("cannot tell which of nvcc's steps writes '" + output +
                   "'; this version of nvcc is not supported");
}

} // namespace ptxopt
