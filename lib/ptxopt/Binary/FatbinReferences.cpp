#include "ptxopt/Binary/FatbinReferences.h"

#include "ptxopt/Binary/HostElf.h"
#include "ptxopt/Support/Bytes.h"

namespace ptxopt {
namespace {

struct Wrapper {
  static constexpr uint32_t expectedMagic = 0x466243b1;
  static constexpr uint32_t deviceLinkVersion = 2;

  uint32_t magic;
  uint32_t version;
  uint64_t fatbin;
};

class Finder {
public:
  Finder(const ElfFile &file, ArrayRef<uint64_t> addresses) : file_(file), addresses_(addresses) {}

  Expected<std::vector<FatbinReference>> run() {
    for (const ElfSection &section : file_.sections()) {
      const elf::Elf64_Shdr &header = section.header;
      if (!(header.sh_flags & elf::SHF_ALLOC) || isFatbinSection(section.name))
        continue;
      if (header.sh_type == elf::SHT_RELA) {
        if (Error error = searchRelocations(section))
          return error;
      } else if (header.sh_flags & elf::SHF_EXECINSTR) {
        searchCode(section);
      } else if (header.sh_type == elf::SHT_PROGBITS &&
                 (header.sh_flags & elf::SHF_WRITE || hasFixedAddress())) {
        searchData(section);
      }
    }
    return std::move(references_);
  }

private:
  bool hasFixedAddress() const { return file_.header().e_type == elf::ET_EXEC; }

  bool isTarget(uint64_t address) const {
    return address >= addresses_.front() && address <= addresses_.back() &&
           llvm::binary_search(addresses_, address);
  }

  Referrer referrerAt(uint64_t address) const {
    std::optional<uint64_t> offset =
        file_.fileOffsetOf(address - offsetof(Wrapper, fatbin), sizeof(Wrapper));
    Wrapper wrapper = offset ? recordAt<Wrapper>(file_.bytes(), *offset) : Wrapper{};
    if (wrapper.magic != Wrapper::expectedMagic)
      return Referrer::Other;
    return wrapper.version == Wrapper::deviceLinkVersion ? Referrer::DeviceLinkWrapper
                                                         : Referrer::Wrapper;
  }

  Error searchRelocations(const ElfSection &table) {
    Expected<std::vector<ElfRelocation>> relocations = file_.relocations(table);
    if (!relocations)
      return relocations.takeError();
    for (const ElfRelocation &relocation : *relocations)
      if (relocation.type == elf::R_X86_64_RELATIVE && isTarget(relocation.addend))
        references_.push_back({static_cast<uint64_t>(relocation.addend),
                               relocation.recordOffset + offsetof(elf::Elf64_Rela, r_addend),
                               referrerAt(relocation.offset)});
    return Error::success();
  }

  void searchData(const ElfSection &section) {
    constexpr uint64_t size = sizeof(uint64_t);
    for (uint64_t at = -section.header.sh_addr % size; at + size <= section.contents.size();
         at += size)
      if (auto word = recordAt<uint64_t>(section.contents, at); isTarget(word))
        references_.push_back(
            {word, section.header.sh_offset + at, referrerAt(section.header.sh_addr + at)});
  }

  /// Looks for `lea address(%rip), %reg` and `mov $address, %reg`.
  void searchCode(const ElfSection &section) {
    constexpr uint64_t size = sizeof(int32_t);
    const unsigned char *code = section.contents.bytes_begin();
    for (uint64_t at = 2; at + size <= section.contents.size(); ++at) {
      bool isLea = code[at - 2] == 0x8d && (code[at - 1] & 0xc7) == 0x05;
      bool isMove = hasFixedAddress() && ((code[at - 1] & 0xf8) == 0xb8 || code[at - 2] == 0xc7);
      if (!isLea && !isMove)
        continue;
      uint64_t base = isLea ? section.header.sh_addr + at + size : 0;
      uint64_t target = base + recordAt<int32_t>(section.contents, at);
      if (isTarget(target))
        references_.push_back({target, section.header.sh_offset + at, Referrer::Other});
    }
  }

  const ElfFile &file_;
  ArrayRef<uint64_t> addresses_;
  std::vector<FatbinReference> references_;
};

} // namespace

Expected<std::vector<FatbinReference>> findReferences(const ElfFile &file,
                                                      ArrayRef<uint64_t> addresses) {
  if (addresses.empty())
    return std::vector<FatbinReference>();
  return Finder(file, addresses).run();
}

} // namespace ptxopt
