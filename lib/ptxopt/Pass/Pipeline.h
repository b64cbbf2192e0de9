// A list of passes with their options, as the user writes it.

#pragma once

#include "ptxopt/Pass/PassRegistry.h"

namespace ptxopt {

/// Immutable, so threads can share one.
class Pipeline {
public:
  struct Step {
    const PassInfo *info;
    std::vector<PassOptions::Option> options;

    Expected<std::unique_ptr<Pass>> create() const;
    /// Text that parses to this step.
    std::string text() const;
  };

  /// Reads `a,b<key=value;flag>,c`. Where a shell would take `<` and `;`, the same is
  /// written `b:key=value:flag`. Every name and option is checked: a fault is a UsageError.
  static Expected<Pipeline> parse(StringRef text, const PassRegistry &registry);

  ArrayRef<Step> steps() const { return steps_; }
  bool empty() const { return steps_.empty(); }
  bool contains(StringRef pass) const;
  /// Those of all its passes together.
  const PassNeeds &needs() const { return needs_; }
  /// False if every pass only reports.
  bool mayChangeModule() const;
  /// Text that parses to this pipeline.
  StringRef text() const { return text_; }
  /// Not for an empty pipeline.
  const PassRegistry &registry() const { return *registry_; }

private:
  std::vector<Step> steps_;
  PassNeeds needs_;
  std::string text_;
  const PassRegistry *registry_ = nullptr;
};

} // namespace ptxopt
