#include "ptxopt/Analysis/Vtables.h"

#include "ptxopt/IR/DataList.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

bool isObjectVtable(const Variable &variable) {
  StringRef name = withoutStaticPrefix(variable.name());
  return name.starts_with("_ZTV") || name.starts_with("_ZTC") ||
         name.starts_with(twinVtablePrefix) || name.starts_with(vtablePoolPrefix);
}

static bool isVtt(const Variable *variable) {
  return withoutStaticPrefix(variable->name()).starts_with("_ZTT");
}

bool isVtable(const Variable &variable) {
  constexpr uint64_t largest = 1 << 20;
  if (!variable.initializer || variable.elementSize() < 4 || variable.vectorWidth != 1 ||
      variable.size().value_or(largest) >= largest)
    return false;
  return isObjectVtable(variable) || isVtt(&variable);
}

std::vector<Operand> vtableWords(const Variable &vtable) {
  std::vector<Operand> words(*vtable.size() / vtable.elementSize(), Operand::integer(0));
  forEachInitialValue(vtable, [&](uint64_t offset, const Operand &value) {
    if (offset < *vtable.size())
      words[offset / vtable.elementSize()] = value;
  });
  return words;
}

std::optional<Operand> loadFromVtable(const Variable &vtable, int64_t offset, unsigned size) {
  if (size != vtable.elementSize() || offset % size || uint64_t(offset) >= *vtable.size())
    return std::nullopt;
  return vtableWords(vtable)[offset / size];
}

SmallVector<int64_t> possibleAddressPoints(const Variable &vtable) {
  // An address point follows the offset to the top of the object and the type information.
  std::vector<Operand> words = vtableWords(vtable);
  SmallVector<int64_t> points;
  for (size_t index = 2; index < words.size(); ++index)
    if (words[index - 2].isLiteral() && !words[index - 1].plain<Function>())
      points.push_back(static_cast<int64_t>(index * vtable.elementSize()));
  return points;
}

bool hasVirtualBases(const Variable &vtable) {
  return !isVtable(vtable) || vtableWords(vtable)[0] != Operand::integer(0) ||
         !llvm::is_contained(possibleAddressPoints(vtable), 16);
}

static bool areZero(Operand a, Operand b) { return a == b && a == Operand::integer(0); }

bool showsVirtualBases(ArrayRef<Operand> words, int64_t point) {
  size_t toTop = point / 8 - 2;
  auto place = static_cast<int64_t>(-words[toTop].bits());
  auto isOffset = [](const Operand &word) {
    return word.isLiteral() && word.bits() && llvm::isInt<32>(static_cast<int64_t>(word.bits()));
  };
  // The primary table begins with the places of the virtual bases.
  return !place || (toTop && isOffset(words[toTop - 1])) ||
         std::any_of(
             words.begin(), std::ranges::adjacent_find(words, areZero),
             [&](const Operand &word) { return isOffset(word) && word.bits() == uint64_t(place); });
}

SmallVector<std::pair<int64_t, int64_t>> siblingAddressPoints(const Variable &vtable, int64_t point,
                                                              const Module &module,
                                                              bool isClosedWorld) {
  int64_t size = vtable.elementSize();
  std::optional<Operand> toTop = loadFromVtable(vtable, point - 2 * size, size);
  if (!toTop || !toTop->isLiteral() || size != 8 || vtable.name().starts_with(vtablePoolPrefix))
    return {};
  std::vector<Operand> words = vtableWords(vtable);
  auto isOffset = [&](size_t index) { return words[index].isLiteral() && words[index].bits(); };
  // With virtual bases, the primary table begins with their offsets. It comes before the others,
  // and has the first two zeros in a row. In a construction vtable, a null slot can look the same.
  auto isPrimary = [&](size_t index) {
    return int64_t(index) * size < point &&
           std::ranges::adjacent_find(words, areZero) == words.begin() + (index - 2);
  };
  SmallVector<std::pair<int64_t, int64_t>> siblings;
  for (size_t index = 2; index < words.size(); ++index) {
    // The type information is null on the device. So may slots be, but no slot is an offset.
    bool isCertain = words[index].plain<Function>() && words[index - 1] == Operand::integer(0) &&
                     words[index - 2].isLiteral() &&
                     (isOffset(index - 2) || index == 2 || isPrimary(index));
    if (int64_t distance = isCertain ? toTop->bits() - words[index - 2].bits() : 0)
      siblings.emplace_back(distance, index * size);
  }
  // The constructors of a class with virtual bases also load its vtable pointers from a table of
  // them (VTT), in which other pointers follow.
  if (!siblings.empty() && !words[2].plain<Function>() &&
      (!isClosedWorld || llvm::any_of(module.variables(), isVtt) ||
       !showsVirtualBases(words, point)))
    return {};
  return siblings;
}

} // namespace ptxopt
