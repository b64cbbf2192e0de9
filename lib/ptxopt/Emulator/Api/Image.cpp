#include "ptxopt/Emulator/Api/Image.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Driver/Binary/FatbinContents.h"
#include "ptxopt/Driver/BuiltinPasses.h"
#include "ptxopt/Driver/Rewrite.h"
#include "ptxopt/Emulator/Api/Settings.h"
#include "ptxopt/IR/Printer.h"
#include "ptxopt/IR/Verifier.h"
#include "ptxopt/Linker/Link.h"
#include "ptxopt/Parse/Parser.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace ptxopt::emulator {
namespace {

struct FatbinWrapper {
  static constexpr uint32_t expectedMagic = 0x466243b1, linkedVersion = 2;

  uint32_t magic, version;
  const char *fatbin;
  const char *const *units;
};

/// Of a cubin only the start is taken, as it cannot run anyway.
StringRef bytesAt(const char *start) {
  constexpr size_t magicSize = 4, headerSize = 16, sizeField = 8;
  if (Fatbin::hasMagic({start, strnlen(start, magicSize)}))
    return {start, headerSize + llvm::support::endian::read64le(start + sizeField)};
  return start;
}

/// Empty if the bytes are not a sound fat binary.
std::vector<FatbinEntry> entriesOf(StringRef bytes) {
  std::optional<Fatbin> fatbin = llvm::expectedToOptional(Fatbin::parse(bytes));
  return fatbin ? fatbin->entries().vec() : std::vector<FatbinEntry>();
}

Architecture architectureOf(const FatbinEntry &entry) {
  return Architecture::parse(entry.architecture()).value_or(Architecture());
}

/// The newest entry of that kind that is no newer than the GPU.
std::optional<FatbinEntry> newestEntry(StringRef bytes, EntryKind kind, Architecture gpu) {
  std::optional<FatbinEntry> best;
  for (const FatbinEntry &entry : entriesOf(bytes))
    if (entry.kind() == kind && architectureOf(entry).number <= gpu.number &&
        (!best || architectureOf(entry) > architectureOf(*best)))
      best = entry;
  return best;
}

bool isPtxText(StringRef bytes) {
  return !bytes.empty() && !Fatbin::hasMagic(bytes) && !ElfFile::hasMagic(bytes);
}

/// The engine stands in for it.
bool isDeviceRuntime(StringRef bytes, Architecture gpu) {
  bool isIt = false;
  if (std::optional<FatbinEntry> entry = newestEntry(bytes, EntryKind::Cubin, gpu))
    llvm::consumeError(withCubin(*entry, [&](const Cubin &cubin) {
      isIt = llvm::any_of(cubin.symbols(), [](const ElfSymbol &symbol) {
        return symbol.section && symbol.record.getBinding() == elf::STB_GLOBAL &&
               isDeviceLaunchFunction(symbol.name);
      });
      return Error::success();
    }));
  return isIt;
}

/// Null if it has no PTX for the GPU.
Expected<std::unique_ptr<Module>> parsePart(StringRef bytes, const Twine &name, Architecture gpu) {
  std::optional<FatbinEntry> entry = newestEntry(bytes, EntryKind::Ptx, gpu);
  if (!entry && !isPtxText(bytes))
    return nullptr;
  auto module = entry ? parsePtxEntry(*entry, name) : parseModule(bytes, name);
  if (module)
    if (Error error = verify(**module))
      return error;
  return module;
}

/// The options that ptxas had for the whole, or for its first unit.
std::vector<std::string> ptxasOptionsOf(const Image &image, Architecture gpu) {
  std::optional<FatbinEntry> entry = newestEntry(image.whole, EntryKind::Ptx, gpu);
  for (StringRef unit : image.units)
    if (!entry)
      entry = newestEntry(unit, EntryKind::Ptx, gpu);
  SmallVector<StringRef> words;
  llvm::SplitString(entry ? entry->options() : "", words);
  return {words.begin(), words.end()};
}

/// The engine takes a module as it was parsed, so the result goes through its text.
Expected<bool> runPasses(std::unique_ptr<Module> &module, const AssembleOptions &assembling) {
  RewriteOptions options;
  if (Error error = parsePipeline(setting(settings::passes).str()).moveInto(options.pipeline))
    return error;
  options.prepareFor(assembling);
  options.world.isClosed = isWholeProgram(assembling.ptxasOptions);
  options.output = &llvm::errs();
  DiagnosticEngine diagnostics = DiagnosticEngine::printing("ptxopt");
  Expected<bool> changed = runPipeline(options.pipeline, *module, options, diagnostics);
  if (changed && *changed)
    if (Error error = parseModule(printModule(*module), module->name()).moveInto(module))
      return error;
  return changed;
}

/// Stands in for the driver's compiler.
Error assembleAndRead(const Module &module, const AssembleOptions &options, MachineCode &code) {
  if (Expected<std::string> ptxas = options.toolkit.find("ptxas"); !ptxas) {
    explain("warning: registers and stack frames of '" + module.name() +
            "' are not checked: " + toString(ptxas.takeError()));
    return Error::success();
  }
  if (Error error = checkStoredOptions(options.ptxasOptions))
    return error;
  DiagnosticEngine unheard([](const Diagnostic &) {});
  Expected<Assembled> assembled = assemble(module, options, unheard);
  Expected<Cubin> cubin = assembled ? Cubin::parse(assembled->cubin) : assembled.takeError();
  return cubin ? readMachineCode(*cubin, code) : cubin.takeError();
}

} // namespace

Image Image::at(const void *data, std::string name) {
  const auto *start = static_cast<const char *>(data);
  const auto *wrapper = static_cast<const FatbinWrapper *>(data);
  if (strnlen(start, 4) < 4 ||
      llvm::support::endian::read32le(data) != FatbinWrapper::expectedMagic)
    return {std::move(name), bytesAt(start)};
  Image image{std::move(name), bytesAt(wrapper->fatbin)};
  if (wrapper->version == FatbinWrapper::linkedVersion)
    for (const char *const *unit = wrapper->units; unit && *unit; ++unit)
      image.units.push_back(bytesAt(*unit));
  return image;
}

std::optional<Architecture> Image::oldestPtx() const {
  std::optional<Architecture> oldest;
  for (const FatbinEntry &entry : entriesOf(units.empty() ? whole : units.front()))
    if (entry.kind() == EntryKind::Ptx && (!oldest || architectureOf(entry) < *oldest))
      oldest = architectureOf(entry);
  return oldest;
}

Expected<std::unique_ptr<Module>> Image::read(Architecture gpu) const {
  auto module = parsePart(whole, name + ".ptx", gpu);
  if (!module || *module)
    return module;
  std::vector<LinkInput> inputs;
  for (auto [index, unit] : llvm::enumerate(units)) {
    if (isDeviceRuntime(unit, gpu))
      continue;
    auto part = parsePart(unit, name + "." + Twine(index + 1) + ".ptx", gpu);
    if (!part)
      return part;
    if (*part)
      inputs.push_back({std::move(*part)});
  }
  if (inputs.empty()) {
    std::optional<Architecture> oldest = oldestPtx();
    if (oldest && oldest->number > gpu.number)
      stop("the PTX of '" + name + "' is for " + oldest->name() + ", and the emulated GPU is " +
           gpu.name() + ". Run it with ptxopt-run --arch=" + oldest->name());
    stop("the device code of '" + name +
         "' has no PTX, and machine code is not emulated. Build it with -arch=sm_90, or add "
         "-gencode arch=compute_90,code=compute_90; -dlto and -cubin leave PTX out");
  }
  DiagnosticEngine unheard([](const Diagnostic &) {});
  Expected<LinkedModule> linked = linkModules(std::move(inputs), unheard);
  if (!linked)
    return linked.takeError();
  return std::move(linked->module);
}

Expected<std::unique_ptr<Program>> Image::load(Machine &machine, Architecture gpu) const {
  std::unique_ptr<Module> module;
  if (Error error = read(gpu).moveInto(module))
    return error;
  Architecture target = module->architecture().value_or(gpu);
  AssembleOptions assembling{
      {}, target.suffix || target > gpu ? target : gpu, ptxasOptionsOf(*this, gpu)};
  auto hasSymbol = [&](bool (*isWanted)(StringRef)) {
    return llvm::any_of(module->symbols(),
                        [&](Symbol *symbol) { return isWanted(symbol->name()); });
  };
  bool launches = hasSymbol(isDeviceLaunchFunction);
  if ((launches || !units.empty()) && !isRelocatable(assembling.ptxasOptions))
    assembling.ptxasOptions.emplace_back("-c");

  Expected<bool> changed =
      setting(settings::passes).empty() ? false : runPasses(module, assembling);
  if (!changed)
    stop(toString(changed.takeError()));

  MachineCode code;
  code.hasKernelAddresses = launches || hasSymbol(isAddressTableName);
  code.hasRealAddresses =
      code.hasKernelAddresses || module->isDebug() || isRelocatable(assembling.ptxasOptions);
  std::optional<FatbinEntry> built = newestEntry(whole, EntryKind::Cubin, gpu);
  auto readBuilt = [&](const Cubin &cubin) {
    if (cubin.virtualArchitecture() == target.number)
      readInitialData(cubin, code);
    return readMachineCode(cubin, code);
  };
  if (Error error = built && !*changed && setting("CUDA_FORCE_PTX_JIT") != "1"
                        ? withCubin(*built, readBuilt)
                        : assembleAndRead(*module, assembling, code))
    return error;
  return Program::load(machine, std::move(module), std::move(code));
}

} // namespace ptxopt::emulator
