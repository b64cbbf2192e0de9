// An object, a shared library or a program for x86-64, and the fat binaries in it.
//
// Code hands the CUDA runtime a wrapper, which points to a fat binary. cuobjdump reads sections
// instead, so a replacement has to keep both right.

#pragma once

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Binary/Splice.h"

namespace ptxopt {

/// The sections that hold nothing but fat binaries: the usual one, and that of -rdc units.
inline constexpr llvm::StringLiteral fatbinSection = ".nv_fatbin";
inline constexpr llvm::StringLiteral relocatableFatbinSection = "__nv_relfatbin";

inline bool isFatbinSection(StringRef name) {
  return name == fatbinSection || name == relocatableFatbinSection;
}

struct EmbeddedFatbin {
  Fatbin fatbin;
  /// Empty if the file has no section table.
  StringRef section;
  /// Whether it is the result of linking -rdc units that this linked file also holds.
  bool isDeviceLink = false;
};

/// Refers to the bytes that it was parsed from.
class HostElf {
public:
  static Expected<HostElf> parse(StringRef bytes);

  /// Whether it is a program or a shared library.
  bool isLinked() const { return elf_.header().e_type != elf::ET_REL; }
  /// In the order of the file, from all sections.
  ArrayRef<EmbeddedFatbin> fatbins() const { return fatbins_; }

  /// The file with some whole fat binaries replaced, in order.
  Expected<std::string> replace(ArrayRef<Replacement> replacements) const;

private:
  explicit HostElf(ElfFile file) : elf_(std::move(file)) {}

  Error findFatbins();
  Error findDeviceLinks();

  ElfFile elf_;
  std::vector<EmbeddedFatbin> fatbins_;
};

} // namespace ptxopt
