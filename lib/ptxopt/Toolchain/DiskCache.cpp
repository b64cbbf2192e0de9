#include "ptxopt/Toolchain/DiskCache.h"

#include "ptxopt/Support/OutputFile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <sys/file.h>

namespace ptxopt {

static std::string digestOf(StringRef bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)));
}

std::optional<DiskCache> DiskCache::open() {
  llvm::SmallString<128> directory;
  if (const char *given = std::getenv("PTXOPT_CACHE_DIR"))
    directory = given;
  else if (llvm::sys::path::cache_directory(directory))
    directory += "/ptxopt";
  if (directory.empty())
    return std::nullopt;
  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = 1ULL << 30;
  if (!llvm::sys::fs::create_directories(directory))
    llvm::pruneCache(directory, policy);
  return DiskCache(std::string(directory));
}

/// pruneCache removes only files with this prefix.
std::string DiskCache::pathFor(StringRef key) const {
  return directory_ + "/llvmcache-" + digestOf(key);
}

std::optional<std::string> DiskCache::recall(StringRef key) const {
  auto file = llvm::MemoryBuffer::getFile(pathFor(key));
  if (!file)
    return std::nullopt;
  auto [digest, value] = (*file)->getBuffer().split('\n');
  return digest == digestOf(value) ? std::optional(value.str()) : std::nullopt;
}

void DiskCache::remember(StringRef key, StringRef value) const {
  llvm::consumeError(writeFile(pathFor(key), [&](raw_ostream &os) {
    os << digestOf(value) << '\n' << value;
  }));
}

Expected<std::string> DiskCache::recallOrMake(StringRef key,
                                              function_ref<Expected<std::string>()> make) const {
  namespace fs = llvm::sys::fs;
  if (std::optional<std::string> value = recall(key))
    return std::move(*value);
  // The lock only spares work, so any failure to get it is ignored. It ends with its holder.
  std::string path = pathFor(key) + ".lock";
  int file = -1;
  if (fs::openFileForReadWrite(path, file, fs::CD_OpenAlways, fs::OF_None))
    return make();
  auto unlock = llvm::make_scope_exit([&] {
    std::ignore = fs::remove(path);
    // Closing is not enough, since a child of another thread's fork may have the file too.
    flock(file, LOCK_UN);
    std::ignore = fs::closeFile(file);
  });
  // The others wait for the first, and not for one another: on a full disk it leaves them nothing.
  if (flock(file, LOCK_EX | LOCK_NB))
    llvm::sys::RetryAfterSignal(-1, flock, file, LOCK_SH);
  if (std::optional<std::string> value = recall(key))
    return std::move(*value);
  return make();
}

} // namespace ptxopt
