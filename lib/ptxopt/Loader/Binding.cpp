#include "ptxopt/Loader/Binding.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace ptxopt::loader {

using Kind = LinkAnswer::Value::Kind;
using Places = std::map<std::pair<size_t, size_t>, std::vector<Word>>;

namespace {

struct Range {
  Word begin, end;
};

} // namespace

static Expected<Places> readPlaces(const LinkAnswer &answer, ArrayRef<File> files) {
  Places places;
  for (const LinkAnswer::Value &value : answer.values)
    if (value.kind == Kind::Variable || value.kind == Kind::Vtable) {
      std::vector<Word> &table = places[{value.file, value.unit}];
      table.resize(std::max(table.size(), value.index + 1));
    }
  for (auto &[unit, table] : places)
    if (!files[unit.first].library->calls->readPlaces(unit.second, table.data(), table.size()))
      return makeError("CUDA cannot load the code of '" + files[unit.first].name +
                       "'; build it for this GPU");
  return places;
}

Word Binder::reserve(const File &file, const LinkAnswer::Value &value) {
  std::scoped_lock lock(mutex_);
  std::vector<Word> &room = reserved_[{file.library->number, value.name, value.size}];
  room.resize(llvm::divideCeil(value.size, sizeof(Word)));
  return Word(room.data());
}

static bool haveDistinctLowHalves(ArrayRef<LinkAnswer::Value> values, ArrayRef<Word> numbers) {
  std::map<uint32_t, Word> byLowHalf;
  for (auto [value, number] : llvm::zip(values, numbers))
    if (value.isComparedByLowHalf && byLowHalf.emplace(number, number).first->second != number)
      return false;
  return true;
}

Expected<std::optional<std::string>> Binder::bind(const LinkAnswer &answer, ArrayRef<File> files,
                                                  size_t own) {
  Expected<Places> places = readPlaces(answer, files);
  if (!places)
    return places.takeError();
  std::array<Range, HostValue::RangeCount> ranges = {};
  files[own].library->calls->readRanges(&ranges.front().begin);

  std::vector<Word> numbers(answer.values.size());
  for (auto [value, number] : llvm::zip(answer.values, numbers)) {
    const File &file = files[value.file];
    Word base = 0;
    if (value.kind == Kind::Contents) {
      if (Word address = file.addressOf(value.index))
        std::memcpy(&number, reinterpret_cast<const void *>(address + value.addend), sizeof number);
      continue;
    }
    if (value.kind == Kind::Symbol || value.kind == Kind::Unique) {
      base = value.kind == Kind::Symbol ? file.addressOf(value.index) : Word(file.library->unique);
      if (!base)
        base = Word(file.library->unique) + file.library->symbols[value.index].spare;
    } else if (value.kind == Kind::Variable || value.kind == Kind::Vtable) {
      base = places->at({value.file, value.unit})[value.index];
    }
    if (!base && (value.kind == Kind::Reserved || value.kind == Kind::Vtable))
      base = reserve(file, value);
    if (!base && value.kind == Kind::Variable)
      return makeError("the code of '" + file.name + "' for this GPU lacks the variable '" +
                       sourceName(value.name) + "'");
    // A load looks for a twin only if its address lies in this range.
    if (Range &range = ranges[HostValue::Libraries];
        value.kind == Kind::Reserved || value.kind == Kind::Vtable)
      range = {std::min(range.begin, base), std::max(range.end, base + value.size)};
    number = base + value.addend;
  }
  for (auto [value, number] : llvm::zip(answer.values, numbers))
    if (value.kind == Kind::RangeBegin || value.kind == Kind::RangeSize) {
      auto [begin, end] = ranges[value.index];
      number = value.kind == Kind::RangeBegin ? begin : end - begin;
    }

  if (!haveDistinctLowHalves(answer.values, numbers))
    return std::nullopt;
  std::string fatbin = answer.fatbin;
  for (const auto &[offset, isText, value] : answer.patches)
    if (std::string text = isText ? llvm::formatv(" {0:x16}", numbers[value]).str() : ""; isText)
      fatbin.replace(offset, text.size(), text);
    else
      writeRecord(fatbin, offset, numbers[value]);
  return fatbin;
}

} // namespace ptxopt::loader
