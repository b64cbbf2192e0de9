// Writes the addresses of this process, and of the current context, into linked code.

#pragma once

#include "ptxopt/Loader/Files.h"
#include "ptxopt/Program/Libraries/LinkRequest.h"

#include "llvm/Support/Error.h"

#include <map>
#include <mutex>

namespace ptxopt::loader {

class Binder {
public:
  /// The answer's fat binary, ready to be registered by `files[own]`. Nothing if it compares the
  /// low halves of two addresses that differ only above them.
  Expected<std::optional<std::string>> bind(const LinkAnswer &answer, ArrayRef<File> files,
                                            size_t own);

private:
  Word reserve(const File &file, const LinkAnswer::Value &value);

  std::mutex mutex_;
  /// By Library::number, name and size. Objects may hold these addresses, so none is given back.
  std::map<std::tuple<Word, std::string, uint64_t>, std::vector<Word>> reserved_;
};

} // namespace ptxopt::loader
