// ptxopt-run: runs a CUDA program on the CPU, with the emulator in place of CUDA's libraries.

#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Emulator/Api/Settings.h"
#include "ptxopt/Support/CommandLine.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstring>
#include <unistd.h>

using namespace ptxopt;
namespace cl = llvm::cl;
namespace settings = emulator::settings;

namespace {

constexpr const char *overview = R"(runs a CUDA program on the CPU

PROGRAM, or what it starts, is linked with -cudart shared or uses the driver, and holds PTX.
The output and the exit status are its own. Examples:

  ptxopt-run ./app input.txt
  ptxopt-run -pass=optimize --trace=calls ./app
)";

enum class Trace { Nothing, Calls };

struct CommandLine {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> program{cl::Positional, cl::Required, cl::desc("PROGRAM"),
                               cl::cat(category)};
  cl::list<std::string> arguments{cl::ConsumeAfter, cl::desc("ARG..."), cl::cat(category)};
  cl::list<std::string> passes{"pass", cl::desc("Run these passes on each module as it is loaded"),
                               cl::value_desc("A,B"), cl::cat(category)};
  cl::opt<Trace> trace{
      "trace", cl::desc("Report at the end on:"), cl::cat(category),
      cl::values(
          clEnumValN(Trace::Calls, "calls", "The targets of each indirect call, and split warps"))};
  cl::opt<bool> json{"json", cl::desc("Write the trace as JSON"), cl::cat(category)};
  cl::opt<std::string> traceFile{"trace-file", cl::value_desc("FILE"), cl::cat(category),
                                 cl::desc("Write the trace there, and not to standard error")};
  cl::opt<std::string> architecture{
      "arch", cl::value_desc("ARCH"), cl::cat(category),
      cl::desc("Claim to be this GPU (sm_90, unless the PTX is newer)")};
  cl::opt<unsigned> threads{"threads", cl::desc("Run blocks on N threads (one for each core)"),
                            cl::value_desc("N"), cl::cat(category)};
};

void set(const char *variable, const Twine &value) { setenv(variable, value.str().c_str(), 1); }

void prepend(const char *variable, const Twine &value) {
  const char *rest = std::getenv(variable);
  set(variable, rest && *rest ? value + ":" + rest : value + "");
}

Error passOptions(const CommandLine &line) {
  Expected<Pipeline> pipeline = parsePipeline(line.passes);
  if (!pipeline)
    return pipeline.takeError();
  if (pipeline->needs().hostAddresses)
    return makeUsageError("portable-calls needs the source. Build the program with ptxopt-nvcc "
                          "-cudart shared -Xptxas -pass=portable-calls");
  if (!line.architecture.empty())
    if (Error error = parseArchitecture(line.architecture).takeError())
      return error;
  bool traces = line.trace == Trace::Calls;
  if (!traces && (line.json || !line.traceFile.empty()))
    return makeUsageError("--json and --trace-file need --trace=calls");
  // The program may change its directory.
  llvm::SmallString<128> traceFile(line.traceFile);
  if (!traceFile.empty() && traceFile != "-")
    if (std::error_code error = llvm::sys::fs::make_absolute(traceFile))
      return llvm::errorCodeToError(error);

  set(settings::passes, pipeline->text());
  set(settings::architecture, line.architecture);
  set(settings::threads, Twine(line.threads.getValue()));
  set(settings::traceFormat, !traces ? "" : line.json ? "json" : "text");
  set(settings::traceFile, traceFile);
  return Error::success();
}

Error preloadEmulator(const char *self) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return makeError("the emulator needs a processor with AVX2, FMA and BMI2");
  llvm::SmallString<128> directory(llvm::sys::fs::getMainExecutable(self, nullptr));
  llvm::sys::path::append(directory, "../../lib/ptxopt/emulator");
  llvm::sys::path::remove_dots(directory, true);
  if (!llvm::sys::fs::exists(directory + "/libptxopt-emulator.so"))
    return makeError("the emulator's libraries are not in '" + directory + "'");
  if (directory.find_first_of(":;") != StringRef::npos)
    return makeError("the loader cannot search '" + directory + "', whose name has a : or a ;");

  // LD_PRELOAD cannot hold a path with a blank, so the libraries are found by their names.
  prepend("LD_LIBRARY_PATH", directory);
  prepend("LD_PRELOAD", "libptxopt-cudart13.so:libptxopt-cudart12.so");
  // A program that was built with AddressSanitizer would object to what is loaded before it.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
#ifdef PTXOPT_ASAN_LIBRARY
  prepend("LD_PRELOAD", PTXOPT_ASAN_LIBRARY);
  prepend("ASAN_OPTIONS", "detect_leaks=0");
#endif
  return Error::success();
}

/// LLVM does not get to see the program's words, as it would expand one that starts with @.
int findProgram(int argc, char **argv) {
  int index = 1;
  while (index < argc && argv[index][0] == '-') {
    StringRef word = argv[index++];
    if (word == "--")
      break;
    cl::Option *option = cl::getRegisteredOptions().lookup(word.ltrim('-'));
    index += option && option->getValueExpectedFlag() == cl::ValueRequired;
  }
  return index;
}

Error run(int argc, char **argv) {
  CommandLine line;
  int program = findProgram(argc, argv);
  if (Error error = parseOptions(std::min(program + 1, argc), argv, overview, &line.category))
    return error;
  if (Error error = passOptions(line))
    return error;
  if (Error error = preloadEmulator(argv[0]))
    return error;
  execvp(argv[program], argv + program);
  return makeError("cannot run '" + line.program + "': " + std::strerror(errno));
}

} // namespace

int main(int argc, char **argv) {
  return DiagnosticEngine::printing("ptxopt-run").report(run(argc, argv));
}
