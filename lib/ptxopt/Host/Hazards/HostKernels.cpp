// The host launches an instance of a kernel template through a wrapper, which nvcc specializes for
// each instance that the device side has. The general wrapper launches a null kernel.

#include "ptxopt/Host/Hazards/Hazards.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Support/Text.h"

#include <set>

namespace ptxopt {

static constexpr llvm::StringLiteral wrapperPrefix = "__wrapper__device_stub_";

static std::vector<StringRef> usersWords(const SourceTokens &tokens) {
  std::vector<StringRef> words;
  for (size_t index = 0; index < tokens.size(); ++index)
    if (!tokens[index].isInSystemHeader)
      words.push_back(tokens.at(index));
  return words;
}

bool usersCodeDiffers(const SourceTokens &host, const SourceTokens &device) {
  return usersWords(host) != usersWords(device);
}

/// The lines on which the user's own code launches a kernel of that name.
static std::set<std::pair<StringRef, unsigned>> findLaunches(const SourceTokens &tokens,
                                                             StringRef kernel) {
  std::set<std::pair<StringRef, unsigned>> lines;
  for (size_t index = 0; index < tokens.size(); ++index)
    if (!tokens[index].isInSystemHeader && tokens.isSpelt(index, {kernel, "<"}))
      lines.emplace(tokens[index].file, tokens[index].line);
  return lines;
}

static SourceHazard describe(StringRef wrapper, const SourceTokens &host,
                             const SourceTokens &device) {
  std::string kernel = plainName(wrapper).substr(wrapperPrefix.size());
  MangledName mangled(wrapper);
  std::string instance = mangled.spell(*mangled.root()->parts.front());
  SourceHazard hazard{SourceHazard::Kind::HostKernel,
                      {},
                      "only the host side instantiates the kernel '" +
                          shortName(replaceAll(instance, wrapperPrefix, "")) +
                          "', so its launch fails",
                      {}};
  // A kernel of the toolkit has no tokens.
  for (size_t index = 0; index < host.size() && hazard.note.message.empty(); ++index)
    if (host.isSpelt(index, {kernel, "("}) && isMarkedForDevice(host, index))
      hazard.note = noteAt(host[index], "the kernel is declared here");
  hazard.use = hazard.note.location;
  auto onHost = findLaunches(host, kernel), onDevice = findLaunches(device, kernel);
  for (const auto &line : llvm::reverse(onHost))
    if (onHost.size() == 1 || !onDevice.contains(line))
      hazard.use = {line.first.str(), line.second};
  return hazard;
}

Error findHostKernels(const ElfFile &object, const SourceTokens &host, const SourceTokens &device,
                      Hazards &hazards) {
  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  llvm::DenseMap<uint32_t, StringRef> wrappers;
  for (const ElfSymbol &symbol : *symbols)
    if (symbol.name.contains(wrapperPrefix) && symbol.name.starts_with("_Z") &&
        StringRef(plainName(symbol.name)).starts_with(wrapperPrefix))
      wrappers[symbol.section] = symbol.name;

  auto callsLaunch = [&](const ElfRelocation &relocation) {
    if (relocation.symbol >= symbols->size())
      return false;
    // With per-thread streams it is a local function, which is named by its section.
    const ElfSymbol &callee = (*symbols)[relocation.symbol];
    return callee.name.starts_with("cudaLaunchKernel") ||
           (callee.section < object.sections().size() &&
            object.sections()[callee.section].name == ".text.cudaLaunchKernel");
  };
  for (const ElfSection &table : object.sections()) {
    if (table.header.sh_type != elf::SHT_RELA || !wrappers.contains(table.header.sh_info))
      continue;
    auto relocations = object.relocations(table);
    if (!relocations)
      return relocations.takeError();
    if (llvm::any_of(*relocations, callsLaunch))
      hazards.push_back(describe(wrappers[table.header.sh_info], host, device));
  }
  return Error::success();
}

} // namespace ptxopt
