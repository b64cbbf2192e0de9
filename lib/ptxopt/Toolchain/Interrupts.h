// Stops child processes and removes temporary directories when a signal ends the program.
//
// llvm::sys::RemoveFileOnSignal knows only single files, and a child that is still running would
// write them again. The two can be used together.

#pragma once

#include "llvm/ADT/ilist_node.h"

#include <csignal>
#include <sys/types.h>

namespace ptxopt {

/// A child process or a directory that must not outlive the program.
struct Cleanup : llvm::ilist_node<Cleanup> {
  pid_t child = 0;
  const char *directory = nullptr;
};

/// Holds interrupts back, so that making a thing and listing it are one step. Once an interrupt
/// is being handled, the constructor never returns. Do not allocate memory while holding one: the
/// interrupted thread may own the allocator's lock.
class InterruptLock {
public:
  InterruptLock();
  ~InterruptLock();
  InterruptLock(const InterruptLock &) = delete;
  InterruptLock &operator=(const InterruptLock &) = delete;

  void add(Cleanup &cleanup);
  void remove(Cleanup &cleanup);

  /// The thread's signal mask before the lock was taken.
  const sigset_t &outerMask() const { return outerMask_; }

private:
  sigset_t outerMask_;
};

/// Does what an interrupt does, for a process that is about to end. It allocates no memory.
void cleanUpForGood();

/// For a library, whose process belongs to others: no handler is installed, and so a signal cleans
/// nothing up. Call it before the first lock is taken.
void leaveSignalsToHost();

/// Removes a directory and all that is in it, without following links. Safe in a signal handler.
void removeTree(const char *path);

} // namespace ptxopt
