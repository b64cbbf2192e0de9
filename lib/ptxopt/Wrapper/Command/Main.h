// What the `main` of each wrapper does.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The body of a wrapper's `main`: reports what `run` returns, and gives the exit status.
int runWrapper(StringRef name, function_ref<Error(DiagnosticEngine &)> run);

/// The name of the program that started this one.
std::string parentProgram();

/// sccache runs the commands of nvcc's `--dryrun` by itself, and so goes past the passes.
Error refuseSccache();

/// The path of the running program.
std::string ownPath();
/// The directory that holds its bin, include and lib.
std::string installationPrefix();
/// The library there that links calls between files in a user's process.
std::string loaderPath();

} // namespace ptxopt
