#include "ptxopt/Toolchain/TemporaryDirectory.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Interrupts.h"
#include "ptxopt/Toolchain/Trace.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>

namespace ptxopt {

struct TemporaryDirectory::State {
  std::string path;
  Cleanup cleanup;
};

Expected<TemporaryDirectory> TemporaryDirectory::create() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  if (parent.empty())
    parent = "/tmp";
  if (std::error_code failure = llvm::sys::fs::make_absolute(parent))
    return llvm::createFileError(parent, failure);
  // Such a directory could not go on PATH.
  if (parent.str().contains(':'))
    parent = "/tmp";

  auto state = std::make_unique<State>();
  state->path = (parent + "/ptxopt-XXXXXX").str();
  int failure = 0;
  {
    InterruptLock lock;
    state->cleanup.directory = mkdtemp(state->path.data());
    if (state->cleanup.directory)
      lock.add(state->cleanup);
    else
      failure = errno;
  }
  if (failure)
    return makeError("cannot make a temporary directory in '" + parent +
                     "': " + llvm::sys::StrError(failure));
  return TemporaryDirectory(state.release());
}

Expected<TemporaryDirectory> TemporaryDirectory::createKeepable(StringRef purpose) {
  if (tracing().keepDirectory.empty())
    return create();
  for (unsigned number = 1;; ++number) {
    std::string path = (tracing().keepDirectory + "/" + purpose + "-" + Twine(number)).str();
    std::error_code failure = llvm::sys::fs::create_directory(path, /*IgnoreExisting=*/false);
    if (!failure)
      return TemporaryDirectory(new State{std::move(path), Cleanup()});
    if (failure != std::errc::file_exists)
      return makeError("cannot create '" + path + "': " + failure.message());
  }
}

void TemporaryDirectory::Remover::operator()(State *state) const {
  if (state->cleanup.directory) {
    removeTree(state->path.c_str());
    InterruptLock().remove(state->cleanup);
  }
  delete state;
}

StringRef TemporaryDirectory::path() const { return state_->path; }

std::string TemporaryDirectory::pathOf(const Twine &name) const {
  return (path() + "/" + name).str();
}

Expected<std::string> TemporaryDirectory::write(const Twine &name, StringRef content) const {
  std::string file = pathOf(name);
  std::error_code failure;
  llvm::raw_fd_ostream os(file, failure);
  if (!failure) {
    os << content;
    os.close();
    failure = os.error();
    os.clear_error();
  }
  if (failure)
    return makeError("cannot write '" + file + "': " + failure.message());
  return file;
}

} // namespace ptxopt
