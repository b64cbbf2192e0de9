// Gives the host's and the device's version of a function one key.
//
// Most have one mangled name on both sides. Those of `static` functions and of unnamed namespaces
// differ, but read the same. Those of lambdas may be equal for different lambdas, so only the
// labels of SourceEdits count for them.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <string>
#include <vector>

namespace ptxopt {

std::string qualifiedName(StringRef name);
std::string instanceWithoutResult(StringRef name);
std::string withoutInternalScopes(std::string name);

class FunctionKeys {
public:
  /// `names` are all those of one side, among which are the labels.
  /// `hostSource` is what cudafe++ made of the unit, if these are the host's names.
  explicit FunctionKeys(ArrayRef<StringRef> names, StringRef hostSource = {});

  /// See HostFunction::key.
  std::string of(StringRef name) const;

private:
  std::string withoutWrapperTypes(std::string name) const;
  /// The key of the function to which a generic lambda converts. Empty for any other.
  std::string ofGenericLambda(StringRef name) const;

  /// What replaces the name of each closure type. The longest names come first.
  std::vector<std::pair<std::string, std::string>> closures_;
  /// The label of each extended lambda, by the plain name of the function that holds it and its
  /// number there. Empty where overloads make that ambiguous.
  std::map<std::pair<std::string, std::string>, std::string> extended_;
};

} // namespace ptxopt
