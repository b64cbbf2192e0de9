// The files that a link reads, and the units of device code in them.

#pragma once

#include "ptxopt/Binary/ElfFile.h"

#include <string>

namespace ptxopt {

/// `files`, and the static libraries that `-l` finds in the directories of `-L`, of
/// $LIBRARY_PATH and of the system.
std::vector<std::string> resolveLinkInputs(std::vector<std::string> files,
                                           ArrayRef<std::string> libraries,
                                           ArrayRef<std::string> directories);

/// Visits the object that a compiler has just written. It is an error if there is none.
Error withObject(StringRef path, function_ref<Error(const ElfFile &)> visit);

/// Visits a host object, or each one in an archive. Any other file has none.
/// The name is as in "libm.a(sin.o)".
Error forEachObject(StringRef path, function_ref<Error(const ElfFile &, StringRef name)> visit);

/// Visits the file if it is a shared library, with its table of dynamic symbols.
void forSharedLibrary(StringRef path,
                      function_ref<void(const ElfFile &, const ElfSection &)> visit);

/// Whether any of the files holds a UnitRecord, or is an archive that cannot be read.
bool mayHoldUnits(ArrayRef<std::string> files);

} // namespace ptxopt
