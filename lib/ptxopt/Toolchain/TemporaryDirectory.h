// A private directory for the files that are passed between tools.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace ptxopt {

/// Lies under $TMPDIR. It is removed with all that it holds by the destructor, or by an interrupt.
class TemporaryDirectory {
public:
  static Expected<TemporaryDirectory> create();
  /// If files are kept (see Trace.h), this one lies among them and stays. It is named after its
  /// `purpose`, with the first number that is free.
  static Expected<TemporaryDirectory> createKeepable(StringRef purpose);

  /// An absolute path.
  StringRef path() const;
  /// The path that a file of this name has in the directory.
  std::string pathOf(const Twine &name) const;
  /// Writes a file, and returns its path. Unlike writeFile, it changes no signal's action.
  Expected<std::string> write(const Twine &name, StringRef content) const;

private:
  struct State;
  struct Remover {
    void operator()(State *state) const;
  };

  explicit TemporaryDirectory(State *state) : state_(state) {}

  std::unique_ptr<State, Remover> state_;
};

} // namespace ptxopt
