// Any file that holds GPU code in binary form, as a list of modules that can be replaced.

#pragma once

#include "ptxopt/Binary/Archive.h"
#include "ptxopt/Binary/HostElf.h"

#include <map>

namespace ptxopt {

/// One fat binary: the GPU code of one translation unit, or of one device link.
struct GpuModule {
  Fatbin fatbin;
  /// Counts from 1 through the whole file.
  size_t number;
  /// The archive member and the section that hold it. Either may be empty.
  StringRef member;
  StringRef section;
  /// Whether it is a cubin that stands alone, for which `fatbin` was made up.
  bool isBareCubin;
  /// Whether it is an -rdc unit in a linked file, which runs only as part of a device link.
  bool isLinkedUnit;
  /// Whether it is the result of linking such units.
  bool isDeviceLink;

  /// As in "module 3 (solver.o)".
  std::string name() const;
};

/// Refers to the bytes that it was parsed from.
class BinaryFile {
public:
  /// Whether `bytes` start as a fat binary, an ELF file or an archive does, and so are not PTX.
  static bool hasMagic(StringRef bytes);
  /// Fails if the file holds no GPU code.
  static Expected<BinaryFile> parse(StringRef bytes);

  ArrayRef<GpuModule> modules() const { return modules_; }

  /// The file with other fat binaries for some modules, which are given by number.
  Expected<std::string> replace(const std::map<size_t, std::string> &fatbins) const;

private:
  /// The whole file, or a member of an archive.
  struct Part {
    StringRef member;
    StringRef bytes;
    size_t firstModule = 0;
    size_t moduleCount = 0;
    std::optional<HostElf> host = {};
    /// The fat binary that was made up for a bare cubin.
    std::unique_ptr<std::string> wrappedCubin = {};
  };

  Error addPart(StringRef member, StringRef bytes);
  static Expected<std::vector<EmbeddedFatbin>> readPart(Part &part);
  static Expected<std::string> replaceIn(const Part &part, ArrayRef<Replacement> replacements);

  StringRef bytes_;
  std::optional<Archive> archive_;
  std::vector<Part> parts_;
  std::vector<GpuModule> modules_;
};

} // namespace ptxopt
