#include "ptxopt/Wrapper/Steps/Link/ClosedDeviceLink.h"

#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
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

  Error add(const UnitRecord &unit) {
    std::optional<size_t> source = unit.sourceFor(architecture_.name());
    if (!source) {
      obstacle = unit.name + " has no PTX for " + architecture_.name();
      return Error::success();
    }
    return add(unit.name, readUnitPtx(unit, unit.ptx[*source]), unit.ptxasOptions);
  }

  Error add(const DeviceLinkInputs::Plain &unit) {
    if (StringRef(unit.name).contains("libcudadevrt.a(")) {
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

private:
  Error add(StringRef name, Expected<std::unique_ptr<Module>> module,
            ArrayRef<std::string> options) {
    if (!module)
      return module.takeError();
    if (ptxasOptions && *ptxasOptions != codeOptions(options))
      obstacle = (name + " has other ptxas options than the units before it").str();
    ptxasOptions = codeOptions(options);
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

/// Its name, for a message. There must be one.
static std::string passThatNeeds(const Pipeline &pipeline, bool PassNeeds::*need) {
  return llvm::find_if(pipeline.steps(), [&](auto &step) { return step.info->needs.*need; })
      ->info->name;
}

/// `nvlink` with other inputs. Its first run's list of modules is the one that the host defines.
static Expected<Command> relink(const Session &session, const Command &nvlink, StringRef cubin,
                                const Closer &closer) {
  StringRef output = optionValue(nvlink.arguments, "-o");
  Command linker{nvlink.program};
  for (auto [index, word] : llvm::enumerate(nvlink.arguments))
    if (!isNvlinkInput(nvlink.arguments, index) && !StringRef(word).starts_with("-l"))
      linker.arguments.push_back(word);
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
  Expected<RewriteOptions> options = readLinkOptions(inputs.units, session.settings().passFlags);
  if (!options)
    return options.takeError();
  DeviceLinkRewrite when = planDeviceLink(options->pipeline);
  bool isWanted = when != DeviceLinkRewrite::IfKernelsOutgrowBlocks;
  if (when == DeviceLinkRewrite::Never ||
      (!isWanted && (options->budget.isIgnored ||
                     allKernelsFit(optionValue(nvlink.arguments, "-o"), options->budget))))
    return std::nullopt;

  Closer closer(architecture);
  if (!inputs.opaque.empty())
    closer.obstacle = "it cannot see into " + inputs.opaque;
  for (const UnitRecord &unit : inputs.units)
    if (Error error = closer.add(unit))
      return error;
  for (const DeviceLinkInputs::Plain &unit : inputs.plain)
    if (Error error = closer.add(unit))
      return error;
  // The passes that are about indirect calls leave code for a debugger alone.
  if (when != DeviceLinkRewrite::Always &&
      (llvm::any_of(closer.modules, [](LinkInput &input) { return input.module->isDebug(); }) ||
       llvm::none_of(closer.modules, [](LinkInput &input) {
         return findPointerUses(*input.module).callsIndirectly;
       })))
    return std::nullopt;

  for (const LinkInput &input : closer.modules)
    for (Function *function : input.module->definedFunctions())
      if (closer.imports.contains(function->name()))
        closer.obstacle = "a unit with no PTX calls '" + demangle(function->name()) + "'";
  if (!closer.obstacle.empty()) {
    diagnostics.warn({},
                     Twine(isWanted ? passThatNeeds(options->pipeline, &PassNeeds::closedWorld) +
                                          " does not see the whole program"
                                    : passThatNeeds(options->pipeline, &PassNeeds::realAddresses) +
                                          " cannot keep kernels to their block sizes") +
                         " at this device link: " + closer.obstacle);
    return std::nullopt;
  }

  auto linked = linkModules(std::move(closer.modules), diagnostics);
  if (!linked)
    return linked.takeError();
  AssembleOptions assembling{Toolkit(), architecture, *closer.ptxasOptions, true};
  assembling.links = true;
  assembling.linksDeviceRuntime =
      closer.usesDeviceRuntime && llvm::any_of(linked->module->functions(), [](Function *each) {
        return isDeviceRuntimeCall(*each);
      });
  // Only a link tells how many registers a kernel takes with its callees.
  options->prepareFor(assembling);
  options->world.isRelocatable = true;
  assembling.links = assembling.linksDeviceRuntime = false;
  assembling.ptxasOptions.emplace_back("-c");
  auto rewritten =
      rewriteModule(std::move(linked->module), /*isLinked=*/true, *options, diagnostics);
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
