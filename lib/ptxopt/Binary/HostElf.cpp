#include "ptxopt/Binary/HostElf.h"

#include "ptxopt/Binary/ElfEditor.h"
#include "ptxopt/Binary/FatbinReferences.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {
namespace {

std::string machineName(uint16_t machine) {
  switch (machine) {
  case elf::EM_AARCH64:
    return "AArch64";
  case elf::EM_PPC64:
    return "PowerPC";
  case elf::EM_RISCV:
    return "RISC-V";
  case elf::EM_AMDGPU:
    return "AMD GPUs";
  default:
    return "machine " + std::to_string(machine);
  }
}

bool overlapsHeaderTables(const ElfSection &section, const ElfFile &file) {
  auto overlaps = [&](uint64_t offset, uint64_t size) {
    return size && offset < section.header.sh_offset + section.contents.size() &&
           section.header.sh_offset < offset + size;
  };
  return overlaps(file.header().e_shoff, file.sections().size() * sizeof(elf::Elf64_Shdr)) ||
         overlaps(file.header().e_phoff, file.segments().size() * sizeof(elf::Elf64_Phdr));
}

uint64_t addressOf(StringRef part, const ElfSection &section) {
  return section.header.sh_addr + (part.begin() - section.contents.begin());
}

Expected<std::vector<FatbinReference>>
referencesInto(const ElfSection &section, const ElfFile &file, ArrayRef<EmbeddedFatbin> fatbins) {
  std::vector<uint64_t> starts;
  for (const EmbeddedFatbin &embedded : fatbins)
    if (isWithin(embedded.fatbin.bytes(), section.contents))
      starts.push_back(addressOf(embedded.fatbin.bytes(), section));
  return findReferences(file, starts);
}

Error cannotGrow(const Replacement &replacement, const Twine &reason) {
  return makeError(replacement.name + " grows from " + Twine(replacement.old.size()) + " to " +
                   Twine(replacement.bytes.size()) + " bytes and cannot move, because " + reason +
                   "; rewrite it before it is embedded");
}

/// Puts fat binaries into a host file. Those that fit stay in their place. For any other, the
/// whole section is laid out again, and all that points into it follows.
class Embedder {
public:
  Embedder(const HostElf &host, const ElfFile &file, ArrayRef<Replacement> replacements)
      : host_(host), file_(file), replacements_(replacements), editor_(file) {}

  Expected<std::string> run() {
    std::vector<const ElfSection *> moving;
    for (const Replacement &replacement : replacements_) {
      const ElfSection *section = fatbinSectionOf(replacement);
      bool grows = replacement.bytes.size() > replacement.old.size();
      if (grows && !section)
        return cannotGrow(replacement, "it lies outside the sections for fat binaries");
      // In an object nothing has an address yet, so no gap need be left.
      if (section && (grows || !host_.isLinked()) && !llvm::is_contained(moving, section))
        moving.push_back(section);
      // The old code must not stay behind for anything to run.
      editor_.overwrite(replacement.old, grows ? "" : replacement.bytes);
    }
    for (const ElfSection *section : moving)
      if (Error error = move(*section))
        return error;
    return editor_.finish();
  }

private:
  const ElfSection *fatbinSectionOf(const Replacement &replacement) const {
    for (const ElfSection &section : file_.sections())
      if (isFatbinSection(section.name) && isWithin(replacement.old, section.contents))
        return &section;
    return nullptr;
  }

  Error move(const ElfSection &section) {
    Splice splice(section.contents, replacements_);
    uint64_t address = 0;
    if (host_.isLinked()) {
      if (Error error = editor_.moveSection(section, splice.bytes()).moveInto(address))
        return error;
      if (Error error = repointWrappers(section, splice, address))
        return error;
    } else {
      editor_.resizeSection(section, splice.bytes());
    }
    for (const ElfSection &table : file_.sections())
      if (table.header.sh_type == elf::SHT_SYMTAB || table.header.sh_type == elf::SHT_DYNSYM)
        if (Error error = moveSymbols(table, section, splice, address))
          return error;
    return Error::success();
  }

  Error repointWrappers(const ElfSection &section, const Splice &splice, uint64_t address) {
    auto references = referencesInto(section, file_, host_.fatbins());
    if (!references)
      return references.takeError();

    for (const Replacement &replacement : replacements_) {
      if (!isWithin(replacement.old, section.contents))
        continue;
      uint64_t start = addressOf(replacement.old, section);
      if (llvm::any_of(*references,
                       [](const FatbinReference &r) { return r.referrer == Referrer::Other; }))
        return cannotGrow(replacement, "the program refers to " + section.name + " directly");
      if (llvm::none_of(*references, [&](const FatbinReference &r) { return r.target == start; }))
        return cannotGrow(replacement, "no wrapper points to it");
    }
    for (const FatbinReference &reference : *references)
      editor_.write<uint64_t>(
          reference.offset, address + splice.newOffset(reference.target - section.header.sh_addr));
    return Error::success();
  }

  Error moveSymbols(const ElfSection &table, const ElfSection &section, const Splice &splice,
                    uint64_t address) {
    Expected<std::vector<ElfSymbol>> symbols = file_.symbols(table);
    if (!symbols)
      return symbols.takeError();
    for (auto [index, symbol] : llvm::enumerate(*symbols)) {
      if (symbol.section != section.index)
        continue;
      elf::Elf64_Sym record = symbol.record;
      uint64_t offset = record.st_value - (host_.isLinked() ? section.header.sh_addr : 0);
      record.st_value = address + splice.newOffset(offset);
      record.st_size = splice.newOffset(offset + record.st_size) - splice.newOffset(offset);
      editor_.write(table.header.sh_offset + index * sizeof record, record);
    }
    return host_.isLinked() ? Error::success() : moveAddends(table, *symbols, section, splice);
  }

  /// An object refers to a fat binary as a symbol, often the section's, plus an addend.
  Error moveAddends(const ElfSection &symbolTable, ArrayRef<ElfSymbol> symbols,
                    const ElfSection &section, const Splice &splice) {
    for (const ElfSection &table : file_.sections()) {
      if (table.header.sh_type != elf::SHT_RELA || table.header.sh_link != symbolTable.index)
        continue;
      Expected<std::vector<ElfRelocation>> relocations = file_.relocations(table);
      if (!relocations)
        return relocations.takeError();
      for (const ElfRelocation &relocation : *relocations) {
        if (relocation.symbol >= symbols.size() ||
            symbols[relocation.symbol].section != section.index)
          continue;
        // An instruction's displacement counts from its end.
        int64_t bias = relocation.type == elf::R_X86_64_PC32 ? sizeof(int32_t) : 0;
        uint64_t base = symbols[relocation.symbol].record.st_value;
        int64_t distance = relocation.addend + bias;
        if (distance > 0)
          editor_.write<int64_t>(relocation.recordOffset + offsetof(elf::Elf64_Rela, r_addend),
                                 splice.newOffset(base + distance) - splice.newOffset(base) - bias);
      }
    }
    return Error::success();
  }

  const HostElf &host_;
  const ElfFile &file_;
  ArrayRef<Replacement> replacements_;
  ElfEditor editor_;
};

} // namespace

Expected<HostElf> HostElf::parse(StringRef bytes) {
  Expected<ElfFile> file = ElfFile::parse(bytes);
  if (!file)
    return file.takeError();
  const elf::Elf64_Ehdr &header = file->header();
  if (header.e_machine != elf::EM_X86_64)
    return makeError("an ELF file for " + machineName(header.e_machine) +
                     "; only x86-64 is supported");
  if (header.e_type != elf::ET_REL && header.e_type != elf::ET_EXEC && header.e_type != elf::ET_DYN)
    return makeError("an ELF file that is not an object, a shared library or a program");
  HostElf host(std::move(*file));
  if (Error error = host.findFatbins())
    return error;
  if (Error error = host.findDeviceLinks())
    return error;
  return host;
}

Error HostElf::findFatbins() {
  auto add = [&](std::vector<Fatbin> fatbins, StringRef section) {
    for (Fatbin &fatbin : fatbins)
      fatbins_.push_back({std::move(fatbin), section});
  };
  if (elf_.sections().empty())
    add(Fatbin::search(elf_.bytes()), {});

  std::vector<const ElfSection *> sections;
  for (const ElfSection &section : elf_.sections())
    if (!section.contents.empty())
      sections.push_back(&section);
  llvm::stable_sort(sections, [](const ElfSection *left, const ElfSection *right) {
    return left->header.sh_offset < right->header.sh_offset;
  });
  uint64_t end = sizeof(elf::Elf64_Ehdr);
  for (const ElfSection *section : sections) {
    if (section->header.sh_offset < end || overlapsHeaderTables(*section, elf_))
      return makeError("damaged: section '" + section->name +
                       "' overlaps another part of the file");
    end = section->header.sh_offset + section->contents.size();
    if (isFatbinSection(section->name)) {
      Expected<std::vector<Fatbin>> fatbins = Fatbin::parseAll(section->contents);
      if (!fatbins)
        return makeError("in " + section->name + ": " + toString(fatbins.takeError()));
      add(std::move(*fatbins), section->name);
    } else if (!section->name.starts_with(".debug_")) {
      add(Fatbin::search(section->contents), section->name);
    }
  }
  return Error::success();
}

Error HostElf::findDeviceLinks() {
  const ElfSection *section = elf_.findSection(fatbinSection);
  if (!isLinked() || !section || !elf_.findSection(relocatableFatbinSection))
    return Error::success();
  auto references = referencesInto(*section, elf_, fatbins_);
  if (!references)
    return references.takeError();
  for (const FatbinReference &reference : *references)
    if (reference.referrer == Referrer::DeviceLinkWrapper)
      for (EmbeddedFatbin &embedded : fatbins_)
        embedded.isDeviceLink |= addressOf(embedded.fatbin.bytes(), *section) == reference.target;
  return Error::success();
}

Expected<std::string> HostElf::replace(ArrayRef<Replacement> replacements) const {
  for (const ElfSection &section : elf_.sections())
    if (section.name.starts_with(".gnu.lto_.asm") || section.name == ".llvm.lto")
      return makeError("the host compiler's LTO data holds a second copy of the GPU code, which a "
                       "link may use instead; rewrite the linked file, or compile without -flto");
  return Embedder(*this, elf_, replacements).run();
}

} // namespace ptxopt
