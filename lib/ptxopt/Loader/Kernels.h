// Finds or loads the version of a kernel that is linked with all files.

#pragma once

#include "ptxopt/Loader/Files.h"

namespace ptxopt::loader {

/// As Loader::link.
const void *linkKernel(Library *library, Kernel *kernel, Word context,
                       __ptxopt_library::Failure *failure);

/// A kernel of a file, which may have been unloaded since.
struct KernelId {
  /// As Library::number.
  Word file;
  size_t index;
};

/// The open kernel that a CUfunction is, or is a linked version of.
std::optional<KernelId> identifyKernel(void *function, ArrayRef<File> files);

} // namespace ptxopt::loader
