// Writes the PTX or the cubins of a file into a directory.

#pragma once

#include "Report.h"

namespace ptxopt::objdump {

/// Writes the items of one kind, in parallel, and sets their paths. Returns how many there were.
/// A file is called STEM.MODULE.ENTRY.ARCH.KIND, so no name from the input is part of a path.
Expected<size_t> extract(MutableArrayRef<Item> items, EntryKind kind, StringRef directory,
                         StringRef stem);

} // namespace ptxopt::objdump
