// What the engine tells the user: where a thread is, and where indirect calls went.

#pragma once

#include "ptxopt/Emulator/Engine/Code.h"
#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/DenseMap.h"

#include <map>
#include <mutex>
#include <string>

namespace ptxopt::emulator {

/// The kernel, the thread and its call stack, as indented lines.
std::string describePlace(const Warp &warp, const Op &op, unsigned lane);

/// Safe to use from several threads.
class CallTrace {
public:
  struct Target {
    Routine *routine;
    LaneMask lanes;
  };

  /// One warp's execution of an indirect call.
  void record(const Instruction &call, ArrayRef<Target> targets);
  /// Call this before a module goes. The counts stay.
  void forgetInstructions();

  void print(raw_ostream &os) const;
  void printJson(raw_ostream &os) const;

private:
  struct Place {
    std::string file;
    unsigned line;
    std::string function;
    /// Tells the calls of one line apart.
    uint32_t offset;

    auto operator<=>(const Place &) const = default;
  };
  struct Counts {
    uint64_t warps = 0, splits = 0, threads = 0;
    std::map<std::string, uint64_t, std::less<>> targets;

    std::vector<std::pair<StringRef, uint64_t>> mostCalledFirst() const;
  };

  mutable std::mutex mutex_;
  std::map<Place, Counts> calls_;
  llvm::DenseMap<const Instruction *, Counts *> known_;
};

} // namespace ptxopt::emulator
