// ptxopt's own options, where they stand among those of ptxas.

#pragma once

#include "ptxopt/Driver/Rewrite.h"

namespace ptxopt {

/// Collects `-pass=`, `-remarks`, `-print-after=`, `-verify-each`, `-time-passes`,
/// `-opt-bisect-limit=`, `-closed-world`, `-max-block-size=`, `-ignore-limits` and
/// `-load-pass-plugin=`, each with one dash or two.
class PassFlags {
public:
  PassFlags() = default;
  explicit PassFlags(std::vector<std::string> words) : words_(std::move(words)) {}

  /// Takes `word` if it is one of the flags.
  bool take(StringRef word);
  /// Adds the passes of $PTXOPT_PASSES.
  void addFromEnvironment();
  /// Whether the last word offered was a flag that takes a list. nvcc splits lists at their commas.
  bool isInList() const { return isInList_; }
  void continueList(StringRef element);

  ArrayRef<std::string> words() const { return words_; }
  bool empty() const { return words_.empty(); }

  /// The passes that the flags can name.
  Expected<const PassRegistry &> registry() const;
  /// Checks the flags. Reports and logs go to the standard streams.
  Expected<RewriteOptions> read() const;

private:
  friend void describeFields(PassFlags &flags, auto &&field) { field("words", flags.words_); }

  std::vector<std::string> words_;
  bool isInList_ = false;
};

} // namespace ptxopt
