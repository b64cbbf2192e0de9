// Where the objects of a class with virtual bases have their vtable pointers, and what those hold.

#pragma once

#include "ptxopt/Analysis/Values.h"

#include <map>

namespace ptxopt {

struct ClassLayout;

/// A part of a complete object that begins with a vtable pointer.
struct Subobject {
  const ClassLayout *layout;
  /// From the top of the object.
  int64_t place;

  auto operator<=>(const Subobject &) const = default;

  SymbolicValue vtablePointer() const;
  /// The one that lies `distance` bytes on, if one is known to.
  std::optional<Subobject> at(int64_t distance) const;
  bool overlapsVtablePointer(int64_t distance, unsigned size) const;
};

struct ClassLayout {
  Variable *vtable;
  /// For the place of each vtable pointer, the offset in the vtable that it points to.
  std::map<int64_t, int64_t> addressPoints;

  /// Visits the slots through which only an object with this layout is called, each with what the
  /// call passes for `this`.
  void forEachSlot(function_ref<void(const Subobject &, Operand &)> visit);
};

/// While a class is constructed as a base, nvcc gives each of its vtable pointers a table of its
/// own. Such a table has a layout of just that one.
///
/// Null slots look like the words before an address point. So a layout has only the address points
/// that code or data names, and a class is left out if those contradict one another.
std::vector<ClassLayout> findLayoutsWithVirtualBases(Module &module, AnalysisManager &analyses);

} // namespace ptxopt
