#include "ptxopt/Driver/Binary/FatbinContents.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Parse/Parser.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

Error withCubin(const FatbinEntry &entry, function_ref<Error(const Cubin &)> use) {
  auto named = [&](Error error) {
    return makeError("the cubin for " + entry.architecture() + ": " + toString(std::move(error)));
  };
  auto contents = entry.contents("");
  if (!contents)
    return named(contents.takeError());
  Expected<Cubin> cubin = Cubin::parse((*contents)->getBuffer());
  return cubin ? use(*cubin) : named(cubin.takeError());
}

Expected<std::unique_ptr<Module>> parsePtxEntry(const FatbinEntry &entry, const Twine &name) {
  auto contents = entry.contents(name);
  if (!contents)
    return contents.takeError();
  return parseModule(std::move(*contents));
}

static void inspectCubin(const Cubin &cubin, EntryInfo &info) {
  info.virtualArchitecture = cubin.virtualArchitecture();
  info.isRelocatable = cubin.isRelocatable();
  for (const ElfSymbol &symbol : cubin.symbols()) {
    if (symbol.record.getType() != elf::STT_FUNC || !symbol.section)
      continue;
    info.hasFunctions = true;
    info.isDeviceRuntime |= info.isRelocatable && symbol.record.getBinding() == elf::STB_GLOBAL &&
                            isDeviceLaunchFunction(symbol.name);
  }
  for (const CubinRelocation &relocation : cubin.relocations())
    if (relocation.asksForDescriptor())
      if (const ElfSymbol *variable = cubin.variableFilledBy(relocation))
        info.hasUnexposedTable |= isAddressTableName(variable->name);
}

/// PTX for another architecture may be another program, as `__CUDA_ARCH__` differs. A cubin
/// records only the number of its PTX, so a suffix is taken to have been on both.
static bool mayBeSource(const EntryInfo &ptx, const EntryInfo &cubin) {
  return ptx.is(EntryKind::Ptx) && ptx.architecture.canAssembleFor(cubin.architecture) &&
         cubin.virtualArchitecture.value_or(ptx.architecture.number) == ptx.architecture.number &&
         (!cubin.architecture.suffix || cubin.architecture.suffix == ptx.architecture.suffix);
}

static std::optional<size_t> findSource(ArrayRef<EntryInfo> entries, size_t index) {
  const EntryInfo &cubin = entries[index];
  auto isTaken = [&](size_t ptx) {
    return llvm::any_of(entries.take_front(index), [&](const EntryInfo &other) {
      return other.architecture == cubin.architecture && other.source == ptx;
    });
  };
  auto rank = [&](size_t ptx) {
    Architecture architecture = entries[ptx].architecture;
    return std::pair(architecture.number, architecture.suffix == cubin.architecture.suffix);
  };
  // Several entries for one architecture pair up in order.
  std::optional<size_t> best;
  for (size_t ptx = 0; ptx < entries.size(); ++ptx)
    if (mayBeSource(entries[ptx], cubin) && !isTaken(ptx) && (!best || rank(ptx) > rank(*best)))
      best = ptx;
  return best;
}

Expected<std::vector<EntryInfo>> inspectEntries(const Fatbin &fatbin) {
  std::vector<EntryInfo> entries;
  for (const FatbinEntry &entry : fatbin.entries()) {
    EntryInfo info{&entry, Architecture::parse(entry.architecture()).value_or(Architecture{})};
    if (info.is(EntryKind::Cubin))
      if (Error error = withCubin(entry, [&](const Cubin &cubin) {
            inspectCubin(cubin, info);
            return Error::success();
          }))
        return error;
    entries.push_back(info);
  }
  for (size_t index = 0; index < entries.size(); ++index)
    if (entries[index].is(EntryKind::Cubin))
      entries[index].source = findSource(entries, index);
  return entries;
}

std::optional<size_t> findJitSource(ArrayRef<EntryInfo> entries, Architecture gpu) {
  std::optional<size_t> best;
  for (auto [index, info] : llvm::enumerate(entries)) {
    if (info.is(EntryKind::Cubin) && info.architecture.number == gpu.number)
      return std::nullopt;
    if (info.is(EntryKind::Ptx) && info.architecture.canAssembleFor(gpu) &&
        (!best || info.architecture > entries[*best].architecture))
      best = index;
  }
  return best;
}

Error checkStoredOptions(ArrayRef<std::string> options) {
  static constexpr StringRef fileOptions[] = {
      "o", "output-file", "optf", "options-file", "timetrace", "fdevice-time-trace"};
  for (StringRef word : options)
    if (word.starts_with("-") && llvm::is_contained(fileOptions, word.ltrim('-').split('=').first))
      return makeError("the stored ptxas options name a file, with '" + word + "'");
  return Error::success();
}

std::vector<std::string> storedPtxasOptions(ArrayRef<EntryInfo> entries, size_t index) {
  SmallVector<StringRef> words;
  llvm::SplitString(entries[index].entry->options(), words);
  std::vector<std::string> options(words.begin(), words.end());
  verboseFlag.removeFrom(options);

  // Compilers other than nvcc store no options.
  bool wasRelocatable = llvm::any_of(entries, [&](const EntryInfo &cubin) {
    return cubin.source == index && cubin.isRelocatable;
  });
  if (wasRelocatable && !isRelocatable(options))
    options.emplace_back("--compile-only");
  return options;
}

} // namespace ptxopt
