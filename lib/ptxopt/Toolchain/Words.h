// Words in the text that the CUDA tools read and write.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>
#include <vector>

namespace ptxopt {

/// How deep the options files of nvcc and ptxas may name one another.
inline constexpr unsigned deepestOptionsFile = 15;

/// Splits an options file at the blanks outside double quotes. The words keep their quotes.
std::vector<std::string> splitWords(StringRef text);
/// Removes double quotes and backslashes, as nvcc does.
std::string withoutQuotes(StringRef word);

/// `text` as one word of a shell command.
std::string shellQuoted(StringRef text);
/// The value of `name VALUE` or `name=VALUE` among a tool's arguments, or an empty string.
StringRef optionValue(ArrayRef<std::string> arguments, StringRef name);
/// Sets the value of `name VALUE` or `name=VALUE`, which is added if it is not there.
void setOptionValue(std::vector<std::string> &arguments, StringRef name, StringRef value);

} // namespace ptxopt
