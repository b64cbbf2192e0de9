#include "ptxopt/Driver/Limits/Budget.h"

#include "ptxopt/Driver/Assemble/StackReserve.h"
#include "ptxopt/Driver/Limits/FrameBackOff.h"
#include "ptxopt/Driver/Limits/Occupancy.h"
#include "ptxopt/IR/DeclarationOrder.h"
#include "ptxopt/Transforms/Utils/ConstantBank.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {
namespace {

/// How one kernel goes past its stock build, on the worst of the GPUs.
struct Overrun {
  /// If not zero: the block that must fit again, and the registers that the kernel takes.
  unsigned blockSize = 0, registers = 0;
  StackOverrun stack;
  /// What its static shared memory has grown by, if its launches add some of their own.
  uint64_t sharedBytes = 0;
};
using Overruns = llvm::MapVector<Function *, Overrun>;

/// The block that must fit a kernel again, and the registers that it would take.
struct Cap {
  unsigned blockSize = 0, registers = 0;
  bool isExplained = false;
};

/// The stock module, which is assembled only if some kernel has to be compared with it.
struct Stock {
  std::unique_ptr<Module> module;
  AnalysisManager analyses;
  std::optional<CallPaths> paths;
  /// For each measurer.
  std::map<size_t, Resources> resources;
};

bool usesDynamicSharedMemory(const MeasuredKernel &kernel) {
  bool found = false;
  for (Function *function : kernel.paths.reachableFrom(&kernel.kernel))
    Module::forEachReference(*function, [&](Operand &operand) {
      auto *variable = dyn_cast<Variable>(operand.symbol());
      found |= variable && isDynamicSharedMemory(variable);
    });
  return found;
}

class BudgetKeeper {
public:
  BudgetKeeper(std::unique_ptr<Module> module, ModuleMaker remake, ModuleMaker makeStock,
               const RewriteOptions &options, DiagnosticEngine &diagnostics)
      : module_(std::move(module)), remake_(remake), makeStock_(makeStock), options_(options),
        diagnostics_(diagnostics) {}

  Expected<RewrittenPtx> run() {
    StackGrowth growth;
    fitConstantBank();
    while (!options_.budget.isIgnored && hasCalls()) {
      Expected<Overruns> overruns = assess();
      if (!overruns) {
        // PTX that ptxas never took, such as that for OptiX, has no stock build to keep to.
        Expected<const Resources &> stock = measureStock(0);
        if (stock)
          return overruns.takeError();
        llvm::consumeError(overruns.takeError());
        remark("the kernels cannot be compared with a stock build: " + toString(stock.takeError()));
        break;
      }
      if (separateFrames(*overruns))
        continue;
      for (const auto &[kernel, overrun] : *overruns)
        if (overrun.blockSize)
          caps_[kernel->name().str()] = {overrun.blockSize, overrun.registers};
      Expected<bool> isRebuilt = rebuildWithSmallFrames(*overruns);
      if (!isRebuilt)
        return isRebuilt.takeError();
      if (!capRegisters() && !*isRebuilt) {
        if (Error error = trimRegisters())
          return error;
        reserveStacks(*overruns);
        warnOfRest(*overruns);
        for (const Overrun &overrun : llvm::make_second_range(*overruns))
          growth.cover(overrun.stack.growth);
        break;
      }
    }
    return RewrittenPtx{std::move(module_), true, growth};
  }

private:
  /// A module of kernels alone, which no pass has edited, gets the stock code.
  bool hasCalls() const {
    std::vector<Function *> functions = module_->definedFunctions();
    return llvm::any_of(functions, [](Function *each) { return each->isKernel; }) &&
           llvm::any_of(functions,
                        [](Function *each) { return !each->isKernel || each->isNormalized; });
  }

  void remark(const Twine &message) {
    if (!options_.remarks.empty())
      diagnostics_.report(
          Diagnostic{Severity::Remark, {module_->name().str()}, message.str(), limitsTopic.str()});
  }

  void fitConstantBank() {
    std::vector<Variable *> moved = fitConstants(*module_, options_.budget.constantBytes);
    if (!moved.empty())
      remark("the constant bank is full, so " + Twine(moved.size()) +
             " variables move to global memory");
  }

  Expected<const Resources &> measureStock(size_t measurer) {
    if (!stock_.module) {
      if (Error error = makeStock_().moveInto(stock_.module))
        return error;
      stock_.paths.emplace(*stock_.module, stock_.analyses, options_.world.isClosed);
    }
    if (!stock_.resources.contains(measurer)) {
      const BudgetOptions &budget = options_.budget;
      auto resources = (budget.stockMeasurers.empty()
                            ? budget.measurers
                            : budget.stockMeasurers)[measurer](*stock_.module, Assembly::AsBuilt);
      if (!resources)
        return resources.takeError();
      stock_.resources[measurer] = std::move(*resources);
    }
    return stock_.resources[measurer];
  }

  Expected<Overruns> assess() {
    orderDeclarations(*module_);
    AnalysisManager analyses;
    CallPaths paths(*module_, analyses, options_.world.isClosed);
    Overruns overruns;
    measured_.clear();
    for (auto [index, measure] : llvm::enumerate(options_.budget.measurers)) {
      Expected<Resources> resources = measure(*module_, Assembly::AsBuilt);
      if (!resources)
        return resources.takeError();
      for (Function *kernel : module_->definedFunctions())
        if (kernel->isKernel && resources->contains(kernel->name()))
          if (Error error = assess({*kernel, paths, *resources}, index, overruns))
            return error;
      measured_.push_back(std::move(*resources));
    }
    return overruns;
  }

  Error assess(const MeasuredKernel &now, size_t measurer, Overruns &overruns) {
    unsigned registers = now.own().registers, wanted = options_.budget.maxBlockSize;
    // ptxas itself keeps to launch bounds.
    bool mayNotFit = largestBlock(registers) < wanted && !now.kernel.signature.find(".maxntid") &&
                     !now.kernel.signature.find(".reqntid");
    // nvlink takes a call to reach more functions than it can, and may see a recursion among those.
    bool recurses = reachesRecursion(now.kernel, now.paths) || !now.own().stackBytes;
    bool sharesRoom = now.own().sharedBytes && usesDynamicSharedMemory(now);
    if (!mayNotFit && !recurses && !sharesRoom)
      return Error::success();

    Expected<const Resources &> resources = measureStock(measurer);
    if (!resources)
      return resources.takeError();
    auto *original = dyn_cast_if_present<Function>(stock_.module->lookUp(now.kernel.name()));
    if (!original || !resources->contains(original->name()))
      return Error::success();
    MeasuredKernel stock{*original, *stock_.paths, *resources};

    Overrun &overrun = overruns[&now.kernel];
    wanted = std::min(wanted, largestBlock(stock.own().registers));
    if (mayNotFit && largestBlock(registers) < wanted && overrun.blockSize < wanted) {
      overrun.blockSize = wanted;
      overrun.registers = registers;
    }
    if (sharesRoom && now.own().sharedBytes > stock.own().sharedBytes)
      overrun.sharedBytes =
          std::max(overrun.sharedBytes, now.own().sharedBytes - stock.own().sharedBytes);
    if (recurses) {
      StackOverrun stack = compareStacks(stock, now);
      llvm::append_range(overrun.stack.grownFrames, stack.grownFrames);
      llvm::append_range(overrun.stack.pooledFrames, stack.pooledFrames);
      overrun.stack.reserve = std::max(overrun.stack.reserve, stack.reserve);
      overrun.stack.growth.cover(stack.growth);
    }
    return Error::success();
  }

  /// ptxas gives a function a frame of its own if its address is taken.
  bool separateFrames(const Overruns &overruns) {
    bool changed = false;
    for (const auto &[kernel, overrun] : overruns)
      for (Function *function : overrun.stack.pooledFrames)
        if (std::string name = ("__ptxopt_framed_" + function->name()).str();
            !module_->lookUp(name)) {
          addTable(*module_, name, StateSpace::Global, Operand(function));
          remark(quotedName(*function) + " keeps a frame of its own, so that the recursions of " +
                 quotedName(*kernel) + " go as deep as before");
          changed = true;
        }
    return changed;
  }

  /// Under portable-calls, a call that stays indirect has a select for each of its targets.
  bool isTooLargeToStayIndirect(Function &kernel) const {
    constexpr size_t maxSelects = 4096;
    if (!options_.pipeline.needs().hostAddresses)
      return false;
    size_t selects = 0;
    for (Function *function : stock_.paths->reachableFrom(&kernel))
      selects +=
          llvm::count_if(stock_.paths->edgesFrom(*function),
                         [](const CallPaths::Edge &edge) { return edge.call->isIndirect(); });
    return selects > maxSelects;
  }

  Expected<bool> rebuildWithSmallFrames(const Overruns &overruns) {
    std::vector<FrameBackOff::Growth> growths;
    for (const auto &[kernel, overrun] : overruns) {
      // Without a growth the stock module may never have been read.
      if (overrun.stack.grownFrames.empty())
        continue;
      auto *stock = cast<Function>(stock_.module->lookUp(kernel->name()));
      if (!isTooLargeToStayIndirect(*stock))
        for (const StackOverrun::Frame &frame : overrun.stack.grownFrames)
          growths.push_back({stock, frame});
    }
    if (growths.empty() || !options_.budget.mayLeaveCallsIndirect ||
        !backOff_.step(growths, *stock_.paths, [&](const Twine &message) { remark(message); }))
      return false;

    if (Error error = remake_().moveInto(module_))
      return error;
    if (options_.annotate)
      options_.annotate(*module_);
    // The first run has said and printed all there is to say, but the changes are counted anew.
    PassManagerOptions again;
    again.world = options_.world;
    again.verifyEach = options_.verifyEach;
    again.bisectLimit = options_.bisectLimit;
    again.log = options_.log;
    again.measurer = options_.measurer;
    again.world.smallFrames = backOff_.functions();
    DiagnosticEngine errors([&](const Diagnostic &diagnostic) {
      if (diagnostic.severity == Severity::Error)
        diagnostics_.report(diagnostic);
    });
    if (Error error = runPipeline(options_.pipeline, *module_, again, errors).takeError())
      return error;
    fitConstantBank();
    // A kernel that is left alone needs no cap. The others keep theirs, which saves a run of ptxas.
    caps_.remove_if([&](const auto &cap) { return backOff_.contains(cap.first); });
    return true;
  }

  bool capRegisters() {
    // A callee in another unit may need more than the cap, and the link would then fail.
    bool seesCallees = !options_.world.isRelocatable || options_.world.isClosed;
    bool changed = false;
    for (auto &[name, cap] : caps_) {
      auto &kernel = cast<Function>(*module_->lookUp(name));
      unsigned limit = registersForBlock(cap.blockSize);
      if (!ptxopt::capRegisters(kernel, limit, seesCallees))
        continue;
      changed = true;
      if (!std::exchange(cap.isExplained, true))
        remark(
            llvm::formatv("kernel {0} is held to {1} registers instead of {2}, so that blocks of "
                          "{3} threads still fit; if its blocks are smaller, say so with "
                          "-max-block-size or __launch_bounds__",
                          quotedName(kernel), limit, cap.registers, cap.blockSize));
    }
    if (changed && options_.world.isRelocatable)
      limitCalleeRegisters(*module_);
    return changed;
  }

  Error trimRegisters() {
    if (!options_.budget.trimsRegisters)
      return Error::success();
    auto kernels = trimRegistersOfStops(*module_, options_.budget.measurers, measured_);
    if (!kernels)
      return kernels.takeError();
    for (Function *kernel : *kernels)
      remark("kernel " + quotedName(*kernel) + " gives up the registers that only its stops took");
    return Error::success();
  }

  void reserveStacks(const Overruns &overruns) {
    for (const auto &[kernel, overrun] : overruns)
      if (overrun.stack.reserve) {
        reserveStack(*kernel, overrun.stack.reserve);
        remark(llvm::formatv("kernel {0} asks for {1} bytes of stack, so that its recursions go as "
                             "deep as before",
                             quotedName(*kernel), overrun.stack.reserve));
      }
  }

  void warnOfRest(const Overruns &overruns) {
    llvm::StringSet<> named;
    for (const auto &[kernel, overrun] : overruns) {
      if (overrun.blockSize)
        diagnostics_.warn(locateFunction(*kernel),
                          llvm::formatv("kernel {0} now takes {1} registers, so blocks of {2} "
                                        "threads no longer fit; give it __launch_bounds__",
                                        quotedName(*kernel), overrun.registers, overrun.blockSize),
                          limitsTopic);
      if (overrun.sharedBytes)
        diagnostics_.warn(
            locateFunction(*kernel),
            llvm::formatv("kernel {0} has {1} more bytes of static shared memory, so a "
                          "launch can ask for that much less dynamic memory",
                          quotedName(*kernel), overrun.sharedBytes),
            limitsTopic);
      for (const StackOverrun::Frame &frame : overrun.stack.grownFrames)
        if (named.insert(frame.function).second)
          diagnostics_.warn(
              {module_->name().str()},
              frame.describe() +
                  "; a link through ptxopt raises the file's own "
                  "cudaLimitStackSize in proportion, but not one that is set elsewhere",
              limitsTopic);
    }
  }

  std::unique_ptr<Module> module_;
  ModuleMaker remake_, makeStock_;
  const RewriteOptions &options_;
  DiagnosticEngine &diagnostics_;
  Stock stock_;
  /// What the last assessment found, for each measurer.
  std::vector<Resources> measured_;
  FrameBackOff backOff_;
  /// By the kernel's name, since they outlast a module.
  llvm::MapVector<std::string, Cap, std::map<std::string, unsigned>> caps_;
};

} // namespace

Expected<RewrittenPtx> rewriteWithinBudget(std::unique_ptr<Module> module, ModuleMaker remake,
                                           ModuleMaker makeStock, const RewriteOptions &options,
                                           DiagnosticEngine &diagnostics) {
  if (options.annotate)
    options.annotate(*module);
  Expected<bool> changed = runPipeline(options.pipeline, *module, options, diagnostics);
  if (!changed)
    return changed.takeError();
  if (!*changed)
    return RewrittenPtx{std::move(module), false};
  return holdToBudget(std::move(module), remake, makeStock, options, diagnostics);
}

Expected<RewrittenPtx> holdToBudget(std::unique_ptr<Module> module, ModuleMaker remake,
                                    ModuleMaker makeStock, const RewriteOptions &options,
                                    DiagnosticEngine &diagnostics) {
  return BudgetKeeper(std::move(module), remake, makeStock, options, diagnostics).run();
}

Error setMaxBlockSize(BudgetOptions &options, StringRef text) {
  if (text.getAsInteger(10, options.maxBlockSize) || options.maxBlockSize - 1 >= 1024)
    return makeUsageError("-max-block-size needs a number from 1 to 1024, not '" + text + "'");
  return Error::success();
}

} // namespace ptxopt
