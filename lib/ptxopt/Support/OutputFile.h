// Writes a file all at once or not at all.
//
// llvm::writeToOutput would replace a link, lose the mode bits, and leave a file after SIGKILL.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

/// Replaces the file at `path` with what `write` prints. An interrupt or a full disk leaves the
/// old file and nothing else, and `path` may be a file that is being read or run.
///
/// "-" is standard output. A symbolic link is followed. A device or a pipe is written directly.
/// The file gets the mode bits of the regular file `modeFrom` if there is one, or else those of
/// the file that it replaces.
Error writeFile(StringRef path, function_ref<void(raw_ostream &)> write, StringRef modeFrom = {});
Error writeFile(StringRef path, StringRef contents, StringRef modeFrom = {});

} // namespace ptxopt
