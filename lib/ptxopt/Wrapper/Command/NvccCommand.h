// nvcc's command line, with its options files and the flags in its environment.
//
// The wrapper reads little of it and changes less: whatever it does not know stays as it was typed.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Toolchain/Process.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

namespace ptxopt {

class NvccCommand {
public:
  /// What nvcc would reject is left for nvcc to report.
  explicit NvccCommand(ArrayRef<std::string> arguments);

  /// What was taken out of -Xptxas, a bare `-pass=`, and $PTXOPT_PASSES.
  const PassFlags &passFlags() const { return passFlags_; }
  /// What was left there.
  ArrayRef<std::string> ptxasOptions() const { return ptxasOptions_; }
  /// The same, with those that nvcc adds, so that a cubin which was made to measure can be kept.
  std::vector<std::string> ptxasOptionsForCode() const;
  /// Each real architecture that is named beside a virtual one, as in "sm_75=sm_90".
  std::vector<std::string> architecturePairs() const;

  /// Whether an option is given under either name.
  bool has(StringRef shortName, StringRef longName) const;
  /// The values of an option, split at commas.
  std::vector<std::string> values(StringRef shortName, StringRef longName) const;
  std::vector<std::string> inputs() const;
  /// What a compilation to objects or a link makes.
  std::vector<std::string> outputs() const;
  bool isDryRun() const { return has("-dryrun", "--dryrun"); }

  /// Those of its arguments that reach the host link, as the host compiler would take them.
  std::vector<std::string> hostLinkArguments() const;

  /// Whether some input is CUDA source or PTX.
  bool hasDeviceSource() const;
  /// Whether it compiles device code at all, as `-E` and `-M` do not.
  bool compilesDeviceCode() const;
  /// Whether the device code goes into a host object, as that of `-ptx` and `-cubin` does not.
  bool compilesHostCode() const;
  /// Whether it ends in a device link or a host link.
  bool links() const;
  bool isRelocatable() const;
  bool isExtensible() const { return has("-ewp", "--extensible-whole-program"); }
  /// Whether no other device code will be linked with a unit.
  bool isWholeProgram() const;
  /// The option that keeps device code from becoming PTX, such as `--optix-ir`. Empty if there is
  /// none.
  std::string optionThatSkipsPtx() const;

  /// Gives each use of an option another value.
  void setValue(StringRef shortName, StringRef longName, StringRef value);
  void replaceInput(StringRef input, StringRef replacement);

  /// The arguments and the environment, without ptxopt's options. Copies of options files go
  /// into `directory`.
  Expected<Command> render(const TemporaryDirectory &directory) const;

private:
  enum class Origin { Arguments, Variable, File };

  struct Word {
    /// As written, with any quotes.
    std::string raw;
    /// The sources that this word names, if it is the value of `--options-file`.
    std::vector<size_t> files = {};
    bool isRemoved = false;
  };
  struct Source {
    Origin origin;
    std::string name;
    std::vector<Word> words = {};
    bool isEdited = false;
  };
  /// An option, or an input if it has no name. The value starts at `valueOffset` in its word.
  struct Option {
    std::string name;
    size_t source, word, valueWord, valueOffset;
  };

  size_t addSource(Origin origin, StringRef name, ArrayRef<std::string> words, unsigned depth);
  void readOptionsFiles(const Option &option, unsigned depth);
  void takePassFlags(const Option &option);
  void takeBarePassFlag(const Option &option);
  StringRef rawValue(const Option &option) const;
  std::string value(const Option &option) const;
  void setRawValue(const Option &option, StringRef raw);
  void setValue(const Option &option, StringRef value);
  bool isEdited(const Source &source) const;
  Expected<std::vector<std::string>> render(const Source &source,
                                            const TemporaryDirectory &directory) const;

  std::vector<Source> sources_;
  std::vector<Option> options_;
  PassFlags passFlags_;
  std::vector<std::string> ptxasOptions_;
};

} // namespace ptxopt
