// The state of a running grid, down to its warps.
//
// The lanes of a warp that are at one place in one frame form a *strand*. The strand that is
// deepest in calls, and then earliest in the code, runs first, and strands join when they meet. So
// lanes come together again as soon as they can. A strand that polls memory lets the others run.

#pragma once

#include "ptxopt/Emulator/Engine/Program.h"

namespace ptxopt::emulator {

struct Grid {
  const Launch &launch;
  Machine &machine;
  uint64_t id = 0;
  /// The memory by which cooperative groups synchronize the grid, or 0.
  uint64_t workspace = 0;
  uint32_t stackLimit = 0;

  std::atomic<uint64_t> nextBlock = 0;
  std::atomic<uint64_t> residentWarps = 0;
  /// Blocks after this one give up, and the fault that is reported is its own.
  std::atomic<uint64_t> firstFaultyBlock = ~uint64_t(0);

  /// Guards the rest.
  std::mutex mutex = {};
  std::optional<Fault> fault = {};
  std::string assertions = {};
  /// By block.
  std::map<uint64_t, std::string> outputs = {};
  /// By whether it is a tail launch, and by block.
  std::multimap<std::pair<bool, uint64_t>, Launch> children = {};
  /// Launches from the device whose arguments are being filled in, by the address of those.
  std::map<uint64_t, Launch> preparedChildren = {};
};

/// One call of a routine by some lanes of a warp. Its rows follow it.
struct alignas(64) Frame {
  Routine *routine;
  /// In a free frame, the next free one.
  Frame *caller;
  const Op *call;
  /// Those that have not returned.
  LaneMask lanes;
  uint32_t depth;
  /// Its part of each thread's local memory.
  uint32_t localBegin, localEnd;
  /// What a GPU's stack would hold, callers included, apart from Warp::allocated.
  uint32_t stackUsed;
  /// The lanes that have moved their stack pointer, and what they had allocated before.
  LaneMask allocating = 0;
  std::array<uint32_t, warpSize> allocatedBefore = {};

  char *rows() { return reinterpret_cast<char *>(this + 1); }
};

/// What one host thread keeps to itself while it runs blocks.
class Worker {
public:
  explicit Worker(Grid &grid) : grid(grid) {}

  /// Runs blocks until none is left.
  void run();

  /// Its constants are in place.
  Frame &takeFrame(Routine &routine) {
    if (routine.id >= freeFrames_.size() || !freeFrames_[routine.id])
      return createFrame(routine);
    return *std::exchange(freeFrames_[routine.id], freeFrames_[routine.id]->caller);
  }
  void giveBack(Frame &frame) {
    frame.caller = std::exchange(freeFrames_[frame.routine->id], &frame);
  }

  /// The region that holds the address, or null. Each place in the code remembers its last one.
  const Region *regionAt(uint64_t address, const Op &op) {
    Region &last = regionsByOp_[reinterpret_cast<uintptr_t>(&op) / sizeof op % regionsByOp_.size()];
    return last.holds(address) || lookUp(address, last) ? &last : nullptr;
  }

  Grid &grid;
  /// By function pointer.
  llvm::DenseMap<uint64_t, Routine *> callees;

private:
  Frame &createFrame(Routine &routine);
  bool lookUp(uint64_t address, Region &region);

  llvm::BumpPtrAllocator frames_;
  std::vector<Frame *> freeFrames_;
  std::array<Region, 127> regionsByOp_;
  std::array<Region, 127> regionsByAddress_;
};

/// The operands and results of the operations in which threads meet. Each lane has its own.
struct Exchange {
  alignas(32) std::array<uint64_t, warpSize> value, result;
  alignas(32) std::array<uint32_t, warpSize> members, lane, clamp, flag;
};

/// A warp-wide operation: it gives results to `lanes`, which have all arrived.
struct Collective {
  void (*run)(Exchange &, LaneMask lanes);
};

class Block;

class Warp {
public:
  enum class State : uint8_t { Ready, Yielded, InCollective, AtBarrier };
  /// What the lanes that are at a barrier ask for.
  struct Arrival {
    uint32_t barrier;
    /// Zero for all of the block.
    uint32_t threads;
    bool waits;
  };

  Warp(Block &block, Worker &worker, unsigned index) : block(block), worker(worker), index(index) {}

  void start(Routine &kernel, LaneMask lanes);
  /// Runs until each lane has ended, waits or has yielded. Returns whether any has yielded.
  bool run();
  bool canRun() const { return canRun_; }

  // These are for handlers, which return what they return.

  const Op *jump(const Op &from, int64_t offset) {
    const Op *target = &from + offset;
    if (offset <= 0 && --patience_ <= 0)
      return pause(target);
    return target < joinAt_ ? target : suspend(target, State::Ready);
  }
  /// Lets other strands run before the active lanes go on at `next`.
  const Op *suspend(const Op *next, State state);
  /// Sets lanes aside. Follow it with `resume` or `suspend`.
  void park(const Op *next, Frame &frame, LaneMask lanes, State state = State::Ready);
  const Op *resume();
  /// Goes on in a frame that is new, or the caller's.
  const Op *switchTo(Frame &other, const Op *next);
  const Op *exitThreads();
  const Op *meet(const Op &op);
  const Op *arrive(const Op &op, Arrival arrival);
  const Op *fail(const Op &op, unsigned lane, FaultCode code, const Twine &cause);

  /// Notes a read of something that another thread may change.
  void poll() {
    patience_ -= fullPatience / pollsBeforeYield;
    hasPolled_ = true;
  }
  void reserveLocal(uint32_t bytes) {
    if (bytes > localStride)
      growLocal(bytes);
  }

  // These are for the block.

  /// Lets the lanes go on, and tells them how many threads arrived with a true predicate.
  void leaveBarrier(uint32_t trueCount, uint32_t threadCount);
  void failAsDeadlocked();

  Block &block;
  Worker &worker;
  const unsigned index;
  LaneMask active = 0, alive = 0;
  /// The active lanes before an instruction's guard narrowed them.
  LaneMask unguarded = 0;
  Frame *frame = nullptr;
  /// Each lane's local memory follows that of the one before.
  std::vector<char> local;
  uint32_t localStride = 0;
  /// How far `alloca` and `stackrestore` have moved each lane's stack pointer, and the memory that
  /// it points into, lane after lane. That is empty until one of them runs.
  std::array<uint32_t, warpSize> allocated = {};
  std::vector<char> stack;
  Exchange exchange = {};

private:
  struct Strand {
    const Op *next;
    Frame *frame;
    LaneMask lanes;
    State state;
  };

  /// In backward jumps.
  static constexpr int fullPatience = 1 << 16;
  static constexpr int pollsBeforeYield = 8;

  const Op *pause(const Op *next);
  bool wake(State state, LaneMask lanes = allLanes);
  void completeCollectives();
  void growLocal(uint32_t bytes);

  /// All but the active one.
  SmallVector<Strand, 4> strands_;
  /// The earliest place in this frame at which a strand is ready.
  const Op *joinAt_ = nullptr;
  int patience_ = fullPatience;
  bool hasPolled_ = false;
  bool canRun_ = false;
  LaneMask atBarrier_ = 0;
  Arrival arrival_ = {};
};

class Block {
public:
  static constexpr unsigned barrierCount = 16;

  explicit Block(Worker &worker);

  void start(uint64_t blockIndex);
  /// Runs until it has ended or a warp has yielded. Returns whether it has ended.
  bool run();
  bool isAbandoned() const {
    return grid.firstFaultyBlock.load(std::memory_order_relaxed) <= index;
  }

  void arrive(Warp &warp, Warp::Arrival arrival);
  void noteEnded();

  Grid &grid;
  uint64_t index = 0;
  Dim3 coordinates;
  char *shared;
  uint32_t sharedBytes;
  std::string output;

private:
  struct Barrier {
    /// How many warps have arrived, and a mask of those that wait.
    uint32_t arrived = 0, waiting = 0;
    uint32_t expectedThreads = 0, threadCount = 0, trueCount = 0;
  };

  void releaseIfComplete(Barrier &barrier);

  std::vector<char> sharedStorage_;
  std::vector<std::unique_ptr<Warp>> warps_;
  std::array<Barrier, barrierCount> barriers_;
  unsigned liveWarps_ = 0;
};

} // namespace ptxopt::emulator
