#include "ptxopt/Support/OutputFile.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <climits>
#include <csignal>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ptxopt {
namespace {

namespace fs = llvm::sys::fs;
using Writer = function_ref<void(raw_ostream &)>;

constexpr unsigned maxLinkDepth = 40;
constexpr mode_t defaultMode = 0666;
constexpr const char *temporaryPattern = ".ptxopt-%%%%%%%%%%%%";

std::error_code lastError() { return llvm::errnoAsErrorCode(); }

std::optional<struct stat> statusOf(const std::string &path) {
  struct stat status;
  if (::stat(path.c_str(), &status) != 0)
    return std::nullopt;
  return status;
}

std::string directoryOf(StringRef path) {
  StringRef directory = llvm::sys::path::parent_path(path);
  return directory.empty() ? "." : directory.str();
}

/// The file that `path` leads to, which need not exist. There is none for a loop of links, or for
/// a link that stands for an open descriptor, as /dev/stdout does.
std::optional<std::string> followLinks(std::string path) {
  for (unsigned depth = 0; depth < maxLinkDepth; ++depth) {
    char buffer[PATH_MAX];
    ssize_t size = ::readlink(path.c_str(), buffer, sizeof buffer);
    if (size <= 0)
      return path;
    llvm::SmallString<128> directory;
    if (fs::real_path(directoryOf(path), directory) || directory.starts_with("/proc/"))
      return std::nullopt;
    StringRef target(buffer, size);
    path = target.starts_with("/") ? target.str() : (directory + "/" + target).str();
  }
  return std::nullopt;
}

std::error_code writeTo(int descriptor, Writer write) {
  // With this, a limit on file sizes is an error like a full disk, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  os.SetBufferSize(1 << 16);
  write(os);
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

std::error_code writeDirectly(const std::string &path, Writer write) {
  int descriptor = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0)
    return lastError();
  auto close = llvm::make_scope_exit([&] { ::close(descriptor); });
  return writeTo(descriptor, write);
}

/// Writes a new file and puts it in the place of a regular file.
class Replacement {
public:
  Replacement(std::string path, StringRef modeFrom)
      : path_(std::move(path)), old_(statusOf(path_)), model_(statusOf(modeFrom.str())) {
    if (!model_ || !S_ISREG(model_->st_mode))
      model_ = old_;
  }

  std::error_code run(Writer write) const {
    // A file with no name cannot be left behind, even by SIGKILL.
    int descriptor =
        ::open(directoryOf(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, defaultMode);
    if (descriptor < 0)
      return runThroughNamedFile(write);
    auto close = llvm::make_scope_exit([&] { ::close(descriptor); });
    std::string handle = "/proc/self/fd/" + std::to_string(descriptor);
    if (!fs::exists(handle))
      return runThroughNamedFile(write);
    if (std::error_code error = fill(descriptor, write))
      return error;
    return publish(handle);
  }

private:
  std::error_code fill(int descriptor, Writer write) const {
    if (std::error_code error = writeTo(descriptor, write))
      return error;
    if (!model_)
      return {};
    bool keptOwner = old_ && ::fchown(descriptor, old_->st_uid, old_->st_gid) == 0;
    uid_t user = keptOwner ? old_->st_uid : ::geteuid();
    gid_t group = keptOwner ? old_->st_gid : ::getegid();
    mode_t mode = model_->st_mode & ALLPERMS;
    if (user != model_->st_uid || group != model_->st_gid)
      mode &= ~(S_ISUID | S_ISGID);
    // File systems without mode bits refuse this.
    if (::fchmod(descriptor, mode) != 0 && errno != EPERM && errno != ENOTSUP)
      return lastError();
    return {};
  }

  std::error_code publish(const std::string &handle) const {
    auto linkAs = [&](const char *name) {
      return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (linkAs(path_.c_str()))
      return {};

    // Only a rename replaces a file, so the new one has another name for a moment.
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    auto unblock = llvm::make_scope_exit([&] { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    llvm::SmallString<128> unique;
    fs::createUniquePath(temporaryPattern, unique, /*MakeAbsolute=*/false);
    std::string temporary = (directoryOf(path_) + "/" + unique).str();
    if (!linkAs(temporary.c_str()))
      return lastError();
    std::error_code error = fs::rename(temporary, path_);
    if (error)
      ::unlink(temporary.c_str());
    return error;
  }

  /// For file systems without O_TMPFILE. LLVM removes the file when a signal arrives.
  std::error_code runThroughNamedFile(Writer write) const {
    Expected<fs::TempFile> file =
        fs::TempFile::create(directoryOf(path_) + "/" + temporaryPattern, defaultMode);
    if (!file)
      return llvm::errorToErrorCode(file.takeError());
    std::error_code error = fill(file->FD, write);
    // A network file system may report a full disk only now.
    if (!error && ::fsync(file->FD) != 0 && errno != EINVAL)
      error = lastError();
    if (!error)
      return llvm::errorToErrorCode(file->keep(path_));
    llvm::consumeError(file->discard());
    return error;
  }

  std::string path_;
  std::optional<struct stat> old_;
  std::optional<struct stat> model_;
};

std::error_code writeToPath(const std::string &path, Writer write, StringRef modeFrom) {
  if (path == "-") {
    llvm::outs().flush();
    return writeTo(STDOUT_FILENO, write);
  }
  std::optional<struct stat> status = statusOf(path);
  std::optional<std::string> target = followLinks(path);
  if (!target || (status && !S_ISREG(status->st_mode)))
    return writeDirectly(path, write);
  return Replacement(*target, modeFrom == "-" ? "" : modeFrom).run(write);
}

} // namespace

Error writeFile(StringRef path, Writer write, StringRef modeFrom) {
  std::error_code error = writeToPath(path.str(), write, modeFrom);
  if (!error)
    return Error::success();
  if (path == "-")
    return makeError("cannot write to standard output: " + error.message());
  return makeError("cannot write '" + path + "': " + error.message());
}

Error writeFile(StringRef path, StringRef contents, StringRef modeFrom) {
  return writeFile(path, [&](raw_ostream &os) { os << contents; }, modeFrom);
}

} // namespace ptxopt
