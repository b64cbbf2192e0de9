// docs/reference/formats.md says where a moved section goes, and why.

#include "ptxopt/Binary/ElfEditor.h"

#include "ptxopt/Binary/Splice.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/MathExtras.h"

namespace ptxopt {

static constexpr uint64_t pageSize = 4096;
/// No less than compilers give to a fat binary.
static constexpr uint64_t sectionAlignment = 64;
static constexpr uint64_t maxZeroFill = 64 << 20;
static constexpr uint64_t addressSpace = uint64_t(1) << 47;

ElfEditor::ElfEditor(const ElfFile &file)
    : file_(file), bytes_(file.bytes()), segments_(file.segments()) {
  for (const ElfSection &section : file.sections())
    sections_.push_back(section.header);
}

void ElfEditor::overwrite(StringRef part, StringRef bytes) {
  char *place = bytes_.data() + (part.begin() - file_.bytes().begin());
  std::fill(llvm::copy(bytes, place), place + part.size(), 0);
}

void ElfEditor::resizeSection(const ElfSection &section, StringRef contents) {
  sections_[section.index].sh_size = contents.size();
  edits_.push_back({section.header.sh_offset, section.contents.size(), contents.str()});
}

Expected<uint64_t> ElfEditor::moveSection(const ElfSection &section, StringRef contents) {
  if (!host_)
    if (Error error = chooseSegment(section))
      return error;
  elf::Elf64_Phdr &segment = segments_[*host_];
  uint64_t address = llvm::alignTo(segment.p_vaddr + segment.p_memsz, sectionAlignment);
  uint64_t offset = address - segment.p_vaddr;
  edits_.back().bytes.append(offset - segment.p_filesz, '\0').append(contents);
  segment.p_filesz = segment.p_memsz = offset + contents.size();

  elf::Elf64_Shdr &header = sections_[section.index];
  header.sh_addr = address;
  header.sh_size = contents.size();
  if (segment.p_flags & elf::PF_W)
    header.sh_flags |= elf::SHF_WRITE;
  placements_.push_back({section.index, offset});
  return address;
}

Error ElfEditor::chooseSegment(const ElfSection &section) {
  uint64_t end = 0;
  for (auto [index, segment] : llvm::enumerate(segments_)) {
    if (segment.p_type != elf::PT_LOAD)
      continue;
    if (segment.p_vaddr < end || segment.p_filesz > segment.p_memsz ||
        !fitsWithin(segment.p_vaddr, segment.p_memsz, addressSpace) ||
        !fitsWithin(segment.p_offset, segment.p_filesz, bytes_.size()))
      return makeError("truncated or damaged: segment " + Twine(index) + " is out of place");
    host_ = index;
    end = segment.p_vaddr + segment.p_memsz;
  }
  if (!host_)
    return makeError("damaged: the file has no loadable segment");

  elf::Elf64_Phdr &highest = segments_[*host_];
  uint64_t zeroFill = highest.p_memsz - highest.p_filesz;
  uint64_t size = section.contents.size();
  if (!zeroFill && size <= highest.p_filesz &&
      section.header.sh_offset + size == highest.p_offset + highest.p_filesz) {
    edits_.push_back({section.header.sh_offset, size, {}});
    highest.p_memsz = highest.p_filesz -= size;
    return Error::success();
  }

  auto spare = llvm::find_if(segments_, [&](const elf::Elf64_Phdr &s) { return isRedundant(s); });
  if (spare == segments_.end() && zeroFill > maxZeroFill) {
    spare = std::ranges::find(segments_, elf::PT_NOTE, &elf::Elf64_Phdr::p_type);
    if (spare == segments_.end())
      return makeError("the file has no program header to spare, and too large a .bss to do "
                       "without one; link it with -Wl,--build-id, or rewrite its objects");
  }
  if (spare == segments_.end())
    extendSegment();
  else
    addSegment(spare - segments_.begin(), llvm::alignTo(end, pageSize));
  return Error::success();
}

bool ElfEditor::isRedundant(const elf::Elf64_Phdr &segment) const {
  if (segment.p_type != elf::PT_NOTE)
    return segment.p_type == elf::PT_NULL;
  return llvm::any_of(segments_, [&](const elf::Elf64_Phdr &other) {
    return other.p_type == elf::PT_GNU_PROPERTY && other.p_offset == segment.p_offset &&
           other.p_filesz == segment.p_filesz;
  });
}

void ElfEditor::addSegment(size_t spare, uint64_t address) {
  edits_.push_back({bytes_.size(), 0, std::string(-bytes_.size() % pageSize, '\0')});
  elf::Elf64_Phdr segment = {};
  segment.p_type = elf::PT_LOAD;
  segment.p_flags = elf::PF_R;
  segment.p_offset = llvm::alignTo(bytes_.size(), pageSize);
  segment.p_vaddr = segment.p_paddr = address;
  segment.p_align = pageSize;

  // Loadable segments are listed by address.
  segments_.erase(segments_.begin() + spare);
  host_ = *host_ + (spare > *host_);
  segments_.insert(segments_.begin() + *host_, segment);
}

void ElfEditor::extendSegment() {
  const elf::Elf64_Phdr &segment = segments_[*host_];
  edits_.push_back({segment.p_offset + segment.p_filesz, 0, {}});
  for (auto [index, section] : llvm::enumerate(sections_)) {
    if (section.sh_type != elf::SHT_NOBITS || section.sh_flags & elf::SHF_TLS ||
        section.sh_addr < segment.p_vaddr)
      continue;
    section.sh_type = elf::SHT_PROGBITS;
    placements_.push_back({static_cast<uint32_t>(index), section.sh_addr - segment.p_vaddr});
  }
}

std::string ElfEditor::finish() {
  // What follows an edit keeps its alignment.
  for (Edit &edit : edits_)
    if (edit.offset + edit.size < bytes_.size())
      edit.bytes.append((edit.size - edit.bytes.size()) % (host_ ? pageSize : sectionAlignment), 0);
  llvm::sort(edits_,
             [](const Edit &left, const Edit &right) { return left.offset < right.offset; });
  std::vector<Replacement> replacements;
  replacements.reserve(edits_.size());
  for (const Edit &edit : edits_)
    replacements.push_back({StringRef(bytes_).substr(edit.offset, edit.size), edit.bytes});
  Splice splice(bytes_, replacements);

  elf::Elf64_Ehdr header = file_.header();
  header.e_phoff = splice.newOffset(header.e_phoff);
  header.e_shoff = splice.newOffset(header.e_shoff);
  for (auto [index, segment] : llvm::enumerate(segments_))
    if (index != host_)
      segment.p_offset = splice.newOffset(segment.p_offset);
  for (elf::Elf64_Shdr &section : sections_)
    section.sh_offset = splice.newOffset(section.sh_offset);
  for (const Placement &placement : placements_)
    sections_[placement.section].sh_offset = segments_[*host_].p_offset + placement.offset;

  std::string bytes = splice.takeBytes();
  writeRecord(bytes, 0, header);
  for (auto [index, segment] : llvm::enumerate(segments_))
    writeRecord(bytes, header.e_phoff + index * sizeof segment, segment);
  for (auto [index, section] : llvm::enumerate(sections_))
    writeRecord(bytes, header.e_shoff + index * sizeof section, section);
  return bytes;
}

} // namespace ptxopt
