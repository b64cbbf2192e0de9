// The warnings of the lint pass: their names, which of them the user wants, and in what form.

#pragma once

#include "ptxopt/Pass/Pass.h"

#include <array>
#include <set>

namespace ptxopt::lint {

enum class Check : uint8_t {
  NoTarget,
  WrongSignature,
  HostAddress,
  HostObject,
  OtherUnit,
  KernelAddress,
  Recursion,
  Registers,
  HostCall,
  HostTarget,
  HostMemory,
  HostKernel,
  SlicedCopy,
  Layout,
  Count
};

class Findings {
public:
  /// How many functions a finding points to.
  static constexpr size_t mostNotes = 3;

  /// Takes `no=NAME`, `error=NAME` and `json`.
  explicit Findings(PassOptions &options);

  bool wants(Check check) const { return severities_[static_cast<size_t>(check)].has_value(); }
  /// Whether the user made the check an error.
  bool isError(Check check) const {
    return severities_[static_cast<size_t>(check)] == Severity::Error;
  }
  /// The remedy becomes the last note.
  void add(Check check, Location location, const Twine &message, const Twine &remedy,
           std::vector<Diagnostic> notes = {});

  /// Sends them on, as diagnostics or as one line of JSON. Fails if any is an error.
  Error report(StringRef subject, DiagnosticEngine &diagnostics, raw_ostream &output) const;

private:
  struct Finding {
    Diagnostic diagnostic;
    std::string remedy;
  };

  void writeJson(StringRef subject, raw_ostream &os) const;

  std::array<std::optional<Severity>, static_cast<size_t>(Check::Count)> severities_;
  bool asJson_;
  std::vector<Finding> findings_;
  std::set<std::tuple<std::string, unsigned, unsigned, std::string>> seen_;
};

inline Diagnostic note(Location location, const Twine &message) {
  return {Severity::Note, std::move(location), message.str()};
}

} // namespace ptxopt::lint
