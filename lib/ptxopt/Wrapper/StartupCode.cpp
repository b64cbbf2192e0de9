#include "ptxopt/Wrapper/StartupCode.h"

#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace ptxopt {

/// It may follow preprocessed source, and so includes no header, and hides the user's names in a
/// namespace. It is C++98.
static constexpr llvm::StringLiteral patcher = R"(
namespace __ptxopt {
struct Segment { unsigned type, flags; Word offset, address, physical, fileSize, size, align; };
struct LoadedFile { Word base; const char *name; const Segment *segments; unsigned short count; };
extern "C" int __ptxopt_for_each_file(int (*)(LoadedFile *, Word, void *), void *)
    __asm__("dl_iterate_phdr");

struct Range {
  Word begin, end;
  void add(Word from, Word to) {
    if (!end || from < begin) begin = from;
    if (to > end) end = to;
  }
};
static Range ranges[rangeCount];

static int addFile(LoadedFile *file, Word, void *filesSeen) {
  const unsigned load = 1, readOnlyAfterRelocation = 0x6474e552, writable = 2;
  Range whole = {0, 0}, readOnly = {0, 0};
  for (const Segment *s = file->segments; s != file->segments + file->count; ++s) {
    Word begin = file->base + s->address;
    if (s->type == load) whole.add(begin, begin + s->size);
    if (s->type == readOnlyAfterRelocation || (s->type == load && !(s->flags & writable)))
      readOnly.add(begin, begin + s->size);
  }
  if ((Word)ranges - whole.begin < whole.end - whole.begin) ranges[ownFile] = whole;
  unsigned number = (*(unsigned *)filesSeen)++;
  if (number == 0) ranges[lowMemory].end = readOnly.end;
  else ranges[libraries].add(readOnly.begin, readOnly.end);
  if (firstFile + number < rangeCount) ranges[firstFile + number] = readOnly;
  return 0;
}

static Word valueOf(const Patch &patch) {
  if (patch.kind == rangeBegin) return ranges[patch.number].begin;
  if (patch.kind == rangeSize) return ranges[patch.number].end - ranges[patch.number].begin;
  if (patch.kind == uniqueAddress) return (Word)unique + patch.number;
  // The host compiler removes a function or vtable whose address the program cannot see.
  if (!*patch.address) return (Word)unique + patch.spare + patch.number;
  return (Word)*patch.address + patch.number;
}

static void *__ptxopt_patch(const void *fatbin, const void *more) {
  static Word copy[fatbinSize / 8 + 1];
  static struct { int magic, version; const void *data, *more; } wrapper;
  checkTargets();
  unsigned filesSeen = 0;
  __ptxopt_for_each_file(addFile, &filesSeen);
  __builtin_memcpy(copy, fatbin, fatbinSize);
  for (const Patch *patch = patches; patch->offset; ++patch) {
    char *place = (char *)copy + patch->offset;
    Word value = valueOf(*patch);
    if (!patch->isText) {
      __builtin_memcpy(place, &value, 8);
      continue;
    }
    __builtin_memcpy(place, " 0x", 3);
    for (int digit = 18; digit >= 3; --digit, value >>= 4)
      place[digit] = "0123456789abcdef"[value & 15];
  }
  wrapper.magic = 0x466243b1;
  wrapper.version = more ? 2 : 1;
  wrapper.data = copy;
  wrapper.more = more;
  return &wrapper;
}
}
using __ptxopt::__ptxopt_patch;
)";

/// It follows the array `targets`, which ends with a null row.
static constexpr llvm::StringLiteral targetChecker = R"(
extern "C" int __ptxopt_print(int, const char *, ...) __asm__("dprintf");

static void checkTargets() {
  const Word size = 2 * sizeof targets / sizeof *targets + 1;
  static const Target *seen[size];
  for (const Target *target = targets; target->address; ++target) {
    void *address = *target->address;
    if (!address) continue;
    Word slot = (Word)address % size;
    while (seen[slot] && *seen[slot]->address != address) slot = (slot + 1) % size;
    if (seen[slot] && seen[slot]->digest != target->digest) {
      __ptxopt_print(2, "ptxopt: '%s' and '%s' have the same address on the host, so the device "
                        "cannot tell them apart; build without the folding of identical code\n",
                     seen[slot]->name, target->name);
      __builtin_abort();
    }
    seen[slot] = target;
  }
}
)";

/// C++ that defines `__ptxopt::checkTargets()`, which ends the program if the host's toolchain has
/// folded two targets into one. `slotOf` gives the C++ for where a symbol's address is.
static std::string targetCheckSource(const std::map<uint64_t, HostValue> &values,
                                     function_ref<std::string(const HostSymbol &)> slotOf) {
  std::map<HostSymbol, uint64_t> targets;
  for (const HostValue &value : llvm::make_second_range(values))
    if (value.target)
      targets.emplace(value.symbol, value.target);
  std::string source = "namespace __ptxopt {\n"
                       "struct Target { void *const *address; const char *name; Word digest; };\n"
                       "static const Target targets[] = {\n";
  for (const auto &[symbol, digest] : targets)
    source += "{" + slotOf(symbol) + ", " + stringLiteral(sourceName(symbol.name)) + ", " +
              std::to_string(digest) + "UL},\n";
  return source + "{0, 0, 0}};\n" + targetChecker.str() + "}\n";
}

std::string localAddressesName(StringRef unit) { return ("__ptxopt_locals_" + unit).str(); }

static std::string arrayDeclaration(StringRef name) {
  return ("extern \"C\" __attribute__((visibility(\"hidden\"))) void *const " + name + "[];\n")
      .str();
}

std::string addressArraySource(StringRef name, ArrayRef<HostSymbol> symbols) {
  std::string lines = ".pushsection .data.rel.ro, \"aw\"\n.balign 8\n";
  if (name.starts_with(localAddressesName({})))
    lines += llvm::formatv(".globl {0}\n.hidden {0}\n", name);
  lines += (name + ":\n").str();
  // Unlike .weak, this leaves a symbol as it is if the file also names it in another way.
  for (auto [index, symbol] : llvm::enumerate(symbols))
    lines += llvm::formatv(".weakref {0}_{1}, \"{2}\"\n.quad {0}_{1}\n", name, index, symbol.name);
  return assemblyStatement(lines + ".quad 0\n.popsection\n") + arrayDeclaration(name);
}

namespace {

struct Place {
  size_t offset;
  bool isText;
  const HostValue *value;
};

} // namespace

static Expected<std::vector<Place>> findPlaceholders(StringRef fatbin,
                                                     const std::map<uint64_t, HostValue> &values) {
  constexpr size_t digits = 19;
  Expected<std::vector<Fatbin>> parsed = Fatbin::parseAll(fatbin);
  if (!parsed)
    return parsed.takeError();
  std::vector<FatbinEntry> entries;
  for (const Fatbin &each : *parsed)
    llvm::append_range(entries, each.entries());
  std::vector<Place> places;
  for (const FatbinEntry &entry : entries) {
    if (entry.compression() != Compression::None)
      return makeError("the fat binary is compressed, so it cannot be given host addresses");
    bool isText = entry.kind() == EntryKind::Ptx;
    StringRef bytes = entry.bytes();
    for (size_t offset = 0; offset + 8 <= bytes.size(); ++offset) {
      size_t start = offset;
      uint64_t number = 0;
      if (isText) {
        StringRef text = bytes.substr(offset).take_while(llvm::isDigit);
        offset += text.size();
        if (text.size() != digits || text.getAsInteger(10, number))
          continue;
      } else {
        number = recordAt<uint64_t>(bytes, offset);
      }
      if (auto found = number >> 62 == 1 ? values.find(number) : values.end();
          found != values.end())
        places.push_back({bytes.begin() - fatbin.begin() + start, isText, &found->second});
    }
  }
  return places;
}

Expected<std::string> patchingSource(StringRef fatbin, const std::map<uint64_t, HostValue> &values,
                                     const std::map<std::string, std::vector<HostSymbol>> &locals) {
  auto places = findPlaceholders(fatbin, values);
  if (!places)
    return places.takeError();

  // Each symbol has the C++ for where its address is, and room among the unique addresses.
  struct Reference {
    std::string slot;
    int64_t reach = 0, spare = 0;
  };
  std::map<HostSymbol, Reference> references;
  int64_t uniqueSize = 0;
  for (const HostValue &value : llvm::make_second_range(values))
    if (value.kind == HostValue::Kind::Address)
      references[value.symbol].reach = std::max(references[value.symbol].reach, value.number);
    else if (value.kind == HostValue::Kind::Unique)
      uniqueSize = std::max(uniqueSize, value.number + 1);

  std::string source;
  std::vector<HostSymbol> named;
  std::set<std::string> declared;
  for (auto &[symbol, reference] : references) {
    reference.spare = llvm::alignTo(uniqueSize, 8);
    uniqueSize = reference.spare + reference.reach + 1;
    auto unit = locals.find(symbol.unit);
    if (unit == locals.end()) {
      reference.slot = "__ptxopt_addresses + " + std::to_string(named.size());
      named.push_back(symbol);
      continue;
    }
    std::string array = localAddressesName(symbol.unit);
    if (declared.insert(array).second)
      source += arrayDeclaration(array);
    reference.slot = array + " + " +
                     std::to_string(llvm::lower_bound(unit->second, symbol) - unit->second.begin());
  }

  llvm::raw_string_ostream os(source);
  os << addressArraySource("__ptxopt_addresses", named) << "namespace __ptxopt {\n"
     << "typedef unsigned long Word;\n"
     << "static const Word fatbinSize = " << fatbin.size() << ";\n"
     << "static Word unique[" << uniqueSize / 8 + 1 << "];\n";
  using enum HostValue::Kind;
  os << llvm::formatv("enum {{ uniqueAddress = {0}, rangeBegin = {1}, rangeSize = {2} };\n",
                      int(Unique), int(RangeBegin), int(RangeSize))
     << llvm::formatv("static const unsigned ownFile = {0}, lowMemory = {1}, libraries = {2}, "
                      "firstFile = {3}, rangeCount = {4};\n",
                      int(HostValue::OwnFile), int(HostValue::LowMemory), int(HostValue::Libraries),
                      int(HostValue::FirstFile), int(HostValue::RangeCount))
     << "struct Patch { Word offset; short isText, kind; int number, spare; void *const *address; "
        "};\n"
     << "static const Patch patches[] = {\n";
  for (const auto &[offset, isText, value] : *places) {
    Reference reference = value->kind == Address ? references[value->symbol] : Reference{"0"};
    os << llvm::formatv("{{{0}, {1}, {2}, {3}, {4}, {5}},\n", offset, int(isText), int(value->kind),
                        value->number, reference.spare, reference.slot);
  }
  os << "{0, 0, 0, 0, 0, 0}};\n}\n"
     << targetCheckSource(values, [&](const HostSymbol &symbol) { return references[symbol].slot; })
     << patcher;
  return source;
}

} // namespace ptxopt
