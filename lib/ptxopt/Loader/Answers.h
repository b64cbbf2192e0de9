// Gets a unit linked with the loaded files: from the cache on disk, or else by ptxopt-link.

#pragma once

#include "ptxopt/Loader/Files.h"
#include "ptxopt/Program/Libraries/LinkRequest.h"

#include "llvm/Support/Error.h"

namespace ptxopt::loader {

/// `gpu` is a compute capability, as in 90.
LinkRequest makeRequest(ArrayRef<File> files, size_t file, size_t unit, unsigned gpu);

/// `log` gets the warnings of a link, if there is one.
Expected<LinkAnswer> findAnswer(const LinkRequest &request, raw_ostream &log);

} // namespace ptxopt::loader
