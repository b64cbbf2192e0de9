// Where `--keep` and `-save-temps` leave ptxopt's intermediate files.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The absolute path of ptxopt's folder among the kept files of a command that makes `output`.
/// What an earlier run left there is removed.
Expected<std::string> clearKeepDirectory(StringRef parent, StringRef output);

} // namespace ptxopt
