#include "ptxopt/Driver/Assemble/Assemble.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/AssemblyCache.h"
#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/Text.h"
#include "ptxopt/Toolchain/DiskCache.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"
#include "ptxopt/Transforms/Utils/SeparateSharedMemory.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

static bool callsDeviceRuntime(const Module &module) {
  return llvm::any_of(module.functions(), [](const Function *function) {
    return !function->isDefined() && isDeviceLaunchFunction(function->name());
  });
}

static bool needsLink(const Module &module, ArrayRef<std::string> options) {
  if (addressTables(module).empty() || !isWholeProgram(options))
    return false;
  if (callsDeviceRuntime(module))
    return true;
  auto isKernel = [](const Function *function) { return function->isKernel; };
  // For a debugger ptxas keeps functions apart anyway, unless it drops them for want of a kernel.
  if (debugFlag.isIn(options) && llvm::any_of(module.definedFunctions(), isKernel))
    return false;
  return !llvm::all_of(exposedFunctions(module), isKernel);
}

/// In a whole program ptxas defines such variables itself, where nvlink would fail. An array of no
/// size is dynamic shared memory.
static void defineExternalVariables(Module &module) {
  for (Variable *variable : module.variables())
    if (variable->linkage == Linkage::Extern && variable->size())
      variable->linkage = Linkage::Visible;
}

/// ptxas spills registers to shared memory only in a whole program, and refuses to be asked
/// elsewhere.
static void dropSpillingPragmas(Module &module) {
  for (Function *function : module.definedFunctions())
    for (BasicBlock &block : *function)
      for (Instruction &statement : llvm::make_early_inc_range(block))
        if (statement.marker() == Marker::Pragma &&
            llvm::is_contained(statement.operands(), Operand::word("\"enable_smem_spilling\"")))
          statement.erase();
}

static bool callsItself(Function *function) {
  return llvm::any_of(CallSite::collect(*function), [&](const CallSite &call) {
    return call.directCallee() && &call.directCallee()->resolveAlias() == function;
  });
}

/// `ptxas -c` of CUDA 13.0 gives a function that calls itself no convergence barriers unless its
/// address is taken, yet keeps its loop counters in registers that the whole warp shares.
static void takeAddressesOfSelfCallers(Module &module) {
  AnalysisManager analyses;
  const CallGraph graph(module, analyses);
  for (Function *function : module.definedFunctions()) {
    if (graph.isAddressTaken(*function) || !callsItself(function))
      continue;
    Variable &address = module.addVariable(module.uniqueName("__ptxopt_recursive"));
    address.space = StateSpace::Global;
    address.type = module.pointerType();
    address.initializer = &module.createDataList();
    address.initializer->append(function);
  }
}

/// The limit in "Entry function 'k' with max regcount of 32 calls function 'f' with regcount of
/// 96".
static std::optional<unsigned> tightestBrokenLimit(StringRef message) {
  std::optional<unsigned> tightest;
  for (StringRef rest : llvm::drop_begin(llvm::split(message, "with max regcount of ")))
    if (unsigned limit = 0; !rest.consumeInteger(10, limit))
      tightest = std::min(limit, tightest.value_or(limit));
  return tightest;
}

namespace {

/// The files and the tool runs for one module and one architecture.
class Assembler {
public:
  Assembler(const Module &module, const AssembleOptions &options, TemporaryDirectory directory)
      : module_(module), options_(options), directory_(std::move(directory)),
        links_(options.links || options.linksDeviceRuntime ||
               needsLink(module, options.ptxasOptions)) {}

  Expected<Assembled> run() {
    for (;;) {
      Expected<Assembled> result = attempt();
      if (result)
        return result;
      std::string message = withoutTemporaryNames(toString(result.takeError()));
      bool mayBeOurFault = links_ || options_.holdsAllUnits || !addressTables(module_).empty();
      if (!mayBeOurFault || !findRemedy(message))
        return makeError(Location{module_.name().str()}, message);
    }
  }

private:
  static constexpr llvm::StringLiteral ptxFile = "module.ptx", unitFile = "unit.cubin",
                                       cubinFile = "module.cubin";

  /// Prepares another attempt, if one could succeed.
  bool findRemedy(StringRef message) {
    // Before PTX 8.8, and for limits that come from options, only a failure tells the limit.
    std::optional<unsigned> limit = tightestBrokenLimit(message);
    if (limit && *limit < registerCeiling_.value_or(UINT_MAX)) {
      registerCeiling_ = limit;
      return true;
    }
    // In a whole program each listed kernel takes a slot in a constant bank, which has 8,192.
    if (links_ || !isWholeProgram(options_.ptxasOptions) ||
        !message.contains("too much global constant"))
      return false;
    links_ = true;
    return true;
  }

  Expected<Assembled> attempt() {
    std::string text = textToAssemble();
    if (std::optional<Assembled> known = recallAssembled(text, options_))
      return std::move(*known);
    Expected<std::string> input = directory_.write(ptxFile, text);
    if (!input)
      return input.takeError();

    std::vector<std::string> arguments = {"-arch", options_.architecture.name()};
    llvm::append_range(arguments, options_.ptxasOptions);
    if (links_)
      arguments.emplace_back("-c");
    if (registerCeiling_)
      arguments.push_back("--device-function-maxrregcount=" + std::to_string(*registerCeiling_));
    Expected<std::string> log = runPtxas(std::move(arguments), text, *input);
    if (!log)
      return log.takeError();
    if (links_) {
      Expected<std::string> linkLog = link();
      if (!linkLog)
        return linkLog.takeError();
      *log += *linkLog;
    }

    auto cubin = llvm::MemoryBuffer::getFile(directory_.pathOf(cubinFile));
    if (!cubin || !Cubin::hasMagic((*cubin)->getBuffer()))
      return makeError(Twine(links_ ? "nvlink" : "ptxas") + " succeeded but wrote no cubin");
    Assembled assembled{(*cubin)->getBuffer().str(), withoutTemporaryNames(*log)};
    rememberAssembled(text, options_, assembled);
    return assembled;
  }

  /// `input` is the file that holds `text`.
  Expected<std::string> runPtxas(std::vector<std::string> arguments, StringRef text,
                                 const std::string &input) const {
    StringRef output = links_ ? unitFile : cubinFile;
    std::string key = llvm::join(arguments, "\n");
    arguments.insert(arguments.end(), {input, "-o", directory_.pathOf(output)});
    if (!options_.lastingCache)
      return options_.toolkit.run("ptxas", std::move(arguments));

    // ptxas may be a script that runs another, so it is asked which it is.
    Expected<std::string> version = options_.toolkit.run("ptxas", {"--version"});
    if (!version)
      return version;
    key += *version + text.str();
    if (std::optional<std::string> known = options_.lastingCache->recall(key)) {
      auto [log, cubin] = StringRef(*known).split('\0');
      if (Error error = directory_.write(output, cubin).takeError())
        return error;
      return log.str();
    }
    Expected<std::string> log = options_.toolkit.run("ptxas", std::move(arguments));
    if (auto cubin = llvm::MemoryBuffer::getFile(directory_.pathOf(output)); log && cubin)
      options_.lastingCache->remember(key, withoutTemporaryNames(*log) + '\0' +
                                               (*cubin)->getBuffer().str());
    return log;
  }

  std::string textToAssemble() const {
    bool isApart = links_ || isRelocatable(options_.ptxasOptions);
    bool hasSelfCallers = isApart && llvm::any_of(module_.definedFunctions(), callsItself);
    bool dropsReserves = !isApart && isWholeProgram(options_.ptxasOptions) &&
                         llvm::any_of(module_.variables(), isStackReserve);
    if (!isApart && !registerCeiling_ && !dropsReserves)
      return printModule(module_);
    // These changes are not for the PTX that the caller keeps, so they go into a copy.
    std::unique_ptr<Module> copy = cloneModule(module_);
    if (dropsReserves)
      copy->eraseSymbols([](Symbol &symbol) { return isStackReserve(&symbol); });
    bool linksForTable = links_ && !options_.links && !options_.linksDeviceRuntime;
    if (linksForTable || (isApart && options_.separatesSharedMemory))
      separateSharedMemory(*copy);
    if (links_ || registerCeiling_)
      limitCalleeRegisters(*copy, registerCeiling_);
    if (hasSelfCallers)
      takeAddressesOfSelfCallers(*copy);
    if (links_)
      defineExternalVariables(*copy);
    if (isApart)
      dropSpillingPragmas(*copy);
    return printModule(*copy);
  }

  Expected<std::string> link() const {
    std::vector<std::string> arguments = {"-arch", options_.architecture.name(),
                                          directory_.pathOf(unitFile)};
    static constexpr PtxasFlag sharedFlags[] = {
        debugFlag,
        verboseFlag,
        {"-w", "--disable-warnings"},
        {"-preserve-relocs", "--preserve-relocs"},
        {"-suppress-stack-size-warning", "--suppress-stack-size-warning"}};
    for (const PtxasFlag &flag : sharedFlags)
      if (flag.isIn(options_.ptxasOptions))
        arguments.push_back(flag.shortName.str());
    if (options_.linksDeviceRuntime || callsDeviceRuntime(module_)) {
      Expected<std::string> library = options_.toolkit.findLibrary("libcudadevrt.a");
      if (!library)
        return library.takeError();
      arguments.insert(arguments.end(),
                       {"-L", llvm::sys::path::parent_path(*library).str(), "-lcudadevrt"});
    }
    arguments.insert(arguments.end(), {"-o", directory_.pathOf(cubinFile)});
    return options_.toolkit.run("nvlink", std::move(arguments));
  }

  /// Line numbers in ptxas's messages are those of the printed module, and not of its source.
  std::string withoutTemporaryNames(StringRef message) const {
    std::string text = message.str();
    for (StringRef file : {ptxFile, unitFile})
      text = replaceAll(text, directory_.pathOf(file),
                        (module_.name() + " (as ptxopt prints it)").str());
    return text;
  }

  const Module &module_;
  const AssembleOptions &options_;
  TemporaryDirectory directory_;
  bool links_;
  std::optional<unsigned> registerCeiling_;
};

} // namespace

static Expected<Assembled> runTools(const Module &module, const AssembleOptions &options) {
  Expected<TemporaryDirectory> directory = TemporaryDirectory::createKeepable("assemble");
  if (!directory)
    return directory.takeError();
  return Assembler(module, options, std::move(*directory)).run();
}

Expected<Assembled> assemble(const Module &module, const AssembleOptions &options,
                             DiagnosticEngine &diagnostics) {
  Expected<Assembled> result = runTools(module, options);
  if (!result)
    return result;
  if (Error error = applyStackReserves(result->cubin, &module))
    return error;
  if (addressTables(module).empty())
    return result;
  if (!options.isLinkedByPtxopt)
    warnOfLaunchesInOtherUnits(result->cubin, module.name(), diagnostics);
  if (Error error = exposeAddresses(result->cubin, module.name(), diagnostics))
    return error;
  return result;
}

Expected<Assembled> assembleTableIndex(ArrayRef<std::string> tableNames,
                                       const AssembleOptions &options) {
  // The oldest header that can hold the index, so that every ptxas takes it for every GPU.
  Module module(llvm::MemoryBuffer::getMemBuffer("", PTXOPT_INDEX_NAME));
  module.version = {4, 0};
  module.targets = {"sm_50"};
  module.addressSize = 64;
  addAddressTableIndex(module, tableNames);
  return runTools(module, {options.toolkit, options.architecture, {"-c"}});
}

} // namespace ptxopt
