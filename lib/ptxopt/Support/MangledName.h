// A mangled name as a tree, in which the compilers' differences of spelling no longer show.
//
// The tree has no result types, constraints or ABI tags, and none of the scopes and prefixes with
// which nvcc marks what is local to a unit.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <memory>
#include <optional>
#include <string>

namespace ptxopt {

/// A part that the name repeats is one node.
struct NamePart {
  enum Kind : uint8_t {
    /// An identifier, an operator or a built-in type.
    Word,
    /// The parts are a scope and a name in it.
    Member,
    /// The same where the scope is a function. `text` numbers those of one name, after the first.
    Local,
    /// A template, and then its arguments.
    Instance,
    /// A name, and then the types of the parameters. `text` stands for the qualifiers.
    Function,
    /// The type of a lambda, and any other type with no name. `text` holds the compiler's number.
    Closure,
    Unnamed,
    /// `text` is the variant: "0" if it also frees the object, "1" for a complete object.
    Destructor,
    /// The class. A construction vtable has the base and then the class.
    Vtable,
    /// The function that it calls.
    Thunk,
    /// Equal to another if the texts and the parts are.
    Other,
  };

  Kind kind;
  std::string text = {};
  SmallVector<const NamePart *, 2> parts = {};

  bool isScoped() const { return kind == Member || kind == Local; }
  /// Of a name or a function: what it lies in, or null.
  const NamePart *scope() const;
  /// And its last word, without template arguments.
  const NamePart &baseName() const;
  /// The words of the name and its scopes, as in "mesh::Cell". An unnamed namespace has none.
  std::string path() const;
  bool isNamed(StringRef word) const { return baseName().kind == Word && baseName().text == word; }
};

/// How a thunk moves a pointer.
struct ThunkAdjustment {
  int64_t bytes = 0;
  /// Of a virtual one: where in the object's vtable a further offset is.
  std::optional<int64_t> vtableOffset;
};

class MangledName {
public:
  /// `name` must outlive this.
  explicit MangledName(StringRef name);
  ~MangledName();

  /// Null if the name is not mangled, or cannot be read.
  const NamePart *root() const;
  /// As C++. `root()` is spelt with its result type.
  std::string spell(const NamePart &part) const;

  /// Of a function, with its packs expanded.
  size_t parameterCount(const NamePart &function) const;

  /// See ptxopt::isLocalToUnit.
  bool isLocalToUnit() const;
  /// Of a thunk: that of `this`, and then that of a covariant result.
  ArrayRef<ThunkAdjustment> adjustments() const;
  /// Of a thunk: the mangled name of the function that it calls.
  std::string thunkTarget() const;

private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

/// The last word of a symbol's name.
std::string plainName(StringRef symbol);

} // namespace ptxopt
