#include "ptxopt/Toolchain/Toolkit.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Process.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <cstdlib>
#include <cstring>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ptxopt {

static std::string realPath(const Twine &file) {
  llvm::SmallString<128> real;
  return fs::real_path(file, real) ? file.str() : std::string(real);
}

bool isStandIn(const std::string &file) {
  std::string real = realPath(file);
  StringRef name = path::filename(real);
  return name.starts_with("ptxopt") || name == "ccache" || name == "sccache" ||
         fs::equivalent(file, "/proc/self/exe") ||
         fs::exists(path::parent_path(file) + "/" + dropInMarker) ||
         fs::exists(path::parent_path(real) + "/" + dropInMarker);
}

static std::optional<std::string> findIn(ArrayRef<std::string> directories, StringRef tool) {
  for (const std::string &directory : directories) {
    std::string file = (directory + "/" + tool).str();
    if (fs::can_execute(file) && !isStandIn(file))
      return file;
  }
  return std::nullopt;
}

static std::vector<std::string> defaultDirectories() {
  std::vector<std::string> directories;
  for (StringRef directory : llvm::split(StringRef(std::getenv("PATH")), ':'))
    if (!directory.empty())
      directories.push_back(directory.str());
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (StringRef root = std::getenv(variable); !root.empty())
      directories.push_back((root + "/bin").str());
  directories.emplace_back("/usr/local/cuda/bin");
  return directories;
}

Expected<std::string> Toolkit::find(StringRef tool) const {
  std::string root = root_.empty() ? StringRef(std::getenv("PTXOPT_CUDA_PATH")).str() : root_;
  std::vector<std::string> directories =
      root.empty() ? defaultDirectories() : std::vector<std::string>{root + "/bin", root};
  // nvlink refuses the output of a newer ptxas.
  if (tool == "nvlink")
    if (std::optional<std::string> ptxas = findIn(directories, "ptxas"))
      directories.insert(directories.begin(), path::parent_path(realPath(*ptxas)).str());

  if (std::optional<std::string> file = findIn(directories, tool))
    return *file;
  if (!root.empty())
    return makeError("cannot find " + tool + " in the CUDA toolkit at '" + root + "'");
  return makeError("cannot find " + tool +
                   "; install the CUDA toolkit, and put its bin directory on PATH or set "
                   "CUDA_HOME");
}

Expected<std::string> askNvccHome(const std::string &nvcc) {
  Expected<ProcessResult> steps =
      runProcess({.program = nvcc,
                  .arguments = {"--dryrun", "-E", "-x", "cu", "/dev/null"},
                  .environment = {{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}},
                  .capture = true});
  if (!steps)
    return steps.takeError();
  std::string output = steps->out + steps->err;
  StringRef home = StringRef(output).split("#$ _HERE_=").second.split('\n').first;
  if (!home.empty() && fs::exists(home + "/nvcc.profile"))
    return home.str();
  return makeError("cannot find the nvcc.profile of '" + nvcc + "'" +
                   (steps->status ? "\n" + StringRef(output).trim().str() : ""));
}

Expected<std::string> findNvccHome(const std::string &nvcc) {
  // Links are followed last, so that headers have the same paths in line information as under nvcc.
  llvm::SmallString<128> absolute(nvcc);
  if (!fs::make_absolute(absolute))
    for (const std::string &file : {std::string(absolute), realPath(nvcc)})
      if (fs::exists(path::parent_path(file) + "/nvcc.profile"))
        return path::parent_path(file).str();
  return askNvccHome(nvcc);
}

static std::optional<std::string> findLibraryNear(StringRef bin, StringRef name) {
  for (StringRef directory : {"lib64", "lib", "targets/x86_64-linux/lib", "lib/x86_64-linux-gnu"})
    if (std::string file = (path::parent_path(bin) + "/" + directory + "/" + name).str();
        fs::exists(file))
      return file;
  return std::nullopt;
}

Expected<std::string> Toolkit::findLibrary(StringRef name) const {
  Expected<std::string> nvlink = find("nvlink");
  if (!nvlink)
    return nvlink.takeError();
  if (auto file = findLibraryNear(path::parent_path(realPath(*nvlink)), name))
    return *file;
  // nvlink may be a script that runs the real one, and only nvcc can be asked where it lives.
  if (std::optional<std::string> nvcc = findIn(path::parent_path(*nvlink).str(), "nvcc"))
    if (std::optional<std::string> home = llvm::expectedToOptional(findNvccHome(*nvcc)))
      if (auto file = findLibraryNear(realPath(*home), name))
        return *file;
  return makeError("cannot find " + name + " in the CUDA toolkit of '" + *nvlink +
                   "'; set PTXOPT_CUDA_PATH to the toolkit's directory");
}

static std::string describeFailure(StringRef tool, const std::string &program,
                                   const ProcessResult &result) {
  if (result.signal)
    return (tool + " crashed with signal " + Twine(result.signal) + " (" +
            strsignal(result.signal) + ")")
        .str();

  SmallVector<StringRef> parts;
  auto says = [&](StringRef pattern) { return llvm::Regex(pattern).match(result.err, &parts); };
  if (says("Unsupported \\.version ([0-9.]+); current version is '([0-9.]+)'"))
    return ("the input is PTX " + parts[1] + ", which is newer than the CUDA toolkit: '" + program +
            "' takes up to PTX " + parts[2] + "; use a newer toolkit")
        .str();
  if (says("Unsupported \\.target '([^']+)'") ||
      says("Value '([^']+)' is not defined for option 'gpu-name'"))
    return ("the CUDA toolkit of '" + program + "' does not support " + parts[1] +
            "; choose another architecture, or an older or newer toolkit")
        .str();
  return (tool + " failed with exit status " + Twine(result.status)).str();
}

Expected<std::string> Toolkit::run(StringRef tool, std::vector<std::string> arguments) const {
  Expected<std::string> program = find(tool);
  if (!program)
    return program.takeError();
  Expected<ProcessResult> result =
      runProcess({.program = *program, .arguments = std::move(arguments), .capture = true});
  if (!result)
    return result.takeError();

  std::string output = result->out + result->err;
  if (result->status == 0)
    return output;
  std::string message = describeFailure(tool, *program, *result);
  if (StringRef quoted = StringRef(output).trim(); !quoted.empty())
    message += ("\n" + quoted).str();
  return makeError(message);
}

} // namespace ptxopt
