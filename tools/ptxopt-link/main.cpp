// ptxopt-link: links the kernels of a program and its libraries with one another's device code.

#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Program/Libraries/FillSettings.h"
#include "ptxopt/Program/Libraries/LinkAtLoad.h"
#include "ptxopt/Program/Units/Fields.h"
#include "ptxopt/Support/CommandLine.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/DiskCache.h"
#include "ptxopt/Toolchain/Exec.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <csignal>

using namespace ptxopt;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

namespace {

constexpr const char *overview = R"(fills the cache of calls between shared libraries

It loads PROGRAM with its libraries, and then each PLUGIN in turn. Their constructors run, but not
the program's main. It needs no GPU. The cache lies in $PTXOPT_CACHE_DIR. Examples:

  ptxopt-link -arch=sm_90 ./solver
  ptxopt-link -arch=sm_80,sm_90 python3 core.so models.so
)";

struct CommandLine {
  cl::OptionCategory category{"Options"};
  cl::list<std::string> files{cl::Positional, cl::desc("PROGRAM [PLUGIN...]"), cl::cat(category)};
  cl::list<std::string> architectures{"arch", cl::CommaSeparated, cl::value_desc("ARCH,..."),
                                      cl::desc("The GPUs that will run it"), cl::cat(category)};
  cl::opt<bool> isGlobal{"global", cl::desc("Load the plugins with RTLD_GLOBAL"),
                         cl::cat(category)};
  /// How the loader asks for one link.
  cl::opt<std::string> request{"answer", cl::Hidden, cl::cat(category)};
};

Error answer(StringRef path, DiagnosticEngine &diagnostics) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  std::optional<LinkRequest> request = unpackFields<LinkRequest>((*file)->getBuffer());
  if (!request)
    return makeError({path.str()}, "the request is damaged");

  // The user's program may ignore this signal, and then no status of ptxas could be read.
  std::signal(SIGCHLD, SIG_DFL);
  Expected<LinkAnswer> linked = linkAtLoad(*request, llvm::errs(), diagnostics);
  if (!linked || diagnostics.errorCount())
    return linked.takeError();
  std::string bytes = packFields(*linked);
  if (std::optional<DiskCache> cache = DiskCache::open())
    cache->remember(request->cacheKey(), bytes);
  return writeFile((path + answerSuffix).str(), bytes);
}

/// Any other would ignore the loader, and run in full.
Error checkTakesPreload(StringRef program) {
  auto file = readFile(program);
  if (!file)
    return file.takeError();
  std::optional<ElfFile> parsed = llvm::expectedToOptional(ElfFile::parse((*file)->getBuffer()));
  auto permissions = fs::getPermissions(program);
  if (parsed && permissions && !(*permissions & (fs::set_uid_on_exe | fs::set_gid_on_exe)) &&
      llvm::any_of(parsed->segments(), [](auto &each) { return each.p_type == elf::PT_INTERP; }))
    return Error::success();
  return makeError({program.str()},
                   "this is not a dynamically linked program, or it sets its user");
}

Error fillCache(const CommandLine &line) {
  if (line.files.empty() || line.architectures.empty())
    return makeUsageError("name a program, and a GPU with -arch");
  std::vector<std::string> gpus;
  for (const std::string &name : line.architectures) {
    Expected<Architecture> architecture = parseArchitecture(name);
    if (!architecture)
      return architecture.takeError();
    gpus.push_back(std::to_string(architecture->number));
  }
  auto program = llvm::sys::findProgramByName(line.files.front());
  if (!program)
    return makeError("cannot find '" + line.files.front() + "'");
  if (Error error = checkTakesPreload(*program))
    return error;
  // The loader of the system passes over a missing library.
  std::string loader = loaderPath();
  if (!fs::exists(loader) || StringRef(loader).find_first_of(":;") != StringRef::npos)
    return makeError("cannot load '" + loader + "'");

  Command command{*program, {}, {{fill::gpus, llvm::join(gpus, ",")}}};
  // dlopen searches for a name that has no slash.
  for (const std::string &plugin : llvm::drop_begin(line.files))
    command.arguments.push_back(
        fs::exists(plugin) && !StringRef(plugin).contains('/') ? "./" + plugin : plugin);
  if (line.isGlobal)
    command.environment.emplace_back(fill::isGlobal, "1");
  // LD_PRELOAD cannot hold a path with a blank, so the library is found by its name.
  command.prependToPath("LD_LIBRARY_PATH", llvm::sys::path::parent_path(loader));
#ifdef PTXOPT_ASAN_LIBRARY
  command.prependToPath("LD_PRELOAD", PTXOPT_ASAN_LIBRARY ":" + llvm::sys::path::filename(loader));
#else
  command.prependToPath("LD_PRELOAD", llvm::sys::path::filename(loader));
#endif
  return becomeTool(command);
}

} // namespace

int main(int argc, char **argv) {
  return runWrapper("ptxopt-link", [&](DiagnosticEngine &diagnostics) {
    CommandLine line;
    if (Error error = parseOptions(argc, argv, overview, &line.category))
      return error;
    return line.request.empty() ? fillCache(line) : answer(line.request, diagnostics);
  });
}
