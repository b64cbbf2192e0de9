// Edits to the device's preprocessed source, with which cicc keeps what only host code names.
//
// They mark nothing in the toolkit's headers, and move nothing to another line.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"
#include "ptxopt/Host/Source/TypeOperators.h"

#include "llvm/ADT/StringSet.h"

#include <set>

namespace ptxopt {

struct SourceEdits {
  /// Marks each `__device__` function as used. The front end otherwise drops those that no kernel
  /// reaches, although host code may take their addresses.
  bool keepFunctions = false;
  /// The same for the functions to which extended `__host__ __device__` lambdas convert. This also
  /// adds the labels.
  bool keepLambdas = false;
  /// Adds stand-ins for the virtual destructor of each class with device members. The front end
  /// makes only some of its variants, or none, for a class that only the host builds.
  bool keepDestructors = false;
  /// Builds an object of each class that may have other slots on the host, for its vtable.
  bool keepVtables = false;
  /// Adds stand-ins for the destructor that frees the object, which a class with an odd
  /// `operator delete` forbids.
  bool keepDeleters = false;
  /// Keeps functions and destructors in system headers too, other than the toolkit's.
  bool inSystemHeaders = false;
};

/// The stand-ins: `__ptxopt_destroy<X>(X *)` for the destructor of a complete object, and
/// `X::__ptxopt_delete(X *)` for the one that also frees it.
inline constexpr llvm::StringLiteral destroyerName = "__ptxopt_destroy",
                                     deleterName = "__ptxopt_delete";

class SourceEditor {
public:
  explicit SourceEditor(const SourceTokens &tokens, Insertions labels = {},
                        std::set<std::string> classesThatDiffer = {})
      : tokens_(tokens), labels_(std::move(labels)),
        classesThatDiffer_(std::move(classesThatDiffer)), functions_(findDeviceFunctions(tokens)) {}

  /// Of the templates in system headers, marks only those with these names. A library has
  /// thousands.
  void markOnlySystemTemplates(llvm::StringSet<> names) { systemTemplates_ = std::move(names); }

  /// Leaves out the bodies of all kernels, the toolkit's too, which take most of cicc's time.
  void emptyKernels() { emptiesKernels_ = true; }

  /// Adds a stand-in for a function of the maths library, wherever functions are kept.
  void addMathFunction(StringRef symbol);
  /// And explicit instantiations.
  void addInstantiations(StringRef lines) { epilogue_.append("\n").append(lines); }

  /// Makes these additions whatever the edits are.
  void addAlways(Additions additions) { always_ = std::move(additions); }

  std::string edit(const SourceEdits &edits) const;

  /// Stops marking the functions that hold these files and lines. If none of them is marked, it
  /// stops marking those that may call them. Returns the names of the functions that this affects.
  std::vector<StringRef> giveUp(ArrayRef<std::pair<StringRef, unsigned>> places);

private:
  void editClasses(const SourceEdits &edits, Insertions &insertions) const;
  bool isGivenUp(size_t token) const;
  bool isMarked(const Definition &function, const SourceEdits &edits) const;

  const SourceTokens &tokens_;
  Insertions labels_;
  std::set<std::string> classesThatDiffer_;
  std::vector<Definition> functions_;
  std::set<const Definition *> givenUp_;
  std::optional<llvm::StringSet<>> systemTemplates_;
  Additions always_;
  std::string epilogue_;
  bool emptiesKernels_ = false;
};

} // namespace ptxopt
