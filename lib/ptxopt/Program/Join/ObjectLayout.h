// Where the bases of a complete object lie, and so what a `dynamic_cast` on it gives.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace ptxopt {

class ObjectLayout {
public:
  /// The object, or one of its bases.
  struct Part {
    HostSymbol type;
    int64_t offset;

    auto operator<=>(const Part &) const = default;
  };

  using Describe = function_ref<const HostTypes::Type *(const HostSymbol &)>;
  /// `numbers` are the words of the object's vtable, and `points` has the index at which the part
  /// at each offset points into them. Nothing if a class or a virtual base's offset is not known.
  static std::optional<ObjectLayout> of(const HostSymbol &type, Describe describe,
                                        ArrayRef<int64_t> numbers,
                                        const std::map<int64_t, size_t> &points);

  bool has(const Part &part) const { return bases_.contains(part); }
  bool hasPartAt(int64_t offset) const;
  bool operator==(const ObjectLayout &) const = default;

  /// The offset of the result, or nothing if the cast fails.
  std::optional<int64_t> cast(const Part &from, const HostSymbol &to) const;

private:
  /// Whether `base` is `derived` or one of its bases.
  bool derives(const Part &derived, const Part &base, bool publicly) const;

  Part whole_;
  /// For each part, its direct bases and whether each is public.
  std::map<Part, std::map<Part, bool>> bases_;
};

} // namespace ptxopt
