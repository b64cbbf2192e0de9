// The programs and shared libraries of this process that were built with portable-calls.

#pragma once

#include "ptxopt/Host/Emit/Startup/LibraryInterface.h"
#include "ptxopt/Support/LLVM.h"

#include <memory>
#include <string>
#include <vector>

namespace ptxopt::loader {

using __ptxopt_library::Kernel;
using __ptxopt_library::Library;
using __ptxopt_library::Word;

/// It stays loaded as long as this lasts.
struct File {
  Library *library;
  std::string name;
  __ptxopt_library::Extent extent;
  std::shared_ptr<void> hold = nullptr;

  StringRef record() const { return {library->record, library->recordSize}; }
  MutableArrayRef<Kernel> kernels() const { return {library->kernels, library->kernelCount}; }
  /// Of one of its record's symbols. Zero if no file defines that.
  Word addressOf(size_t symbol) const { return Word(*library->symbols[symbol].address); }
};

/// Those that have PTX, in an order that does not depend on when they were loaded. No lock may be
/// held, since a thread that is loading a file may be waiting for it.
std::vector<File> holdFiles();

} // namespace ptxopt::loader
