// A checked view of a 64-bit little-endian ELF file: a cubin, or a file for the host.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace ptxopt {

namespace elf = llvm::ELF;

struct ElfSection {
  elf::Elf64_Shdr header;
  uint32_t index;
  StringRef name;
  /// Empty for a section that takes no room in the file.
  StringRef contents;
};

struct ElfSymbol {
  elf::Elf64_Sym record;
  StringRef name;
  /// The index of the section that defines the symbol, or 0 if none does.
  uint32_t section;

  bool isUndefined() const { return record.st_shndx == elf::SHN_UNDEF; }
  /// A linker adds the version to the name of a library's symbol.
  StringRef unversionedName() const { return name.split('@').first; }
};

struct ElfRelocation {
  /// The place to fill: an offset in a section, or an address in a linked file.
  uint64_t offset;
  uint32_t type;
  uint32_t symbol;
  int64_t addend;
  /// Where the relocation's own record lies in the file.
  uint64_t recordOffset;
};

/// Refers to the bytes that it was parsed from.
class ElfFile {
public:
  static bool hasMagic(StringRef bytes) { return bytes.starts_with(elf::ElfMagic); }
  static Expected<ElfFile> parse(StringRef bytes);

  StringRef bytes() const { return bytes_; }
  const elf::Elf64_Ehdr &header() const { return header_; }
  ArrayRef<ElfSection> sections() const { return sections_; }
  ArrayRef<elf::Elf64_Phdr> segments() const { return segments_; }

  const ElfSection *findSection(StringRef name) const;
  /// The section with an index that was read from the file; `user` is what holds that index.
  Expected<const ElfSection &> section(uint64_t index, const Twine &user) const;

  Expected<std::vector<ElfSymbol>> symbols(const ElfSection &table) const;
  /// Those of `.symtab`, which a stripped file lacks.
  Expected<std::vector<ElfSymbol>> symbols() const;
  /// Records have addends unless the section's type is SHT_REL.
  Expected<std::vector<ElfRelocation>> relocations(const ElfSection &table) const;

  /// The strings of the dynamic section's entries with a tag such as DT_NEEDED.
  Expected<std::vector<StringRef>> dynamicNames(int64_t tag) const;

  /// Where the `size` bytes that are loaded at `address` lie in the file.
  std::optional<uint64_t> fileOffsetOf(uint64_t address, uint64_t size) const;

  /// A copy of an object file in which each section of code asks for at least this alignment.
  std::string withCodeAlignment(uint64_t alignment) const;

private:
  Error readSegments();
  Error readSections();
  bool takesRoom(const elf::Elf64_Shdr &section) const;

  StringRef bytes_;
  elf::Elf64_Ehdr header_ = {};
  std::vector<ElfSection> sections_;
  std::vector<elf::Elf64_Phdr> segments_;
};

} // namespace ptxopt
