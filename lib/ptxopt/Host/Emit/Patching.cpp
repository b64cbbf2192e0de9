#include "ptxopt/Host/Emit/Patching.h"

#include "StartupSources.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace ptxopt {

/// The rows of `__ptxopt::targets`. `slotOf` gives the C++ for where a symbol's address is.
static std::vector<std::string> targetRows(const std::map<uint64_t, HostValue> &values,
                                           function_ref<std::string(const HostSymbol &)> slotOf) {
  std::map<HostSymbol, uint64_t> targets;
  for (const HostValue &value : llvm::make_second_range(values))
    if (value.target)
      targets.emplace(value.symbol, value.target);
  std::vector<std::string> rows;
  rows.reserve(targets.size());
  for (const auto &[symbol, digest] : targets)
    rows.push_back(llvm::formatv("{{{0}, {1}, {2}UL},\n", slotOf(symbol),
                                 stringLiteral(sourceName(symbol.name)), digest));
  return rows;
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

Expected<std::vector<PlaceholderUse>>
findPlaceholders(StringRef fatbin, const std::map<uint64_t, HostValue> &values) {
  constexpr size_t digits = 19;
  if (fatbin.empty())
    return std::vector<PlaceholderUse>();
  Expected<std::vector<Fatbin>> parsed = Fatbin::parseAll(fatbin);
  if (!parsed)
    return parsed.takeError();
  std::vector<FatbinEntry> entries;
  for (const Fatbin &each : *parsed)
    llvm::append_range(entries, each.entries());
  std::vector<PlaceholderUse> places;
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
                                     const std::map<std::string, std::vector<HostSymbol>> &locals,
                                     const SharedAddresses &shared) {
  auto places = findPlaceholders(fatbin, values);
  if (!places)
    return places.takeError();

  // Each symbol has the C++ for where its address is, and room among the unique addresses.
  struct Reference {
    std::string slot;
    int64_t reach = 0, spare = 0;
  };
  std::map<HostSymbol, Reference> references;
  for (const HostSymbol &symbol : shared.symbols)
    references[symbol];
  int64_t uniqueSize = shared.uniqueSize;
  for (const HostValue &value : llvm::make_second_range(values))
    if (!value.symbol.name.empty())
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
  os << addressArraySource("__ptxopt_addresses", named) << patcherSource
     << "namespace __ptxopt {\nstatic const Patch patches[] = {\n";
  for (const auto &[offset, isText, value] : *places) {
    Reference reference = value->symbol.name.empty() ? Reference{"0"} : references[value->symbol];
    os << llvm::formatv("{{{0}, {1}, Kind({2}), {3}, {4}, {5}},\n", offset, isText,
                        int(value->kind), value->number, reference.spare, reference.slot);
  }
  std::vector<std::string> targets =
      targetRows(values, [&](const HostSymbol &symbol) { return references[symbol].slot; });
  os << "{0, false, Kind(0), 0, 0, 0}};\n";
  if (!shared.symbols.empty()) {
    os << "static const __ptxopt_library::Symbol symbols[] = {\n";
    for (const HostSymbol &symbol : shared.symbols)
      os << llvm::formatv("{{{0}, {1}},\n", references[symbol].slot, references[symbol].spare);
    os << "};\n";
  }
  os << "static const Target targets[] = {\n"
     << llvm::join(targets, "") << "{0, 0, 0}};\n"
     << llvm::formatv(
            "static const Target *seen[{0}];\n"
            "static Word unique[{1}], copy[{2}];\n"
            "static const Tables tables = {{patches, targets, seen, {0}, unique, copy, {3}};\n",
            2 * targets.size() + 3, uniqueSize / 8 + 1, fatbin.size() / 8 + 1, fatbin.size())
     << "}\n";
  return source;
}

} // namespace ptxopt
