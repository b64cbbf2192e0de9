#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/ADT/simple_ilist.h"

#include <atomic>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <mutex>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ptxopt {

static constexpr int interruptSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ};

static struct sigaction outerActions[NSIG];
static std::once_flag handlersDecided;
static std::atomic_flag locked;
static llvm::simple_ilist<Cleanup> cleanups;

static void sleepOneMillisecond() { poll(nullptr, 0, 1); }

static void lock() {
  while (locked.test_and_set(std::memory_order_acquire))
    sleepOneMillisecond();
}

static sigset_t interruptSet() {
  sigset_t set;
  sigemptyset(&set);
  for (int signal : interruptSignals)
    sigaddset(&set, signal);
  return set;
}

static void removeEntry(int parent, const char *name) {
  // Another thread or a dying process may still be adding files.
  constexpr int attempts = 4;
  if (unlinkat(parent, name, 0) == 0)
    return;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
      return;
    // opendir allocates memory.
    alignas(dirent64) char buffer[2048];
    for (long size; (size = syscall(SYS_getdents64, directory, buffer, sizeof buffer)) > 0;) {
      for (long offset = 0; offset < size;) {
        const auto *entry = reinterpret_cast<const dirent64 *>(buffer + offset);
        if (std::strcmp(entry->d_name, ".") != 0 && std::strcmp(entry->d_name, "..") != 0)
          removeEntry(directory, entry->d_name);
        offset += entry->d_reclen;
      }
    }
    close(directory);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
      return;
  }
}

void removeTree(const char *path) { removeEntry(AT_FDCWD, path); }

static void stopChildren() {
  for (const Cleanup &cleanup : cleanups)
    if (cleanup.child)
      kill(cleanup.child, SIGTERM);
  // Gives nvcc time to remove its own files.
  int graceMilliseconds = 2000;
  for (const Cleanup &cleanup : cleanups) {
    while (cleanup.child && waitpid(cleanup.child, nullptr, WNOHANG) == 0) {
      if (--graceMilliseconds <= 0)
        kill(cleanup.child, SIGKILL);
      sleepOneMillisecond();
    }
  }
}

void cleanUpForGood() {
  sigset_t set = interruptSet();
  pthread_sigmask(SIG_BLOCK, &set, nullptr);

  // Never released, so that other threads neither start work nor report the children's deaths.
  lock();
  stopChildren();
  for (const Cleanup &cleanup : cleanups)
    if (cleanup.directory)
      removeTree(cleanup.directory);
}

static void handleInterrupt(int signal) {
  cleanUpForGood();
  for (int other : interruptSignals)
    sigaction(other, &outerActions[other], nullptr);
  sigset_t set = interruptSet();
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  raise(signal);
  _exit(128 + signal);
}

static void installHandlers() {
  struct sigaction action = {};
  action.sa_handler = handleInterrupt;
  action.sa_mask = interruptSet();
  for (int signal : interruptSignals) {
    sigaction(signal, nullptr, &outerActions[signal]);
    if (outerActions[signal].sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
  }
}

void leaveSignalsToHost() {
  std::call_once(handlersDecided, [] {});
}

InterruptLock::InterruptLock() {
  std::call_once(handlersDecided, installHandlers);
  sigset_t set = interruptSet();
  pthread_sigmask(SIG_BLOCK, &set, &outerMask_);
  lock();
}

InterruptLock::~InterruptLock() {
  locked.clear(std::memory_order_release);
  pthread_sigmask(SIG_SETMASK, &outerMask_, nullptr);
}

void InterruptLock::add(Cleanup &cleanup) { cleanups.push_back(cleanup); }

void InterruptLock::remove(Cleanup &cleanup) { cleanups.remove(cleanup); }

} // namespace ptxopt
