#include "ptxopt/Analysis/HostProgram.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

std::vector<size_t> HostVtable::addressPoints() const {
  if (!hostPoints.empty())
    return hostPoints;
  // An address point follows the offset to the top of the object and the type information.
  std::vector<size_t> points;
  for (size_t index = 2; index <= words.size(); ++index)
    if (!words[index - 1].function && !words[index - 2].function &&
        (index == words.size() || words[index].function))
      points.push_back(index);
  return points;
}

void HostProgram::noteFurtherCall(uint32_t site, uint32_t further) {
  constexpr llvm::StringLiteral note = " (or another call with the same targets)";
  auto words = callSites.find(site);
  if (words != callSites.end() && further != site && !StringRef(words->second).ends_with(note))
    words->second += note;
}

bool HostProgram::isSound() const {
  auto isSoundWord = [&](const HostVtable::Word &word) {
    return !word.function || *word.function < functions.size();
  };
  auto arePoints = [](ArrayRef<size_t> points, size_t wordCount) {
    return llvm::all_of(points, [&](size_t point) { return point >= 2 && point <= wordCount; });
  };
  for (const HostVtable &vtable : llvm::concat<const HostVtable>(vtables, deviceVtables))
    if (!llvm::all_of(vtable.words, isSoundWord) ||
        !llvm::all_of(vtable.deviceWords, isSoundWord) ||
        !arePoints(vtable.devicePoints, std::max(vtable.words.size(), vtable.deviceWords.size())))
      return false;
  return !types || llvm::all_of(types->vtables, [&](const HostTypes::Vtable &vtable) {
    return arePoints(vtable.points, vtable.numbers.size());
  });
}

bool HostProgram::hasVirtualBases() const {
  return llvm::any_of(vtables, [](const HostVtable &vtable) { return vtable.hasVirtualBases; });
}

bool HostProgram::mayHaveOtherSlots(StringRef vtableOrMember) const {
  if (classesThatDiffer.empty())
    return false;
  MangledName name(vtableOrMember);
  const NamePart *root = name.root(), *owner = nullptr;
  if (root && root->kind == NamePart::Vtable && root->parts.size() == 1)
    owner = root->parts.front();
  else if (root && root->kind == NamePart::Function)
    owner = root->scope();
  if (!owner)
    return false;
  const NamePart &last = owner->baseName();
  return llvm::is_contained(classesThatDiffer, last.kind == NamePart::Word ? last.text : "");
}

bool HostProgram::mayDerive(StringRef vtable, StringRef base) const {
  MangledName name(vtable);
  if (!name.root() || name.root()->kind != NamePart::Vtable)
    return true;
  std::vector<std::string> classes = {name.root()->parts.back()->path()};
  for (size_t done = 0; done < classes.size(); ++done) {
    auto known = bases.find(classes[done]);
    if (classes[done] == base || known == bases.end())
      return true;
    for (const std::string &each : known->second)
      if (!llvm::is_contained(classes, each))
        classes.push_back(each);
  }
  return false;
}

bool HostProgram::mayBeReadOnDevice(const HostVtable &vtable) const {
  return vtable.hasVirtualBases || llvm::any_of(vtable.words, [&](const HostVtable::Word &word) {
           return word.function && functions[*word.function].mayRunOnDevice();
         });
}

bool HostProgram::mayBeReadOnDevice(const HostTable &table) const {
  return llvm::any_of(functions, [&](const HostFunction &function) {
    return function.device && table.functions.contains(function.symbol);
  });
}

HostValue HostProgram::valueOf(const Function &function) {
  auto [entry, isNew] =
      values.try_emplace(&function, HostValue{HostValue::Kind::Unique, firstFreeNumber});
  firstFreeNumber += isNew ? functionAlignment : 0;
  return entry->second;
}

/// Two vtables with the same functions may well be one.
static uint64_t targetAt(const HostProgram &host, const HostSymbol &symbol) {
  for (const HostFunction &function : host.functions)
    if (function.isAddressTaken && function.device && function.symbol == symbol)
      return llvm::xxh3_64bits(symbol.unit + " " + symbol.name);
  for (const HostVtable &vtable : host.vtables) {
    if (vtable.symbol != symbol || !host.mayBeReadOnDevice(vtable))
      continue;
    std::string words;
    for (const HostVtable::Word &word :
         llvm::concat<const HostVtable::Word>(vtable.words, vtable.deviceWords)) {
      const HostFunction *function = word.function ? &host.functions[*word.function] : nullptr;
      words += function ? function->symbol.unit + function->symbol.name + " "
                        : std::to_string(word.number) + " ";
    }
    return llvm::xxh3_64bits(words);
  }
  return 0;
}

uint64_t HostProgram::placeholderFor(const HostValue &value) {
  // A hash occurs nowhere else in the code. With these top bits it is positive and has 19 digits,
  // so the text of any value fits in its place.
  std::string text = (Twine(int(value.kind)) + " " + Twine(value.number) + " " + value.symbol.unit +
                      " " + value.symbol.name)
                         .str();
  if (value.symbol.file)
    text += " " + std::to_string(value.symbol.file);
  uint64_t placeholder = llvm::xxh3_64bits(text) >> 2 | uint64_t(1) << 62;
  auto [entry, isNew] = placeholders_.emplace(placeholder, value);
  if (isNew && isLinked && value.kind == HostValue::Kind::Address)
    entry->second.target = targetAt(*this, value.symbol);
  return placeholder;
}

std::vector<const HostFunction *> HostProgram::requestedFunctions() const {
  std::set<size_t> inSlots;
  for (const HostVtable &vtable : llvm::concat<const HostVtable>(vtables, deviceVtables))
    for (const HostVtable::Word &word : vtable.words)
      if (word.function)
        inSlots.insert(*word.function);
  std::vector<const HostFunction *> requested;
  for (auto [index, function] : llvm::enumerate(functions))
    if (!function.isAddressTaken && !inSlots.contains(index))
      requested.push_back(&function);
  return requested;
}

} // namespace ptxopt
