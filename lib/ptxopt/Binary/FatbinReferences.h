// Finds how a linked file reaches its fat binaries.

#pragma once

#include "ptxopt/Binary/ElfFile.h"

namespace ptxopt {

/// A wrapper has a 64-bit pointer. Any other user may rely on the fat binary's size too.
enum class Referrer { Wrapper, DeviceLinkWrapper, Other };

struct FatbinReference {
  /// The address of the fat binary.
  uint64_t target;
  /// Where the address lies in the file: in data, in a relocation's addend or in an instruction.
  uint64_t offset;
  Referrer referrer;
};

/// `addresses` are sorted. One pointer may give two references: linkers store it in the addend of
/// its relocation (lld), in place (RELR and non-PIE programs), or in both.
Expected<std::vector<FatbinReference>> findReferences(const ElfFile &file,
                                                      ArrayRef<uint64_t> addresses);

} // namespace ptxopt
