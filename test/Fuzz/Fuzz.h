// What the fuzz targets share. Each defines testInput, and is linked either with LibFuzzer.cpp or
// with Replay.cpp.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ptxopt::fuzz {

/// Tests one input. Bad input may be refused, but must not crash or break a property.
void testInput(StringRef bytes);

/// Ends the process, which is how a broken property is reported.
inline void require(bool holds, const Twine &property) {
  if (!holds)
    llvm::report_fatal_error("expected that " + property);
}

template <class T> T require(Expected<T> result, const Twine &property) {
  if (!result)
    require(false, property + ", but: " + toString(result.takeError()));
  return std::move(*result);
}

template <class T> bool isRefused(Expected<T> &result) {
  return llvm::errorToBool(result.takeError());
}

/// Reads all of a cubin, and retypes it.
void testCubin(StringRef bytes);
/// Reads all of a file that holds GPU code, and replaces each module with a larger one.
void testBinaryFile(StringRef bytes);

} // namespace ptxopt::fuzz
