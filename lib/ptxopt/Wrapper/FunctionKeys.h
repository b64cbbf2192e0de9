// Tells which device function is the twin of a host function.
//
// Most have one mangled name on both sides. Those of `static` functions and of unnamed namespaces
// differ, but read the same. Those of lambdas may be equal for different lambdas, so only the
// labels of SourceEdits count for them.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

class FunctionKeys {
public:
  /// `names` are all those of one side, among which are the labels.
  /// `hostSource` is what cudafe++ made of the unit, if these are the host's names.
  explicit FunctionKeys(ArrayRef<StringRef> names, StringRef hostSource = {});

  /// See HostFunction::key.
  std::string of(StringRef name) const;

private:
  std::string withoutWrapperTypes(std::string name) const;

  /// What replaces the name of each closure type. The longest names come first.
  std::vector<std::pair<std::string, std::string>> closures_;
  /// The label of each extended lambda, by the plain name of the function that holds it and its
  /// number there. Empty where overloads make that ambiguous.
  std::map<std::pair<std::string, std::string>, std::string> extended_;
};

class DeviceFunctions {
public:
  explicit DeviceFunctions(const Module &module);

  /// `isOwnUnit` says whether the module is of the unit in which `function` was seen.
  Function *find(const HostFunction &function, bool isOwnUnit) const;

private:
  const Module &module_;
  /// Null where several have the same key.
  llvm::StringMap<Function *> byKey_;
};

} // namespace ptxopt
