#include "ptxopt/Wrapper/Packing.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::string packStrings(ArrayRef<std::string> strings) {
  std::string packed;
  for (const std::string &string : strings)
    packed.append(std::to_string(string.size())).append(":").append(string);
  return packed;
}

std::vector<std::string> unpackStrings(StringRef packed) {
  std::vector<std::string> strings;
  for (size_t size = 0;
       !packed.consumeInteger(10, size) && packed.consume_front(":") && size <= packed.size();
       packed = packed.drop_front(size))
    strings.push_back(packed.take_front(size).str());
  return strings;
}

// Flags are stored as letters, and a slot as `f` and an index.

static std::string flag(bool isSet, char letter) { return std::string(isSet, letter); }

static std::string packVtables(ArrayRef<HostVtable> vtables) {
  std::vector<std::string> packed;
  for (const HostVtable &vtable : vtables) {
    std::vector<std::string> fields = {vtable.symbol.name, vtable.symbol.unit,
                                       flag(vtable.isUsed, 'u') + flag(vtable.isAbstract, 'a') +
                                           flag(vtable.hasVirtualBases, 'v')};
    for (const HostVtable::Word &word : vtable.words)
      fields.push_back(word.function ? "f" + std::to_string(*word.function)
                                     : std::to_string(word.number));
    for (size_t point : vtable.devicePoints)
      fields.push_back("p" + std::to_string(point));
    packed.push_back(packStrings(fields));
  }
  return packStrings(packed);
}

std::string packFacts(const HostProgram &facts) {
  std::vector<std::string> functions;
  functions.reserve(facts.functions.size());
  for (const HostFunction &function : facts.functions)
    functions.push_back(
        packStrings({function.symbol.name, function.symbol.unit, function.key,
                     flag(function.isAddressTaken, 't') + flag(function.isStub, 's')}));
  return packStrings({packStrings(functions), packVtables(facts.vtables),
                      packStrings(facts.weakFunctions), packStrings(facts.classesThatDiffer),
                      packVtables(facts.deviceVtables), packStrings(facts.hostMembers),
                      packStrings(facts.deviceMembers)});
}

/// Returns whether they are sound.
static bool unpackVtables(StringRef packed, size_t functionCount,
                          std::vector<HostVtable> &vtables) {
  for (const std::string &entry : unpackStrings(packed)) {
    std::vector<std::string> fields = unpackStrings(entry);
    if (fields.size() < 3)
      return false;
    StringRef flags = fields[2];
    HostVtable &vtable = vtables.emplace_back(HostVtable{
        {fields[0], fields[1]}, {}, flags.contains('u'), flags.contains('a'), flags.contains('v')});
    for (StringRef field : ArrayRef(fields).drop_front(3)) {
      if (field.consume_front("p")) {
        size_t &point = vtable.devicePoints.emplace_back();
        if (field.getAsInteger(10, point) || point < 2 || point > vtable.words.size())
          return false;
        continue;
      }
      HostVtable::Word &word = vtable.words.emplace_back();
      if (field.consume_front("f")
              ? field.getAsInteger(10, word.function.emplace()) || *word.function >= functionCount
              : field.getAsInteger(10, word.number))
        return false;
    }
  }
  return true;
}

std::optional<HostProgram> unpackFacts(StringRef packed) {
  std::vector<std::string> lists = unpackStrings(packed);
  if (lists.size() < 2)
    return std::nullopt;
  // The later lists are optional.
  lists.resize(7);
  HostProgram facts;
  for (const std::string &entry : unpackStrings(lists[0])) {
    std::vector<std::string> fields = unpackStrings(entry);
    if (fields.size() < 4)
      return std::nullopt;
    StringRef flags = fields[3];
    facts.functions.push_back(
        {{fields[0], fields[1]}, fields[2], flags.contains('t'), flags.contains('s')});
  }
  if (!unpackVtables(lists[1], facts.functions.size(), facts.vtables) ||
      !unpackVtables(lists[4], facts.functions.size(), facts.deviceVtables))
    return std::nullopt;
  facts.weakFunctions = unpackStrings(lists[2]);
  facts.classesThatDiffer = unpackStrings(lists[3]);
  facts.hostMembers = unpackStrings(lists[5]);
  facts.deviceMembers = unpackStrings(lists[6]);
  return facts;
}

std::string packPlaceholders(const std::map<uint64_t, HostValue> &values) {
  std::vector<std::string> packed;
  packed.reserve(values.size());
  for (const auto &[placeholder, value] : values)
    packed.push_back(
        packStrings({std::to_string(placeholder), std::to_string(int(value.kind)),
                     std::to_string(value.number), value.symbol.name, value.symbol.unit}));
  return packStrings(packed);
}

void unpackPlaceholders(StringRef packed, std::map<uint64_t, HostValue> &values) {
  for (const std::string &entry : unpackStrings(packed)) {
    std::vector<std::string> fields = unpackStrings(entry);
    uint64_t placeholder = 0;
    uint8_t kind = 0;
    int64_t number = 0;
    if (fields.size() >= 5 && llvm::to_integer(fields[0], placeholder) &&
        llvm::to_integer(fields[1], kind) && llvm::to_integer(fields[2], number))
      values[placeholder] = {HostValue::Kind(kind), number, {fields[3], fields[4]}};
  }
}

} // namespace ptxopt
