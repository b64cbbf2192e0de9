#include "ptxopt/Analysis/ClassLayouts.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/DataList.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

static constexpr int64_t wordSize = 8;

SymbolicValue Subobject::vtablePointer() const {
  return {layout->vtable, layout->addressPoints.at(place), SymbolicValue::Conversion::ToGeneric,
          layout->vtable->space};
}

std::optional<Subobject> Subobject::at(int64_t distance) const {
  return layout->addressPoints.contains(place + distance)
             ? std::optional(Subobject{layout, place + distance})
             : std::nullopt;
}

bool Subobject::overlapsVtablePointer(int64_t distance, unsigned size) const {
  auto next = layout->addressPoints.upper_bound(place + distance - wordSize);
  return next != layout->addressPoints.end() && next->first < place + distance + size;
}

/// The index past the slots that begin at `point`. Those of the next base follow an offset.
static size_t endOfSlots(ArrayRef<Operand> words, int64_t point) {
  auto isOffset = [](const Operand &word) { return word.isLiteral() && word.bits(); };
  return std::find_if(words.begin() + point / wordSize, words.end(), isOffset) - words.begin();
}

void ClassLayout::forEachSlot(function_ref<void(const Subobject &, Operand &)> visit) {
  std::vector<Operand> words = vtableWords(*vtable);
  std::vector<Operand *> stored(words.size());
  Operand *next = vtable->initializer->symbolicValues().begin();
  for (auto [word, operand] : llvm::zip(words, stored))
    operand = word.isLiteral() ? nullptr : next++;

  for (auto [place, point] : addressPoints)
    if (showsVirtualBases(words, point))
      for (size_t index = point / wordSize, end = endOfSlots(words, point); index != end; ++index)
        if (words[index].plain<Function>())
          visit({this, place}, *stored[index]);
}

static std::optional<ClassLayout> layoutOf(Variable &vtable, const NamedPlaces &named) {
  ClassLayout layout{&vtable, {}};
  std::vector<Operand> words = vtableWords(vtable);
  size_t earlierEnd = 0;
  for (int64_t point : possibleAddressPoints(vtable)) {
    if (!named.contains({&vtable, point}))
      continue;
    size_t toTop = point / wordSize - 2;
    auto place = static_cast<int64_t>(-words[toTop].bits());
    if (toTop < earlierEnd || place < 0 || !layout.addressPoints.emplace(place, point).second)
      return std::nullopt;
    earlierEnd = endOfSlots(words, point);
  }
  return layout;
}

std::vector<ClassLayout> findLayoutsWithVirtualBases(Module &module, AnalysisManager &analyses) {
  std::vector<Variable *> vtables = module.variables();
  llvm::erase_if(vtables, [](const Variable *each) {
    if (!isObjectVtable(*each) || !isVtable(*each) || each->elementSize() != wordSize)
      return true;
    // Without virtual bases the first slot is here, and may be null.
    std::optional<Operand> third = loadFromVtable(*each, 2 * wordSize, wordSize);
    return !third || third->plain<Function>() || each->name().starts_with(vtablePoolPrefix);
  });
  std::vector<ClassLayout> layouts;
  if (vtables.empty())
    return layouts;
  NamedPlaces named = findNamedPlaces(module, analyses);
  for (Variable *vtable : vtables)
    if (std::optional<ClassLayout> layout = layoutOf(*vtable, named);
        layout && !named.contains({vtable, 2 * wordSize}))
      layouts.push_back(std::move(*layout));
  return layouts;
}

} // namespace ptxopt
