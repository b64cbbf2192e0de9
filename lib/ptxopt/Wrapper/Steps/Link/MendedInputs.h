// Copies of a link's objects and static libraries, mended where one of the inline definitions that
// several files have is the wrong one to take. The user's files stay as they are.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

struct InputMends {
  /// What a unit defines only at ptxopt's request, and a plain C++ file defines too. Under stock
  /// nvcc the plain file's would be the only one, and it may differ.
  llvm::StringSet<> yielded;
  /// The functions whose addresses the device sees, and that a plain file has not aligned.
  llvm::StringSet<> unaligned = {};
};

/// The names that plain files share with requests.
struct Rivals {
  llvm::StringSet<> inObjects, inLibraries;

  /// C++ with empty weak definitions, which let a trial link end where one is missing after all.
  std::string standInSource() const;
};

/// `inputs` are the files that the link reads.
Expected<Rivals> findRivalsOfRequests(ArrayRef<std::string> inputs);

llvm::StringSet<> findUnalignedFunctions(ArrayRef<UnitRecord> units, ArrayRef<ElfSymbol> linked);

/// Gives the path of the copy for each input that has to change.
Expected<std::map<std::string, std::string>> writeMendedInputs(ArrayRef<std::string> inputs,
                                                               const InputMends &mends,
                                                               const TemporaryDirectory &directory);

} // namespace ptxopt
