// Makes a copy of a host ELF file in which sections have grown.

#pragma once

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Support/Bytes.h"

namespace ptxopt {

/// Offsets are always those of the original file. Nothing moves before finish().
class ElfEditor {
public:
  explicit ElfEditor(const ElfFile &file);

  template <class T> void write(uint64_t offset, const T &record) {
    writeRecord(bytes_, offset, record);
  }
  /// Replaces `part` of the original file with `bytes`, and zeros after them.
  void overwrite(StringRef part, StringRef bytes);

  /// For an object: gives a section contents of another size.
  void resizeSection(const ElfSection &section, StringRef contents);
  /// For a linked file: puts a section, with new contents, above all that is loaded. Returns its
  /// new address. Nothing else changes its address.
  Expected<uint64_t> moveSection(const ElfSection &section, StringRef contents);

  std::string finish();

private:
  /// `size` bytes at `offset` give way to `bytes`.
  struct Edit {
    uint64_t offset;
    uint64_t size;
    std::string bytes;
  };
  /// A moved section, and where it lies in the segment that takes it.
  struct Placement {
    uint32_t section;
    uint64_t offset;
  };

  Error chooseSegment(const ElfSection &section);
  bool isRedundant(const elf::Elf64_Phdr &segment) const;
  void addSegment(size_t spare, uint64_t address);
  void extendSegment();

  const ElfFile &file_;
  std::string bytes_;
  std::vector<elf::Elf64_Shdr> sections_;
  std::vector<elf::Elf64_Phdr> segments_;
  std::vector<Edit> edits_;
  /// The index of the segment that takes moved sections. Its new bytes are the last edit.
  std::optional<size_t> host_;
  std::vector<Placement> placements_;
};

} // namespace ptxopt
