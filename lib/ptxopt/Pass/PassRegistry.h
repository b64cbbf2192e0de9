// The passes that a pipeline can name.

#pragma once

#include "ptxopt/Pass/Pass.h"

#include <map>

namespace ptxopt {

struct PassInfo {
  std::string name;
  std::string description;
  /// Takes the options that the pass knows, and does no other work.
  std::function<std::unique_ptr<Pass>(PassOptions &)> create;
  /// Whether the pass only reports, and never changes a module.
  bool isReport = false;
  PassNeeds needs = {};
  Stage stage = Stage::Transform;
};

class PassRegistry {
public:
  /// Returns false if the name is taken.
  bool add(const PassInfo &info);
  /// A UsageError, with a suggestion, if there is no such pass.
  Expected<const PassInfo &> find(StringRef name) const;
  /// The same check for the value of an option such as `--remarks`, in which "all" is a name too.
  Error checkSelection(ArrayRef<std::string> names) const;

  /// In alphabetical order.
  auto passes() const { return llvm::make_second_range(passes_); }
  /// Lists the names and descriptions in alphabetical order.
  void print(raw_ostream &os) const;

private:
  std::map<std::string, PassInfo, std::less<>> passes_;
};

} // namespace ptxopt
