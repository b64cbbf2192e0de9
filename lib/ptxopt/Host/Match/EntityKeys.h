// Gives the host's and the device's version of a function or a vtable one key.
//
// A key is a digest of the mangled name's tree, in which each lambda and class that the compiler
// only numbers is replaced by its label (see Labels.h). A name that holds one with no label has no
// key, since an equal number proves nothing.

#pragma once

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <map>
#include <set>

namespace ptxopt {

class EntityKeys {
public:
  /// `names` are all those of one side of a unit, among which are the labels. Units of the first
  /// release have none in classes, and so `trustsNumbers` of named ones.
  explicit EntityKeys(ArrayRef<StringRef> names, bool trustsNumbers = false);

  /// Empty if nothing could be proved the same.
  std::string of(StringRef name) const;
  std::string of(const NamePart &part) const;
  /// The same for a function that is known not to depend on its class's layout.
  std::string ofAnyLayout(StringRef name) const;

  /// The first release stored the demangled name with the labels in it.
  static bool isOfFirstRelease(StringRef key) { return !key.empty() && !key.starts_with("#"); }
  /// The keys for the host's `name`, whose key that release gave as `key`.
  static EntityKeys fromFirstRelease(StringRef name, StringRef key);

private:
  class Digester;

  /// The lambdas that a pack expansion makes of one definition.
  struct Family {
    /// The compiler's numbers for each, and its identity.
    std::set<std::pair<std::vector<uint64_t>, uint64_t>> lambdas;
    /// Whether those are known to follow the pack.
    bool areInOrder = false;
  };
  /// By definition and template arguments.
  using Siblings = std::map<uint64_t, Family>;

  void addLabel(const NamePart &function, Siblings &siblings);
  Family &addSibling(const NamePart &lambda, StringRef label, Siblings &siblings) const;

  /// By the digest of the name as this side spells it.
  llvm::DenseMap<uint64_t, std::string> labels_;
  /// The same: which of its siblings a lambda is, if it has any. Empty if that is not known.
  llvm::DenseMap<uint64_t, std::string> ranks_;
  /// The first of each several local classes of one name.
  llvm::DenseSet<uint64_t> repeated_;
  bool trustsNumbers_;
};

} // namespace ptxopt
