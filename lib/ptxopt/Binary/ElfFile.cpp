#include "ptxopt/Binary/ElfFile.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The types that a relocatable cubin gives to global, local, shared and reserved shared memory.
static constexpr uint32_t cudaUninitializedTypes[] = {0x70000007, 0x70000009, 0x7000000a,
                                                      0x70000015};

Expected<ElfFile> ElfFile::parse(StringRef bytes) {
  if (!hasMagic(bytes))
    return makeError("not an ELF file");
  if (bytes.size() > elf::EI_DATA) {
    if (bytes[elf::EI_CLASS] == elf::ELFCLASS32)
      return makeError("32-bit ELF files are not supported");
    if (bytes[elf::EI_DATA] == elf::ELFDATA2MSB)
      return makeError("big-endian ELF files are not supported");
    if (bytes[elf::EI_CLASS] != elf::ELFCLASS64 || bytes[elf::EI_DATA] != elf::ELFDATA2LSB)
      return makeError("damaged: the ELF header has an unknown class or byte order");
  }
  ElfFile file;
  file.bytes_ = bytes;
  if (Error error = readRecord<elf::Elf64_Ehdr>(bytes, 0, "the ELF header").moveInto(file.header_))
    return error;
  if (Error error = file.readSections())
    return error;
  if (Error error = file.readSegments())
    return error;
  return file;
}

Error ElfFile::readSegments() {
  if (header_.e_phnum == 0)
    return Error::success();
  if (header_.e_phentsize != sizeof(elf::Elf64_Phdr))
    return makeError("damaged: program headers of " + Twine(header_.e_phentsize) + " bytes");
  return readRecords<elf::Elf64_Phdr>(bytes_, header_.e_phoff, header_.e_phnum,
                                      "the program header table")
      .moveInto(segments_);
}

bool ElfFile::takesRoom(const elf::Elf64_Shdr &section) const {
  if (section.sh_type == elf::SHT_NULL || section.sh_type == elf::SHT_NOBITS)
    return false;
  return header_.e_machine != elf::EM_CUDA ||
         !llvm::is_contained(cudaUninitializedTypes, section.sh_type);
}

Error ElfFile::readSections() {
  if (header_.e_shoff == 0)
    return Error::success();
  if (header_.e_shentsize != sizeof(elf::Elf64_Shdr))
    return makeError("damaged: section headers of " + Twine(header_.e_shentsize) + " bytes");

  // Section 0 holds the numbers that are too large for the ELF header.
  auto first = readRecord<elf::Elf64_Shdr>(bytes_, header_.e_shoff, "the section table");
  if (!first)
    return first.takeError();
  uint64_t count = header_.e_shnum ? header_.e_shnum : first->sh_size;
  uint32_t namesIndex = header_.e_shstrndx == elf::SHN_XINDEX ? first->sh_link : header_.e_shstrndx;

  auto headers = readRecords<elf::Elf64_Shdr>(bytes_, header_.e_shoff, count, "the section table");
  if (!headers)
    return headers.takeError();
  for (const elf::Elf64_Shdr &header : *headers) {
    ElfSection section{header, static_cast<uint32_t>(sections_.size()), {}, {}};
    if (takesRoom(header))
      if (Error error =
              readBytes(bytes_, header.sh_offset, header.sh_size, "section " + Twine(section.index))
                  .moveInto(section.contents))
        return error;
    sections_.push_back(section);
  }

  if (namesIndex == elf::SHN_UNDEF)
    return Error::success();
  Expected<const ElfSection &> names = section(namesIndex, "the ELF header");
  if (!names)
    return names.takeError();
  for (ElfSection &section : sections_)
    if (Error error = readString(names->contents, section.header.sh_name,
                                 "the name of section " + Twine(section.index))
                          .moveInto(section.name))
      return error;
  return Error::success();
}

const ElfSection *ElfFile::findSection(StringRef name) const {
  auto found = llvm::find_if(sections_, [&](const ElfSection &s) { return s.name == name; });
  return found == sections_.end() ? nullptr : &*found;
}

Expected<const ElfSection &> ElfFile::section(uint64_t index, const Twine &user) const {
  if (index >= sections_.size())
    return makeError("damaged: " + user + " refers to section " + Twine(index) + " of " +
                     Twine(sections_.size()));
  return sections_[index];
}

static Error checkRecordSize(const ElfSection &table, size_t size) {
  if (table.contents.size() % size == 0)
    return Error::success();
  return makeError("damaged: section '" + table.name + "' ends within a record");
}

Expected<std::vector<ElfSymbol>> ElfFile::symbols(const ElfSection &table) const {
  if (Error error = checkRecordSize(table, sizeof(elf::Elf64_Sym)))
    return error;
  Expected<const ElfSection &> names = section(table.header.sh_link, "'" + table.name + "'");
  if (!names)
    return names.takeError();
  StringRef largeIndices;
  for (const ElfSection &section : sections_)
    if (section.header.sh_type == elf::SHT_SYMTAB_SHNDX && section.header.sh_link == table.index)
      largeIndices = section.contents;

  std::vector<ElfSymbol> symbols(table.contents.size() / sizeof(elf::Elf64_Sym));
  for (auto [index, symbol] : llvm::enumerate(symbols)) {
    symbol.record = recordAt<elf::Elf64_Sym>(table.contents, index * sizeof(elf::Elf64_Sym));
    if (Error error =
            readString(names->contents, symbol.record.st_name, "the name of symbol " + Twine(index))
                .moveInto(symbol.name))
      return error;
    symbol.section = symbol.record.st_shndx < elf::SHN_LORESERVE ? symbol.record.st_shndx : 0;
    if (symbol.record.st_shndx == elf::SHN_XINDEX)
      if (Error error = readRecord<uint32_t>(largeIndices, index * sizeof(uint32_t),
                                             "the section index of '" + symbol.name + "'")
                            .moveInto(symbol.section))
        return error;
    if (Error error = section(symbol.section, "symbol '" + symbol.name + "'").takeError())
      return error;
  }
  return symbols;
}

Expected<std::vector<ElfSymbol>> ElfFile::symbols() const {
  const ElfSection *table = findSection(".symtab");
  return table ? symbols(*table) : std::vector<ElfSymbol>();
}

Expected<std::vector<ElfRelocation>> ElfFile::relocations(const ElfSection &table) const {
  bool hasAddends = table.header.sh_type != elf::SHT_REL;
  size_t size = hasAddends ? sizeof(elf::Elf64_Rela) : sizeof(elf::Elf64_Rel);
  if (Error error = checkRecordSize(table, size))
    return error;
  std::vector<ElfRelocation> relocations;
  relocations.reserve(table.contents.size() / size);
  for (size_t at = 0; at < table.contents.size(); at += size) {
    auto record = recordAt<elf::Elf64_Rel>(table.contents, at);
    int64_t addend = hasAddends ? recordAt<elf::Elf64_Rela>(table.contents, at).r_addend : 0;
    relocations.push_back({record.r_offset, static_cast<uint32_t>(record.r_info),
                           record.getSymbol(), addend, table.header.sh_offset + at});
  }
  return relocations;
}

std::optional<uint64_t> ElfFile::fileOffsetOf(uint64_t address, uint64_t size) const {
  for (const elf::Elf64_Phdr &segment : segments_)
    if (segment.p_type == elf::PT_LOAD && address >= segment.p_vaddr &&
        fitsWithin(address - segment.p_vaddr, size, segment.p_filesz) &&
        fitsWithin(segment.p_offset, segment.p_filesz, bytes_.size()))
      return segment.p_offset + (address - segment.p_vaddr);
  return std::nullopt;
}

Expected<std::vector<StringRef>> ElfFile::dynamicNames(int64_t tag) const {
  std::vector<StringRef> names;
  const ElfSection *table = findSection(".dynamic"), *strings = findSection(".dynstr");
  constexpr size_t size = sizeof(elf::Elf64_Dyn);
  for (size_t at = 0; table && strings && at + size <= table->contents.size(); at += size)
    if (auto entry = recordAt<elf::Elf64_Dyn>(table->contents, at); entry.d_tag == tag)
      if (Error error = readString(strings->contents, entry.d_un.d_val, "a library's name")
                            .moveInto(names.emplace_back()))
        return error;
  return names;
}

std::string ElfFile::withCodeAlignment(uint64_t alignment) const {
  std::string bytes = bytes_.str();
  for (const ElfSection &section : sections_)
    if (elf::Elf64_Shdr record = section.header;
        section.name.starts_with(".text") && record.sh_addralign < alignment) {
      record.sh_addralign = alignment;
      writeRecord(bytes, header_.e_shoff + section.index * sizeof record, record);
    }
  return bytes;
}

} // namespace ptxopt
