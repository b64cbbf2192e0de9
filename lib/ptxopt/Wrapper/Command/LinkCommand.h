// A command that may be a link: of a compiler driver such as g++, or of the linker itself.

#pragma once

#include "ptxopt/Toolchain/Process.h"

#include <map>

namespace ptxopt {

class TemporaryDirectory;

class LinkCommand {
public:
  enum class Of : uint8_t { Driver, Linker };

  explicit LinkCommand(Command command, Of kind = Of::Driver);

  const Command &asGiven() const { return given_; }
  /// The files that it reads. None if the command does not make a program or a shared library.
  std::vector<std::string> inputs() const;
  /// Whether one of those is given by its path, and not found through `-l`.
  bool namesByPath(StringRef input) const;
  std::string output() const;
  /// For the trial link and the real one. It must hold no comma.
  void addLinkerOption(StringRef option);
  /// The link with each key of `copies`, which is a file that it reads, replaced by its value.
  LinkCommand withCopies(const std::map<std::string, std::string> &copies) const;
  /// The link that drops what neither the program nor the roots reach. None if that might be too
  /// much.
  std::optional<LinkCommand> withoutUnreached(ArrayRef<std::string> roots) const;
  bool makesSharedLibrary() const;
  /// The file in which the linker lists its inputs for a build system. Empty if there is none.
  StringRef dependencyFile() const;

  /// A command that compiles C++ for the same target, with no file named yet.
  Expected<Command> compiler() const;
  /// The link with one more object, and with no folding of identical code.
  Command with(StringRef object, ArrayRef<std::string> linkerOptions) const;
  /// The same to another output, which keeps its symbols.
  Command onTrial(StringRef object, StringRef output, bool emitsRelocations) const;
  /// The files that such a link printed that it read. They include those that a script names.
  static std::vector<std::string> tracedInputs(StringRef output);

private:
  std::string forLinker(StringRef option) const;
  void addObject(std::vector<std::string> &arguments, StringRef object) const;

  Command given_;
  Of kind_;
  /// With response files expanded.
  std::vector<std::string> arguments_;
  /// The same, with what `-Wl,` and `-Xlinker` pass on as words of their own.
  std::vector<std::string> flattened_;
  std::vector<bool> isPassedOn_;
  bool isLink_ = true;
};

/// The same command with a response file in `directory`, since it may be too long without.
Expected<Command> withArgumentsInFile(Command command, const TemporaryDirectory &directory);

/// Set for the linker's stand-in, once a command has been dealt with.
inline constexpr const char *linkIsHandledVariable = "PTXOPT_LINK_IS_HANDLED";

} // namespace ptxopt
