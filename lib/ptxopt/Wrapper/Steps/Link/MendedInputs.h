// Copies of a link's objects and static libraries, mended where one of the inline definitions that
// several files have is the wrong one to take. The user's files stay as they are.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

namespace ptxopt {

/// For each input that has to change, the path of its copy.
using InputCopies = std::map<std::string, std::string>;

/// Links with the copies and with some more C++, and gives the symbols of the result.
using TrialLinker = function_ref<Expected<ArrayRef<ElfSymbol>>(InputCopies, StringRef source)>;

/// - What a unit defines only at ptxopt's request gives way to a plain C++ file's definition. Under
///   stock nvcc that would be the only one, and it may differ.
/// - A plain file's copy of a function whose address the device sees is aligned.
///
/// `trial` is the link of the `inputs` as they are. If they have to change, the last call of
/// `linkAgain` has the copies to use, and no source. No call needs `units` or `trial` to outlast
/// it.
Error mendInputs(ArrayRef<std::string> inputs, ArrayRef<UnitRecord> units, const ElfFile &trial,
                 const TemporaryDirectory &directory, TrialLinker linkAgain);

} // namespace ptxopt
