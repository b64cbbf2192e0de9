#include "ptxopt/Wrapper/Steps/Link/ClosedDeviceLink.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Limits/Budget.h"
#include "ptxopt/IR/Clone.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

/// A cubin's call graph has four lists of pairs, each after a pair {0, -N}. The first has the
/// direct calls, and the others the addresses that are taken and the indirect calls.
static bool usesPointers(const Cubin &cubin) {
  const ElfSection *graph = cubin.elf().findSection(".nv.callgraph");
  bool isDirect = true;
  for (size_t offset = 0; graph && offset + 8 <= graph->contents.size(); offset += 8) {
    auto [first, second] = recordAt<std::array<int32_t, 2>>(graph->contents, offset);
    if (first == 0 && second < 0)
      isDirect = second == -1;
    else if (!isDirect)
      return true;
  }
  return !graph;
}

/// Whether each kernel of a linked cubin allows the largest block that the program may use.
static bool allKernelsFit(StringRef cubinFile, const BudgetOptions &budget) {
  auto bytes = readFile(cubinFile);
  auto cubin = bytes ? Cubin::parse((*bytes)->getBuffer()) : bytes.takeError();
  auto functions = llvm::expectedToStdOptional(cubin ? cubin->functions() : cubin.takeError());
  return functions && llvm::all_of(*functions, [&](const CubinFunction &function) {
           return !function.isKernel ||
                  largestBlock(function.registers.value_or(0)) >= budget.maxBlockSize;
         });
}

namespace {

class Closer {
public:
  explicit Closer(Architecture architecture) : architecture_(architecture) {}

  /// Why the world stays open. Empty if it closes.
  std::string obstacle;
  std::vector<LinkInput> modules;
  std::optional<std::vector<std::string>> ptxasOptions;
  /// The units that stay as they are.
  std::vector<const DeviceLinkInputs::Plain *> machineCode;
  /// The functions that those need.
  llvm::StringSet<> imports;
  bool usesDeviceRuntime = false;

  /// `isRewritten` takes the units as their passes left them.
  Error add(const DeviceLinkInputs &inputs, bool isRewritten) {
    if (!inputs.opaque.empty())
      obstacle = "it cannot see into " + inputs.opaque;
    for (const UnitRecord &unit : inputs.units)
      if (Error error = add(unit, isRewritten ? unit.rewrittenPtx : unit.ptx))
        return error;
    for (const DeviceLinkInputs::Plain &unit : inputs.plain)
      if (Error error = add(unit))
        return error;
    return Error::success();
  }

  /// Has nvlink compile the LTO IR of its inputs once more, but only as far as PTX.
  Error addLto(const Session &session, Command nvlink) {
    std::string output = session.fileFor(optionValue(nvlink.arguments, "-o"), "lto.ptx");
    setOptionValue(nvlink.arguments, "-o", output);
    setOptionValue(nvlink.arguments, "--register-link-binaries", output + ".c");
    nvlink.arguments.emplace_back("-emit-ptx");
    if (Error error = runToolQuietly(nvlink).takeError())
      return error;
    auto text = readFile(output);
    if (!text)
      return text.takeError();
    // The text ends with a null.
    StringRef ptx = (*text)->getBuffer().rtrim('\0');
    std::vector<std::string> options = splitWords(optionValue(nvlink.arguments, "-Xptxas"));
    if (StringRef limit = optionValue(nvlink.arguments, "-maxrregcount"); !limit.empty())
      options.push_back(("-maxrregcount=" + limit).str());
    if (ptx.contains("\t.loc\t"))
      options.emplace_back("-lineinfo");
    return add("the LTO IR", readPtx(llvm::MemoryBuffer::getMemBufferCopy(ptx, "the LTO IR")),
               options);
  }

  bool anyModule(function_ref<bool(Module &)> holds) const {
    return llvm::any_of(modules, [&](const LinkInput &input) { return holds(*input.module); });
  }

  Expected<std::unique_ptr<Module>> link(DiagnosticEngine &diagnostics) {
    Expected<LinkedModule> linked = linkModules(std::move(modules), diagnostics);
    if (!linked)
      return linked.takeError();
    return std::move(linked->module);
  }

private:
  Error add(const UnitRecord &unit, ArrayRef<std::string> ptx) {
    std::optional<size_t> source = unit.sourceFor(architecture_.name());
    if (!source || ptx.empty()) {
      obstacle = unit.name + " has no PTX for " + architecture_.name();
      return Error::success();
    }
    return add(unit.name, readUnitPtx(unit, ptx[*source]), unit.ptxasOptions);
  }

  Error add(const DeviceLinkInputs::Plain &unit) {
    if (isDeviceRuntime(unit.name)) {
      usesDeviceRuntime = true;
      return Error::success();
    }
    Expected<Fatbin> fatbin = Fatbin::parse(unit.fatbin);
    if (!fatbin)
      return fatbin.takeError();
    const FatbinEntry *entry = bestEntry(*fatbin, EntryKind::Ptx);
    bool isPtx = entry;
    if (!isPtx)
      entry = bestEntry(*fatbin, EntryKind::Cubin);
    if (!entry) {
      obstacle = unit.name + " has no PTX for " + architecture_.name();
      return Error::success();
    }
    auto contents = entry->contents(unit.name);
    if (!contents)
      return contents.takeError();
    if (isPtx)
      return add(unit.name, readPtx(std::move(*contents)), splitWords(entry->options()));

    Expected<Cubin> cubin = Cubin::parse((*contents)->getBuffer());
    if (!cubin)
      return cubin.takeError();
    if (usesPointers(*cubin))
      obstacle = unit.name + " uses function pointers, and has no PTX";
    for (const ElfSymbol &symbol : cubin->symbols())
      if (symbol.isUndefined())
        imports.insert(symbol.name);
    machineCode.push_back(&unit);
    return Error::success();
  }

  Error add(StringRef name, Expected<std::unique_ptr<Module>> module,
            ArrayRef<std::string> options) {
    if (!module)
      return module.takeError();
    std::vector<std::string> own = codeOptions(options), earlier = ptxasOptions.value_or(own);
    ptxasOptions = commonOptions({earlier, own});
    if (!optionsLostIn(*ptxasOptions, own).empty() ||
        !optionsLostIn(*ptxasOptions, earlier).empty() ||
        registerCeiling(own) != registerCeiling(earlier))
      obstacle = (name + " has other ptxas options than the units before it").str();
    modules.push_back({std::move(*module)});
    return Error::success();
  }

  const FatbinEntry *bestEntry(const Fatbin &fatbin, EntryKind kind) const {
    const FatbinEntry *best = nullptr;
    Architecture newest;
    for (const FatbinEntry &entry : fatbin.entries()) {
      std::optional<Architecture> offered = Architecture::parse(entry.architecture());
      if (entry.kind() == kind && offered && newest < *offered &&
          offered->canAssembleFor(architecture_)) {
        best = &entry;
        newest = *offered;
      }
    }
    return best;
  }

  Architecture architecture_;
};

} // namespace

static bool isWorthRebuilding(DeviceLinkPlan::When when, const Closer &closer) {
  if (when == DeviceLinkPlan::When::Always)
    return true;
  if (when == DeviceLinkPlan::When::UnlessPointersAreUsed)
    return !closer.anyModule([](Module &module) { return findPointerUses(module).needsLink(); });
  // The passes that are about indirect calls leave code for a debugger alone.
  return !closer.anyModule(std::mem_fn(&Module::isDebug)) &&
         closer.anyModule([](Module &module) { return findPointerUses(module).callsIndirectly; });
}

/// nvlink keeps one copy of an inline function, and where a unit whose copy it drops has the
/// function's address in constant memory, it leaves null. A pass that keeps more functions changes
/// which copy that is. Returns such a function's name, or nothing.
static std::string findLostConstant(const Closer &closer) {
  llvm::StringMap<unsigned> copies;
  for (const LinkInput &input : closer.modules)
    for (const Function *function : input.module->definedFunctions())
      ++copies[function->name()];
  std::string name;
  for (const LinkInput &input : closer.modules)
    for (Variable *variable : input.module->variables())
      if (variable->space == StateSpace::Const)
        forEachFunctionAddress(*variable, [&](Operand &, Function &function) {
          if (function.linkage == Linkage::Weak && copies.lookup(function.name()) > 1)
            name = function.name();
        });
  return name;
}

/// What the user loses if the units stay as they are.
static std::string describeLoss(DeviceLinkPlan::When when, const Pipeline &pipeline) {
  auto passThatNeeds = [&](auto... needs) {
    return llvm::find_if(pipeline.steps(),
                         [&](auto &step) { return ((step.info->needs.*needs) || ...); })
        ->info->name;
  };
  if (when == DeviceLinkPlan::When::IfKernelsOutgrowBlocks)
    return passThatNeeds(&PassNeeds::realAddresses, &PassNeeds::checkedCalls) +
           " cannot keep kernels to their block sizes";
  return passThatNeeds(&PassNeeds::closedWorld) + " does not see the whole program";
}

/// Holds the units that their passes have rewritten to the limits of their stock build.
static Expected<RewrittenPtx> keepLimits(std::unique_ptr<Module> module,
                                         const DeviceLinkInputs &inputs, Architecture architecture,
                                         RewriteOptions options, DiagnosticEngine &diagnostics) {
  options.pipeline = {};
  std::unique_ptr<Module> original = cloneModule(*module);
  auto makeStock = [&]() -> Expected<std::unique_ptr<Module>> {
    Closer stock(architecture);
    if (Error error = stock.add(inputs, /*isRewritten=*/false))
      return error;
    DiagnosticEngine unheard([](const Diagnostic &) {});
    return stock.link(unheard);
  };
  return holdToBudget(
      std::move(module), [&] { return cloneModule(*original); }, makeStock, options, diagnostics);
}

/// `nvlink` with other inputs. Its first run's list of modules is the one that the host defines.
static Expected<Command> relink(const Session &session, const Command &nvlink, StringRef cubin,
                                const Closer &closer) {
  StringRef output = optionValue(nvlink.arguments, "-o");
  Command linker{nvlink.program};
  for (size_t index = 0; index < nvlink.arguments.size(); ++index) {
    StringRef word = nvlink.arguments[index];
    if (word == "-Xptxas" || word == "-Xnvvm")
      ++index;
    else if (!isNvlinkInput(nvlink.arguments, index) && !word.starts_with("-l") &&
             word != "-dlto" && !word.starts_with("-maxrregcount"))
      linker.arguments.push_back(word.str());
  }
  setOptionValue(linker.arguments, "--register-link-binaries", session.fileFor(output, "closed.c"));
  if (Error error =
          writeFile(linker.arguments.emplace_back(session.fileFor(output, "all.cubin")), cubin))
    return error;
  for (auto [index, unit] : llvm::enumerate(closer.machineCode))
    if (Error error = writeFile(
            linker.arguments.emplace_back(session.fileFor(output, Twine(index) + ".fatbin")),
            unit->fatbin))
      return error;
  if (closer.usesDeviceRuntime)
    linker.arguments.emplace_back("-lcudadevrt");
  return linker;
}

Expected<std::optional<Command>> closeWorld(const Session &session, const Command &nvlink,
                                            const DeviceLinkInputs &inputs,
                                            Architecture architecture,
                                            DiagnosticEngine &diagnostics) {
  std::vector<UnitRecord> passes;
  for (const UnitRecord &unit : llvm::concat<const UnitRecord>(inputs.units, inputs.ltoUnits))
    passes.push_back({.passFlags = unit.passFlags});
  Expected<RewriteOptions> options = readLinkOptions(passes, session.settings().passFlags);
  if (!options)
    return options.takeError();
  auto [when, runsPasses] = planDeviceLink(options->pipeline, inputs.hasLto);
  if (when == DeviceLinkPlan::When::Never)
    return std::nullopt;

  bool fits = when == DeviceLinkPlan::When::IfKernelsOutgrowBlocks &&
              (options->budget.isIgnored ||
               allKernelsFit(optionValue(nvlink.arguments, "-o"), options->budget));
  Closer closer(architecture);
  if (Error error = closer.add(inputs, /*isRewritten=*/!runsPasses)) {
    if (!fits)
      return error;
    // A unit that ptxopt cannot read is no reason to fail a link that needs no work.
    llvm::consumeError(std::move(error));
    return std::nullopt;
  }
  if (Error error = inputs.hasLto ? closer.addLto(session, nvlink) : Error::success())
    return error;
  bool isDebug = closer.anyModule(std::mem_fn(&Module::isDebug));
  std::string lost = inputs.hasLto ? "" : findLostConstant(closer);
  if (fits || (runsPasses ? !isWorthRebuilding(when, closer) : isDebug)) {
    if (lost.empty())
      return std::nullopt;
    if (isDebug)
      closer.obstacle = "a unit was compiled with -G";
  }
  for (const LinkInput &input : closer.modules)
    for (Function *function : input.module->definedFunctions())
      if (closer.imports.contains(function->name()))
        closer.obstacle = "a unit with no PTX calls '" + demangle(function->name()) + "'";
  // No pass has seen the code that nvlink made from LTO IR.
  if (!closer.obstacle.empty() && inputs.hasLto)
    return makeError("passes cannot run with -dlto at this device link: " + closer.obstacle);
  if (!closer.obstacle.empty()) {
    if (!lost.empty())
      diagnostics.warn({}, "nvlink may leave null where a __constant__ variable points to the "
                           "inline function '" +
                               demangle(lost) +
                               "'; make the variable __device__. "
                               "ptxopt cannot mend that at this device link: " +
                               closer.obstacle);
    if (!fits && (!isDebug || lost.empty()))
      diagnostics.warn({}, describeLoss(when, options->pipeline) +
                               " at this device link: " + closer.obstacle);
    return std::nullopt;
  }

  Expected<std::unique_ptr<Module>> linked = closer.link(diagnostics);
  if (!linked)
    return linked.takeError();
  AssembleOptions assembling{Toolkit(), architecture, *closer.ptxasOptions, true};
  assembling.links = true;
  assembling.linksDeviceRuntime =
      closer.usesDeviceRuntime && llvm::any_of((*linked)->functions(), [](Function *each) {
        return isDeviceRuntimeCall(*each);
      });
  // Only a link tells how many registers a kernel takes with its callees.
  options->prepareFor(assembling);
  options->world.isRelocatable = true;
  assembling.links = assembling.linksDeviceRuntime = false;
  assembling.holdsAllUnits = true;
  assembling.ptxasOptions.emplace_back("-c");
  auto rewritten =
      runsPasses ? rewriteModule(std::move(*linked), /*isLinked=*/true, *options, diagnostics)
                 : keepLimits(std::move(*linked), inputs, architecture, *options, diagnostics);
  if (!rewritten)
    return rewritten.takeError();
  if (Error error = keepFile("linked." + architecture.name() + ".ptx",
                             [&](raw_ostream &os) { printModule(*rewritten->module, os); }))
    return error;
  Expected<Assembled> assembled = assemble(*rewritten->module, assembling, diagnostics);
  if (!assembled)
    return assembled.takeError();
  *options->log << assembled->log;
  return relink(session, nvlink, assembled->cubin, closer);
}

} // namespace ptxopt
