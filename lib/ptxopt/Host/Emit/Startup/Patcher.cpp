// Start-up code: makes a copy of a fat binary with the host's addresses in it.
//
// Like all files here it is compiled into the user's program. This may follow preprocessed source,
// and so includes no header, and keeps its names in a namespace. It is C++98.

namespace __ptxopt {

typedef unsigned long Word;

/// As HostValue::Kind and HostValue::Range.
enum Kind { symbolAddress, uniqueAddress, rangeBegin, rangeSize, contents };
enum { ownFile, lowMemory, libraries, firstFile, rangeCount = 128 };

/// One placeholder. A list of them ends with an offset of 0.
struct Patch {
  Word offset;
  bool isText;
  Kind kind;
  int number;
  /// Where among the unique addresses the symbol lies, if the program lacks it.
  int spare;
  void *const *address;
};

/// A function or vtable that calls know by its address. A list of them ends with a null one.
struct Target {
  void *const *address;
  const char *name;
  /// Of what a call reaches through it.
  Word digest;
};

/// What ptxopt writes for one fat binary.
struct Tables {
  const Patch *patches;
  const Target *targets;
  /// Room for a hash table of the targets, for the unique addresses and for the copy.
  const Target **seen;
  Word seenCount;
  Word *unique;
  Word *copy;
  Word fatbinSize;
};

/// What the CUDA runtime takes for a fat binary.
struct FatbinWrapper {
  int magic, version;
  const void *data, *more;
};

/// As Elf64_Phdr and the start of dl_phdr_info.
struct Segment {
  unsigned type, flags;
  Word offset, address, physical, fileSize, size, align;
};
struct LoadedFile {
  Word base;
  const char *name;
  const Segment *segments;
  unsigned short count;
};

extern "C" int __ptxopt_for_each_file(int (*)(LoadedFile *, Word, void *),
                                      void *) __asm__("dl_iterate_phdr");
extern "C" int __ptxopt_print(int, const char *, ...) __asm__("dprintf");

struct Range {
  Word begin, end;
};

static Range ranges[rangeCount];

static void extend(Range &range, Word begin, Word end) {
  if (!range.end || begin < range.begin)
    range.begin = begin;
  if (end > range.end)
    range.end = end;
}

struct Census {
  Range *ranges;
  unsigned fileCount;
};

static int addFile(LoadedFile *file, Word, void *data) {
  Census &census = *(Census *)data;
  const unsigned load = 1, readOnlyAfterRelocation = 0x6474e552, writable = 2;
  Range whole = {0, 0}, readOnly = {0, 0};
  for (const Segment *s = file->segments; s != file->segments + file->count; ++s) {
    Word begin = file->base + s->address;
    if (s->type == load)
      extend(whole, begin, begin + s->size);
    if (s->type == readOnlyAfterRelocation || (s->type == load && !(s->flags & writable)))
      extend(readOnly, begin, begin + s->size);
  }
  if ((Word)ranges - whole.begin < whole.end - whole.begin)
    census.ranges[ownFile] = whole;
  unsigned number = census.fileCount++;
  if (number == 0)
    census.ranges[lowMemory].end = readOnly.end;
  else
    extend(census.ranges[libraries], readOnly.begin, readOnly.end);
  if (firstFile + number < rangeCount)
    census.ranges[firstFile + number] = readOnly;
  return 0;
}

/// They must be zero before.
static void readRanges(Range *found) {
  Census census = {found, 0};
  __ptxopt_for_each_file(addFile, &census);
}

/// Ends the program if the host's toolchain has folded two targets into one.
static void checkTargets(const Tables &tables) {
  const Target **seen = tables.seen;
  for (const Target *target = tables.targets; target->address; ++target) {
    void *address = *target->address;
    if (!address)
      continue;
    Word slot = (Word)address % tables.seenCount;
    while (seen[slot] && *seen[slot]->address != address)
      slot = (slot + 1) % tables.seenCount;
    if (seen[slot] && seen[slot]->digest != target->digest) {
      __ptxopt_print(2,
                     "ptxopt: '%s' and '%s' have the same address on the host, so the device "
                     "cannot tell them apart; build without the folding of identical code\n",
                     seen[slot]->name, target->name);
      __builtin_abort();
    }
    seen[slot] = target;
  }
}

static Word valueOf(const Patch &patch, const Tables &tables) {
  if (patch.kind == rangeBegin)
    return ranges[patch.number].begin;
  if (patch.kind == rangeSize)
    return ranges[patch.number].end - ranges[patch.number].begin;
  if (patch.kind == uniqueAddress)
    return (Word)tables.unique + patch.number;
  if (patch.kind == contents) {
    Word word = 0;
    if (*patch.address)
      __builtin_memcpy(&word, (const char *)*patch.address + patch.number, 8);
    return word;
  }
  // The host compiler removes a function or vtable whose address the program cannot see.
  if (!*patch.address)
    return (Word)tables.unique + patch.spare + patch.number;
  return (Word)*patch.address + patch.number;
}

/// `more` is the last word of the wrapper that nvcc wrote.
static __attribute__((unused)) FatbinWrapper *patchedCopy(const Tables &tables, const void *fatbin,
                                                          const void *more) {
  checkTargets(tables);
  readRanges(ranges);
  __builtin_memcpy(tables.copy, fatbin, tables.fatbinSize);
  for (const Patch *patch = tables.patches; patch->offset; ++patch) {
    char *place = (char *)tables.copy + patch->offset;
    Word value = valueOf(*patch, tables);
    if (!patch->isText) {
      __builtin_memcpy(place, &value, 8);
      continue;
    }
    // In PTX a placeholder has 19 decimal digits.
    __builtin_memcpy(place, " 0x", 3);
    for (int digit = 18; digit >= 3; --digit, value >>= 4)
      place[digit] = "0123456789abcdef"[value & 15];
  }
  static FatbinWrapper wrapper;
  wrapper.magic = 0x466243b1;
  wrapper.version = more ? 2 : 1;
  wrapper.data = tables.copy;
  wrapper.more = more;
  return &wrapper;
}

} // namespace __ptxopt
