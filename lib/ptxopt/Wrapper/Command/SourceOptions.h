// The options of nvcc that decide what device code a source file gives. A unit's record has them,
// so that the link can compile the unit again.

#pragma once

#include "ptxopt/Wrapper/Command/NvccCommand.h"

namespace ptxopt {

/// Each is one word, as in "--include-path=src". The architectures are not among them.
std::vector<std::string> sourceOptionsOf(const NvccCommand &command);

/// Whether the shell through which nvcc runs its tools takes the word as it is.
bool isPlainWord(StringRef word);

/// Whether it is such an option, and plain. None of them makes nvcc run a program or write a file.
bool isSourceOption(StringRef word);

} // namespace ptxopt
