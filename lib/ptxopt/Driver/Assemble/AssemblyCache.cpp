#include "ptxopt/Driver/Assemble/AssemblyCache.h"

#include "ptxopt/Support/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

static std::string pathFor(StringRef ptx, const AssembleOptions &options) {
  std::vector<std::string> words = codeOptions(options.ptxasOptions);
  llvm::erase(words, "-m64");
  llvm::sort(words);
  words.push_back(options.architecture.name());
  for (bool flag : {isRelocatable(options.ptxasOptions), options.links, options.linksDeviceRuntime})
    words.emplace_back(flag ? "yes" : "no");
  llvm::BLAKE3 hash;
  hash.update(llvm::join(words, "\n"));
  hash.update(ptx);
  return options.cacheDirectory + "/" + llvm::toHex(hash.final());
}

void rememberAssembled(StringRef ptx, const AssembleOptions &options, const Assembled &assembled) {
  if (options.cacheDirectory.empty() || !verboseFlag.isIn(options.ptxasOptions))
    return;
  std::string path = pathFor(ptx, options);
  // What cannot be kept is made again.
  llvm::consumeError(writeFile(path + ".cubin", assembled.cubin));
  llvm::consumeError(writeFile(path + ".log", assembled.log));
}

static std::string withoutInformation(StringRef log) {
  std::string rest;
  for (StringRef line : llvm::split(log, '\n'))
    if (!line.empty() && !line.starts_with("ptxas info") && !line.starts_with("nvlink info") &&
        !line.contains("bytes stack frame"))
      rest += (line + "\n").str();
  return rest;
}

std::optional<Assembled> recallAssembled(StringRef ptx, const AssembleOptions &options) {
  if (options.cacheDirectory.empty())
    return std::nullopt;
  std::string path = pathFor(ptx, options);
  auto cubin = llvm::MemoryBuffer::getFile(path + ".cubin");
  auto log = llvm::MemoryBuffer::getFile(path + ".log");
  if (!cubin || !log)
    return std::nullopt;
  StringRef text = (*log)->getBuffer();
  return Assembled{(*cubin)->getBuffer().str(),
                   verboseFlag.isIn(options.ptxasOptions) ? text.str() : withoutInformation(text)};
}

} // namespace ptxopt
