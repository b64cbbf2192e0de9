#include "ptxopt/Loader/Answers.h"

#include "ptxopt/Program/Units/Fields.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/DiskCache.h"
#include "ptxopt/Toolchain/Process.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace ptxopt::loader {

LinkRequest makeRequest(ArrayRef<File> files, size_t file, size_t unit, unsigned gpu) {
  LinkRequest request{{}, file, unit, gpu};
  // What lies in none of the files counts as that of the first which names it.
  llvm::DenseMap<Word, size_t> namers;
  for (auto [index, each] : llvm::enumerate(files)) {
    LinkRequest::File &entry = request.files.emplace_back(each.record().str());
    for (size_t symbol = 0; symbol < each.library->symbolCount; ++symbol) {
      Word address = each.addressOf(symbol);
      const File *owner =
          llvm::find_if(files, [&](const File &other) { return other.extent.holds(address); });
      entry.owners.push_back(owner != files.end() ? owner - files.begin()
                             : address            ? namers.try_emplace(address, index).first->second
                                                  : index);
    }
  }
  return request;
}

/// Found as this library is loaded, since its own path may be relative.
static const std::string linkerPath = [] {
  Dl_info self = {};
  dladdr(reinterpret_cast<void *>(makeRequest), &self);
  llvm::SmallString<128> path;
  if (llvm::sys::fs::real_path(self.dli_fname, path))
    path = self.dli_fname;
  return (llvm::sys::path::parent_path(llvm::sys::path::parent_path(path)) + "/bin/ptxopt-link")
      .str();
}();

/// The tool also fills the cache, since writing a file safely needs the process's signals.
static Expected<std::string> runLinker(const LinkRequest &request, raw_ostream &log) {
  if (!llvm::sys::fs::can_execute(linkerPath))
    return makeError("'" + linkerPath +
                     "' was not found; install ptxopt whole, or fill the cache "
                     "with ptxopt-link");
  Expected<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory)
    return directory.takeError();
  Expected<std::string> file = directory->write("request", packFields(request));
  if (!file)
    return file;
  Expected<ProcessResult> result = runProcess({.program = linkerPath,
                                               .arguments = {"--answer=" + *file},
                                               .environment = {{"LD_PRELOAD", ""}},
                                               .capture = true});
  // A program that reaps all its children leaves no status to be read.
  if (auto answer = llvm::MemoryBuffer::getFile(*file + answerSuffix)) {
    if (std::optional<ProcessResult> ended = llvm::expectedToOptional(std::move(result)))
      log << ended->out << ended->err;
    return (*answer)->getBuffer().str();
  }
  if (!result)
    return result.takeError();
  StringRef said = result->err;
  return makeError(said.contains("error: ")
                       ? said.split("error: ").second.trim()
                       : "ptxopt-link failed with exit status " + Twine(result->status));
}

Expected<LinkAnswer> findAnswer(const LinkRequest &request, raw_ostream &log) {
  auto link = [&] { return runLinker(request, log); };
  std::optional<DiskCache> cache = DiskCache::open();
  Expected<std::string> bytes = cache ? cache->recallOrMake(request.cacheKey(), link) : link();
  if (!bytes)
    return bytes.takeError();
  if (std::optional<LinkAnswer> answer = unpackFields<LinkAnswer>(*bytes))
    return std::move(*answer);
  return makeError("the answer of '" + linkerPath + "' cannot be read; install ptxopt again");
}

} // namespace ptxopt::loader
