#include "ptxopt/Program/Units/RecordVersion1.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

/// Stops at the first element that is damaged.
static std::vector<std::string> split(StringRef list) {
  std::vector<std::string> elements;
  for (size_t size = 0;
       !list.consumeInteger(10, size) && list.consume_front(":") && size <= list.size();
       list = list.drop_front(size))
    elements.push_back(list.take_front(size).str());
  return elements;
}

/// Flags are stored as letters, and a slot as `f` and an index.
static std::optional<HostProgram> unpackHost(StringRef packed) {
  std::vector<std::string> lists = split(packed);
  if (lists.size() < 2)
    return std::nullopt;
  HostProgram host;
  if (lists.size() > 2)
    host.weakFunctions = split(lists[2]);
  for (const std::string &entry : split(lists[0])) {
    std::vector<std::string> fields = split(entry);
    if (fields.size() < 4)
      return std::nullopt;
    StringRef flags = fields[3];
    host.functions.push_back(
        {{fields[0], fields[1]}, fields[2], flags.contains('t'), flags.contains('s')});
  }
  for (const std::string &entry : split(lists[1])) {
    std::vector<std::string> fields = split(entry);
    if (fields.size() < 3)
      return std::nullopt;
    StringRef flags = fields[2];
    HostVtable &vtable = host.vtables.emplace_back(HostVtable{
        {fields[0], fields[1]}, {}, flags.contains('u'), flags.contains('a'), flags.contains('v')});
    for (StringRef field : ArrayRef(fields).drop_front(3)) {
      HostVtable::Word &word = vtable.words.emplace_back();
      if (field.consume_front("f") ? field.getAsInteger(10, word.function.emplace())
                                   : field.getAsInteger(10, word.number))
        return std::nullopt;
    }
  }
  return host;
}

std::optional<UnitRecord> unpackVersion1(StringRef text) {
  std::vector<std::string> fields = split(text);
  if (fields.size() < 9)
    return std::nullopt;
  UnitRecord record{.id = fields[0],
                    .name = fields[1],
                    .passFlags = split(fields[2]),
                    .ptxasOptions = split(fields[3]),
                    .ptx = split(fields[4]),
                    .keptPtx = split(fields[6]),
                    .host = unpackHost(fields[7])};
  for (const std::string &packed : split(fields[5])) {
    std::vector<std::string> image = split(packed);
    size_t source = 0;
    if (image.size() < 3 || !llvm::to_integer(image[2], source))
      return std::nullopt;
    record.images.push_back({image[0] == "ptx", image[1], source});
  }
  for (const std::string &packed : split(fields[8])) {
    std::vector<std::string> value = split(packed);
    uint64_t placeholder = 0;
    uint8_t kind = 0;
    int64_t number = 0;
    if (value.size() < 5 || !llvm::to_integer(value[0], placeholder) ||
        !llvm::to_integer(value[1], kind) || !llvm::to_integer(value[2], number))
      return std::nullopt;
    record.placeholders[placeholder] = {HostValue::Kind(kind), number, {value[3], value[4]}};
  }
  return record;
}

} // namespace ptxopt
