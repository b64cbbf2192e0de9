// The command line of a compiler driver, such as g++, that may be a link.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>
#include <vector>

namespace ptxopt {

std::vector<std::string> expandResponseFiles(ArrayRef<std::string> arguments);

/// The files that it reads. None if the command does not make a program or a shared library.
std::vector<std::string> linkInputs(ArrayRef<std::string> arguments);

/// The arguments without those that would strip the symbols.
std::vector<std::string> keepingSymbols(ArrayRef<std::string> arguments);

} // namespace ptxopt
