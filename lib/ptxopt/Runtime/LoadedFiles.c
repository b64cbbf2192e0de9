#include "ptxopt/Runtime/LoadedFiles.h"

#include "ptxopt/Runtime/Failure.h"
#include "ptxopt/Runtime/Names.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int readGeneration(struct dl_phdr_info *file, size_t size, void *generation) {
  (void)size;
  *(unsigned long long *)generation = file->dlpi_adds + file->dlpi_subs;
  return 1;
}

unsigned long long ptxoptLoaderGeneration(void) {
  unsigned long long generation = 0;
  dl_iterate_phdr(readGeneration, &generation);
  return generation;
}

static bool addUnit(LoadedUnits *units, const char *distanceField, const char *file) {
  LoadedUnit *items = realloc(units->items, (units->count + 1) * sizeof *items);
  if (!items)
    return false;
  units->items = items;
  int32_t distance;
  memcpy(&distance, distanceField, sizeof distance);
  items[units->count] =
      (LoadedUnit){(const PtxoptUnit *)(distanceField + distance), strdup(file), NULL};
  return items[units->count++].file != NULL;
}

static size_t alignUp(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/* Returns nonzero if memory runs out. */
static int collectUnits(struct dl_phdr_info *file, size_t size, void *units) {
  (void)size;
  for (int index = 0; index != file->dlpi_phnum; ++index) {
    const Elf64_Phdr *segment = &file->dlpi_phdr[index];
    if (segment->p_type != PT_NOTE)
      continue;
    const char *notes = (const char *)(file->dlpi_addr + segment->p_vaddr);
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
      size_t content = alignUp(at + sizeof *note + note->n_namesz, alignment);
      at = alignUp(content + note->n_descsz, alignment);
      bool isUnit = at <= segment->p_memsz && note->n_type == PTXOPT_UNIT_NOTE_TYPE &&
                    note->n_namesz == sizeof PTXOPT_UNIT_NOTE_NAME &&
                    memcmp(note + 1, PTXOPT_UNIT_NOTE_NAME, note->n_namesz) == 0;
      if (isUnit && !addUnit(units, notes + content, file->dlpi_name))
        return 1;
    }
  }
  return 0;
}

PtxoptStatus ptxoptHoldUnits(LoadedUnits *units) {
  for (;;) {
    unsigned long long generation = ptxoptLoaderGeneration();
    *units = (LoadedUnits){NULL, 0};
    if (dl_iterate_phdr(collectUnits, units) != 0)
      return ptxoptFailOutOfMemory();
    /* The program itself has no name, and cannot go away. */
    for (size_t index = 0; index != units->count; ++index)
      if (*units->items[index].file)
        units->items[index].handle = dlopen(units->items[index].file, RTLD_LAZY | RTLD_NOLOAD);
    if (generation == ptxoptLoaderGeneration())
      return PTXOPT_SUCCESS;
    ptxoptReleaseUnits(units);
  }
}

void ptxoptReleaseUnits(LoadedUnits *units) {
  for (size_t index = 0; index != units->count; ++index) {
    free(units->items[index].file);
    if (units->items[index].handle)
      dlclose(units->items[index].handle);
  }
  free(units->items);
}

typedef struct SegmentSearch {
  uintptr_t address;
  PtxoptPlace *place;
  uintptr_t loadBias;
  char file[PATH_MAX];
} SegmentSearch;

static int findSegment(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  SegmentSearch *search = data;
  for (int index = 0; index != file->dlpi_phnum; ++index) {
    const Elf64_Phdr *segment = &file->dlpi_phdr[index];
    uintptr_t start = file->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || search->address - start >= segment->p_memsz)
      continue;
    search->place->kind = segment->p_flags & PF_X ? PTXOPT_PLACE_HOST_CODE : PTXOPT_PLACE_HOST_DATA;
    search->place->base = start;
    search->place->size = segment->p_memsz;
    search->loadBias = file->dlpi_addr;
    snprintf(search->file, sizeof search->file, "%s",
             *file->dlpi_name ? file->dlpi_name : "/proc/self/exe");
    return 1;
  }
  return 0;
}

typedef struct MappedFile {
  const char *bytes;
  size_t size;
} MappedFile;

static const void *partOf(MappedFile file, uint64_t offset, uint64_t size) {
  return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static bool findInSymbolTable(MappedFile file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                              const SegmentSearch *search) {
  const Elf64_Sym *symbols = partOf(file, table->sh_offset, table->sh_size);
  const char *names = partOf(file, strings->sh_offset, strings->sh_size);
  if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0')
    return false;
  for (size_t index = 0; index != table->sh_size / sizeof *symbols; ++index) {
    const Elf64_Sym *symbol = &symbols[index];
    int type = ELF64_ST_TYPE(symbol->st_info);
    uintptr_t start = search->loadBias + symbol->st_value;
    if ((type != STT_FUNC && type != STT_OBJECT) || symbol->st_shndx == SHN_UNDEF ||
        search->address - start >= symbol->st_size || symbol->st_name >= strings->sh_size)
      continue;
    const Name *name = ptxoptInternName(names + symbol->st_name);
    /* Some linkers put constants in the segment of the code. */
    *search->place =
        (PtxoptPlace){.kind = type == STT_FUNC ? PTXOPT_PLACE_HOST_CODE : PTXOPT_PLACE_HOST_DATA,
                      .base = start,
                      .size = symbol->st_size,
                      .name = name ? name->mangled : NULL,
                      .demangledName = name ? name->demangled : NULL};
    return true;
  }
  return false;
}

/* dladdr knows only the exported symbols, so this reads the file. */
static void findSymbol(MappedFile file, const SegmentSearch *search) {
  const Elf64_Ehdr *header = partOf(file, 0, sizeof *header);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
    return;
  const Elf64_Shdr *sections = partOf(file, header->e_shoff, header->e_shnum * sizeof *sections);
  for (int index = 0; sections && index != header->e_shnum; ++index) {
    const Elf64_Shdr *table = &sections[index];
    if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
        table->sh_link < header->e_shnum &&
        findInSymbolTable(file, table, &sections[table->sh_link], search))
      return;
  }
}

bool ptxoptFindInLoadedFiles(uintptr_t address, PtxoptPlace *place) {
  SegmentSearch search;
  search.address = address;
  search.place = place;
  if (dl_iterate_phdr(findSegment, &search) == 0)
    return false;

  int descriptor = open(search.file, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return true;
  size_t size = lseek(descriptor, 0, SEEK_END);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes != MAP_FAILED) {
    findSymbol((MappedFile){bytes, size}, &search);
    munmap(bytes, size);
  }
  return true;
}
