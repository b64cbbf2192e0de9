// Results of tools that outlive a run. The cache may be shared by many processes, full, damaged or
// read-only: what cannot be recalled is made again.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace ptxopt {

class DiskCache {
public:
  /// It lies in $PTXOPT_CACHE_DIR, or else in `ptxopt` under the user's cache directory. Nothing if
  /// that variable is empty.
  static std::optional<DiskCache> open();

  /// The key must hold all that the value depends on.
  std::optional<std::string> recall(StringRef key) const;
  void remember(StringRef key, StringRef value) const;

  /// Calls `make` if the value cannot be recalled. Processes that come meanwhile wait, and then
  /// recall the value if `make` has had it remembered, or else all make it at once.
  Expected<std::string> recallOrMake(StringRef key,
                                     function_ref<Expected<std::string>()> make) const;

private:
  explicit DiskCache(std::string directory) : directory_(std::move(directory)) {}
  std::string pathFor(StringRef key) const;

  std::string directory_;
};

} // namespace ptxopt
