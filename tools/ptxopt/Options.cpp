#include "Options.h"
#include "ProgressBar.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Driver/Limits/Budget.h"
#include "ptxopt/Support/CommandLine.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::tool {

namespace cl = llvm::cl;

static constexpr const char *overview = R"(an optimizer for NVIDIA PTX

With no pass, ptxopt parses, verifies and prints its input. The input may also be a
program, a library, an object or a fat binary, whose GPU code is then rewritten. Examples:

  ptxopt -pass=expose-fnaddr --emit=cubin -arch=sm_90 in.ptx -o out.cubin
  ptxopt -pass=expose-fnaddr app -o app.new

Several PTX files are linked into one module first: ptxopt a.ptx b.ptx -o all.ptx
)";

static cl::OptionCategory general("General options");
static cl::list<std::string> inputs(cl::Positional, cl::desc("<input>..."), cl::cat(general));
static cl::opt<std::string> output("o", cl::value_desc("file"), cl::init("-"), cl::cat(general),
                                   cl::desc("Write the result here (default: standard output)"));
static cl::opt<bool> dumpAst("dump-ast", cl::cat(general),
                             cl::desc("Write the tree of the module instead of its text"));

static cl::OptionCategory passOptions("Pass options");
static cl::list<std::string> passes("pass", cl::value_desc("a,b<option=value>"),
                                    cl::cat(passOptions), cl::desc("Run these passes in order"));
static cl::list<std::string> plugins("load-pass-plugin", cl::value_desc("file"),
                                     cl::cat(passOptions),
                                     cl::desc("Add the passes of this shared library"));
static cl::opt<bool> listPasses("list-passes", cl::cat(passOptions), cl::desc("List the passes"));
static cl::opt<bool> closedWorld("closed-world", cl::cat(passOptions),
                                 cl::desc("Promise that every indirect call lands in this module"));
static cl::list<std::string> remarks("remarks", cl::CommaSeparated, cl::ValueOptional,
                                     cl::value_desc("pass"), cl::cat(passOptions),
                                     cl::desc("Say what all passes, or these, did and did not do"));
static cl::list<std::string>
    printAfter("print-after", cl::CommaSeparated, cl::value_desc("pass|all"), cl::cat(passOptions),
               cl::desc("Print the module to standard error after these passes"));
static cl::opt<int> bisectLimit("opt-bisect-limit", cl::value_desc("n"), cl::cat(passOptions),
                                cl::desc("Make only the first n optional changes, and list all"));
static cl::opt<bool> verifyEach("verify-each", cl::cat(passOptions),
                                cl::desc("Verify the module after each pass"));
static cl::opt<bool> timePasses("time-passes", cl::cat(passOptions),
                                cl::desc("Print the time that each pass takes"));
static cl::opt<unsigned> maxBlockSize(
    "max-block-size", cl::value_desc("threads"), cl::init(1024), cl::cat(passOptions),
    cl::desc("Promise that no block is larger, so that kernels may use more registers"));
static cl::opt<bool>
    ignoreLimits("ignore-limits", cl::cat(passOptions),
                 cl::desc("Do not hold kernels to the block size and stack that they had"));

static cl::OptionCategory assembling("Assembling options");
static cl::opt<Emit>
    emit("emit", cl::cat(assembling), cl::desc("What to write"),
         cl::values(clEnumValN(Emit::Ptx, "ptx", "PTX text"),
                    clEnumValN(Emit::Cubin, "cubin", "Machine code for one GPU"),
                    clEnumValN(Emit::Fatbin, "fatbin", "Machine code for each -arch, and PTX")));
static cl::list<std::string> architectures(
    "arch", cl::CommaSeparated, cl::value_desc("sm_90"), cl::cat(assembling),
    cl::desc("Assemble for this GPU (default: the module's .target, or all that a binary holds)"));
static cl::list<std::string> ptxasOptions("Xptxas", cl::value_desc("options"), cl::cat(assembling),
                                          cl::desc("Pass options to ptxas, as nvcc does"));
static cl::opt<bool> relocatable("relocatable", cl::cat(assembling),
                                 cl::desc("The module is one unit of a device link, as with -rdc"));
static cl::opt<std::string> cudaPath("cuda-path", cl::value_desc("directory"), cl::cat(assembling),
                                     cl::desc("Use the CUDA toolkit in this directory"));

static cl::opt<unsigned>
    threads("j", cl::Prefix, cl::value_desc("count"), cl::cat(assembling),
            cl::desc("Run this many jobs at once (default: one for each processor)"));

static cl::OptionCategory binaries("Options for programs, libraries, objects and fat binaries");
static cl::list<std::string>
    functions("function", cl::value_desc("glob"), cl::cat(binaries),
              cl::desc("Rewrite only modules that define such a function"));
static cl::opt<StalePolicy> stale(
    "stale", cl::cat(binaries), cl::desc("What to do with code that has no PTX to rebuild it from"),
    cl::values(clEnumValN(StalePolicy::Error, "error", "Fail (the default)"),
               clEnumValN(StalePolicy::Keep, "keep", "Keep it as it is"),
               clEnumValN(StalePolicy::Drop, "drop", "Remove it"),
               clEnumValN(StalePolicy::Retype, "retype", "Keep it, with real kernel addresses")));

static Error readPassOptions(RewriteOptions &options, const PassRegistry &registry) {
  options.world.isClosed = closedWorld;
  options.verifyEach = verifyEach;
  options.timePasses = timePasses;
  if (bisectLimit.getNumOccurrences())
    options.bisectLimit = bisectLimit;
  options.budget.isIgnored = ignoreLimits;
  if (Error error = setMaxBlockSize(options.budget, std::to_string(maxBlockSize)))
    return error;
  options.output = &llvm::outs();
  options.log = &llvm::errs();
  if (Error error = parsePipeline(passes, registry).moveInto(options.pipeline))
    return error;
  options.printAfter = printAfter;
  options.remarks = remarks;
  // No name at all means every pass.
  for (std::vector<std::string> *names : {&options.printAfter, &options.remarks}) {
    std::ranges::replace(*names, std::string(), "all");
    if (Error error = registry.checkSelection(*names))
      return error;
  }
  return Error::success();
}

static Error readAssemblingOptions(Options &options) {
  if (emit.getNumOccurrences())
    options.emit = emit;
  options.toolkit = Toolkit(cudaPath);
  for (const std::string &name : architectures) {
    Expected<Architecture> architecture = parseArchitecture(name);
    if (!architecture)
      return architecture.takeError();
    if (!llvm::is_contained(options.architectures, *architecture))
      options.architectures.push_back(*architecture);
  }
  if (options.emit == Emit::Cubin && options.architectures.size() > 1)
    return makeUsageError("a cubin is for one architecture, but -arch names several");

  SmallVector<StringRef> words;
  for (const std::string &group : ptxasOptions)
    llvm::SplitString(group, words, ", ");
  options.ptxasOptions = {words.begin(), words.end()};
  if (Error error = checkPtxasOptions(options.ptxasOptions))
    return error;

  if (relocatable && !isRelocatable(options.ptxasOptions))
    options.ptxasOptions.emplace_back("-c");

  options.rewrite.prepareFor({options.toolkit, {}, options.ptxasOptions}, options.architectures);
  return Error::success();
}

Expected<Options> parseCommandLine(int argc, char **argv) {
  if (Error error =
          parseOptions(argc, argv, overview, {&general, &passOptions, &assembling, &binaries}))
    return error;

  Options options;
  options.inputs = inputs;
  options.output = output;
  options.hasOutputOption = output.getNumOccurrences();
  options.listPasses = listPasses;
  options.jobs = {threads, showProgress};
  options.functions = functions;
  if (stale.getNumOccurrences())
    options.stale = stale;
  options.dumpTree = dumpAst;
  Expected<const PassRegistry &> registry = passesWithPlugins(plugins);
  if (!registry)
    return registry.takeError();
  options.registry = &*registry;
  if (Error error = readPassOptions(options.rewrite, *registry))
    return error;
  if (Error error = readAssemblingOptions(options))
    return error;
  if (dumpAst && options.emit)
    return makeUsageError("--dump-ast and --emit ask for different outputs");
  if (options.inputs.empty() && !listPasses)
    return makeUsageError("expected an input file, or '-' for standard input; see --help");
  return options;
}

} // namespace ptxopt::tool
