#include "ptxopt/Toolchain/Process.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Interrupts.h"
#include "ptxopt/Toolchain/Trace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ptxopt {
namespace {

/// A file in memory that takes one of the child's streams. Unlike a pipe, it never fills up.
class Capture {
public:
  Capture() = default;
  Capture(const Capture &) = delete;
  Capture &operator=(const Capture &) = delete;
  ~Capture() {
    if (file_ >= 0)
      close(file_);
  }

  /// Returns an errno value.
  int attach(posix_spawn_file_actions_t &actions, int stream) {
    file_ = memfd_create("ptxopt-output", MFD_CLOEXEC);
    return file_ < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, file_, stream);
  }

  std::string text() const {
    std::string text;
    char buffer[4096];
    for (ssize_t size; (size = pread(file_, buffer, sizeof buffer, text.size())) > 0;)
      text.append(buffer, size);
    return text;
  }

private:
  int file_ = -1;
};

} // namespace

void Command::prependToPath(const char *variable, const Twine &directory) {
  StringRef others = std::getenv(variable);
  environment.emplace_back(variable, (directory + (others.empty() ? "" : ":") + others).str());
}

static std::vector<std::string> environmentOf(const Command &command) {
  std::vector<std::string> variables;
  for (char **variable = environ; *variable; ++variable)
    if (!llvm::is_contained(llvm::make_first_range(command.environment),
                            StringRef(*variable).split('=').first))
      variables.emplace_back(*variable);
  for (const auto &[name, value] : command.environment)
    variables.push_back((name + Twine('=') + value).str());
  return variables;
}

static std::vector<char *> nullTerminated(std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns an errno value.
static int spawn(const Command &command, const posix_spawn_file_actions_t &actions,
                 Cleanup &cleanup) {
  std::vector<std::string> words = {command.program};
  llvm::append_range(words, command.arguments);
  std::vector<std::string> variables = environmentOf(command);
  std::vector<char *> argv = nullTerminated(words);
  std::vector<char *> envp = nullTerminated(variables);

  InterruptLock lock;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &lock.outerMask());
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure =
      posix_spawn(&cleanup.child, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  if (!failure)
    lock.add(cleanup);
  return failure;
}

/// Returns an errno value.
static int await(Cleanup &cleanup, siginfo_t &ending) {
  // The child is reaped only once it is off the list, so that its id cannot be reused before.
  int result =
      llvm::sys::RetryAfterSignal(-1, waitid, P_PID, cleanup.child, &ending, WEXITED | WNOWAIT);
  int failure = result == 0 ? 0 : errno;
  InterruptLock().remove(cleanup);
  waitpid(cleanup.child, nullptr, 0);
  return failure;
}

Expected<ProcessResult> runProcess(const Command &command) {
  traceCommand(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  auto destroyActions = llvm::make_scope_exit([&] { posix_spawn_file_actions_destroy(&actions); });

  Capture out, err;
  Cleanup cleanup;
  siginfo_t ending = {};
  int failure = command.capture ? out.attach(actions, STDOUT_FILENO) : 0;
  if (!failure && command.capture)
    failure = err.attach(actions, STDERR_FILENO);
  if (!failure)
    failure = spawn(command, actions, cleanup);
  if (!failure)
    failure = await(cleanup, ending);
  if (failure)
    return makeError("cannot run '" + command.program + "': " + llvm::sys::StrError(failure));

  ProcessResult result;
  result.signal = ending.si_code == CLD_EXITED ? 0 : ending.si_status;
  result.status = result.signal ? 128 + result.signal : ending.si_status;
  if (command.capture) {
    result.out = out.text();
    result.err = err.text();
  }
  return result;
}

} // namespace ptxopt
