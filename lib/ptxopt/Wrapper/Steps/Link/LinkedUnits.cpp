#include "ptxopt/Wrapper/Steps/Link/LinkedUnits.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Program/Units/LinkOptions.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Words.h"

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

static const FatbinEntry *bestEntry(const Fatbin &fatbin, EntryKind kind, Architecture gpu) {
  const FatbinEntry *best = nullptr;
  Architecture newest;
  for (const FatbinEntry &entry : fatbin.entries()) {
    std::optional<Architecture> offered = Architecture::parse(entry.architecture());
    if (entry.kind() == kind && offered && newest < *offered && offered->canAssembleFor(gpu)) {
      best = &entry;
      newest = *offered;
    }
  }
  return best;
}

void LinkedUnits::miss(const std::string &reason) {
  obstacle = reason;
  isComplete = false;
}

Error LinkedUnits::add(const DeviceLinkInputs &inputs, bool isRewritten) {
  if (!inputs.opaque.empty())
    miss("it cannot see into " + inputs.opaque);
  for (const UnitRecord &unit : inputs.units) {
    ArrayRef<std::string> ptx = isRewritten ? unit.rewrittenPtx : unit.ptx;
    std::optional<size_t> source = unit.sourceFor(architecture_.name());
    if (!source || ptx.empty())
      miss(unit.name + " has no PTX for " + architecture_.name());
    else if (Error error = add(unit.name, readUnitPtx(unit, ptx[*source]), unit.ptxasOptions))
      return error;
  }
  for (const DeviceLinkInputs::Plain &unit : inputs.plain)
    if (Error error = add(unit))
      return error;
  return Error::success();
}

Error LinkedUnits::addLto(const Session &session, Command nvlink) {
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

Error LinkedUnits::add(const DeviceLinkInputs::Plain &unit) {
  if (isDeviceRuntime(unit.name)) {
    usesDeviceRuntime = true;
    return Error::success();
  }
  Expected<Fatbin> fatbin = Fatbin::parse(unit.fatbin);
  if (!fatbin)
    return fatbin.takeError();
  const FatbinEntry *entry = bestEntry(*fatbin, EntryKind::Ptx, architecture_);
  bool isPtx = entry;
  if (!isPtx)
    entry = bestEntry(*fatbin, EntryKind::Cubin, architecture_);
  if (!entry) {
    miss(unit.name + " has no PTX for " + architecture_.name());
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
    (symbol.isUndefined() ? imports : exports_).insert(symbol.name);
  machineCode.push_back(&unit);
  return Error::success();
}

Error LinkedUnits::add(StringRef name, Expected<std::unique_ptr<Module>> module,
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

bool LinkedUnits::anyModule(function_ref<bool(Module &)> holds) const {
  return llvm::any_of(modules, [&](const LinkInput &input) { return holds(*input.module); });
}

Expected<std::unique_ptr<Module>> LinkedUnits::link(DiagnosticEngine &diagnostics) {
  Expected<LinkedModule> linked = linkModules(std::move(modules), diagnostics);
  if (!linked)
    return linked.takeError();
  return std::move(linked->module);
}

std::vector<Symbol *> LinkedUnits::undefinedIn(const Module &linked) const {
  std::vector<Symbol *> undefined;
  llvm::copy_if(linked.symbols(), std::back_inserter(undefined), [&](Symbol *symbol) {
    auto *variable = dyn_cast<Variable>(symbol);
    return !exports_.contains(symbol->name()) &&
           (variable ? variable->linkage == Linkage::Extern && variable->space != StateSpace::Shared
                     : needsAnotherUnit(cast<Function>(*symbol)));
  });
  return undefined;
}

Expected<Command> LinkedUnits::relink(const Session &session, const Command &nvlink,
                                      ArrayRef<std::string> cubins,
                                      ArrayRef<const DeviceLinkInputs::Plain *> others) const {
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
  auto addInput = [&](StringRef bytes, StringRef extension) {
    std::string file = session.fileFor(output, Twine(linker.arguments.size()) + extension);
    return writeFile(linker.arguments.emplace_back(std::move(file)), bytes);
  };
  for (StringRef cubin : cubins)
    if (Error error = addInput(cubin, ".cubin"))
      return error;
  for (const DeviceLinkInputs::Plain *unit : others)
    if (Error error = addInput(unit->fatbin, ".fatbin"))
      return error;
  if (usesDeviceRuntime)
    linker.arguments.emplace_back("-lcudadevrt");
  return linker;
}

} // namespace ptxopt
