#include "ptxopt/Program/Join/ObjectLayout.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt {

std::optional<ObjectLayout> ObjectLayout::of(const HostSymbol &type, Describe describe,
                                             ArrayRef<int64_t> numbers,
                                             const std::map<int64_t, size_t> &points) {
  // Damaged information could go on without end.
  constexpr size_t mostParts = 1 << 14;
  ObjectLayout layout;
  layout.whole_ = {type, 0};
  std::map<HostSymbol, int64_t> virtualBases;
  for (std::vector<Part> pending = {layout.whole_}; !pending.empty();) {
    Part part = std::move(pending.back());
    pending.pop_back();
    auto [entry, isNew] = layout.bases_.try_emplace(part);
    const HostTypes::Type *description = describe(part.type);
    if (!description || layout.bases_.size() > mostParts)
      return std::nullopt;
    if (!isNew)
      continue;
    for (const HostTypes::Base &base : description->bases) {
      int64_t distance = base.offset;
      if (base.isVirtual) {
        auto point = points.find(part.offset);
        if (point == points.end() || point->second + base.offset / 8 >= numbers.size())
          return std::nullopt;
        distance = numbers[point->second + base.offset / 8];
        if (virtualBases.try_emplace(base.type, part.offset + distance).first->second !=
            part.offset + distance)
          return std::nullopt;
      }
      pending.push_back({base.type, part.offset + distance});
      entry->second[pending.back()] = base.isPublic;
    }
  }
  return layout;
}

bool ObjectLayout::hasPartAt(int64_t offset) const {
  return llvm::any_of(bases_, [&](const auto &entry) { return entry.first.offset == offset; });
}

bool ObjectLayout::derives(const Part &derived, const Part &base, bool publicly) const {
  std::set<Part> seen = {derived};
  for (std::vector<const Part *> pending = {&derived}; !pending.empty();) {
    const Part &part = *pending.back();
    pending.pop_back();
    for (const auto &[each, isPublic] : bases_.at(part))
      if ((isPublic || !publicly) && seen.insert(each).second)
        pending.push_back(&each);
  }
  return seen.contains(base);
}

/// As [expr.dynamic.cast] has it: first down, and then across.
std::optional<int64_t> ObjectLayout::cast(const Part &from, const HostSymbol &to) const {
  std::vector<Part> all, around;
  for (const Part &part : llvm::make_first_range(bases_))
    if (part.type == to) {
      all.push_back(part);
      if (derives(part, from, /*publicly=*/false))
        around.push_back(part);
    }
  if (around.size() == 1 && derives(around.front(), from, /*publicly=*/true))
    return around.front().offset;
  if (all.size() == 1 && derives(whole_, from, /*publicly=*/true) &&
      derives(whole_, all.front(), /*publicly=*/true))
    return all.front().offset;
  return std::nullopt;
}

} // namespace ptxopt
