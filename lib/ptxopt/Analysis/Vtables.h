// What the layout of a C++ vtable says.
//
// The host can write any `.global` or `.const` variable, so an initializer proves
// nothing about a load. A vtable is the exception: no program can name it.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

/// How the name of portable-calls' copy of a host vtable begins.
inline constexpr llvm::StringLiteral twinVtablePrefix = "__ptxopt_vtable_";

/// How the name of a variable begins that holds several vtables.
inline constexpr llvm::StringLiteral vtablePoolPrefix = "__ptxopt_classes";

/// Whether an object's vtable pointer may point into it. nvcc gives one with no slot as bytes.
bool isObjectVtable(const Variable &variable);

/// Whether this is a vtable, a construction vtable or a table of vtable pointers
/// (VTT), whose content is known.
bool isVtable(const Variable &variable);

/// The words of a vtable, with the zeros that its initializer leaves out.
std::vector<Operand> vtableWords(const Variable &vtable);

/// The word `offset` bytes into a vtable, if there is one of that size.
std::optional<Operand> loadFromVtable(const Variable &vtable, int64_t offset, unsigned size);

/// Every offset to which an object's vtable pointer could point. Null slots look
/// like the words before an address point, so some of these may never be used.
SmallVector<int64_t> possibleAddressPoints(const Variable &vtable);

/// Whether the class of one that objects point into may have any.
bool hasVirtualBases(const Variable &vtable);

/// For a class with virtual bases: whether a pointer to `point` shows where those lie. A base that
/// has none and is not virtual itself has the same pointer while the class is constructed or
/// destroyed as a part of another.
bool showsVirtualBases(ArrayRef<Operand> words, int64_t point);

/// An object with several bases has several vtable pointers. Given the offset that a loaded one
/// points to, these are the others that are certain: how far on each lies from the place of that
/// load, and where it points.
SmallVector<std::pair<int64_t, int64_t>> siblingAddressPoints(const Variable &vtable, int64_t point,
                                                              const Module &module,
                                                              bool isClosedWorld);

} // namespace ptxopt
