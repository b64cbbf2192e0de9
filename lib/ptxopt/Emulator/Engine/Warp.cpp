#include "ptxopt/Emulator/Engine/Warp.h"

#include "ptxopt/Emulator/Engine/Reports.h"

#include <cstring>

namespace ptxopt::emulator {

static const Op *const nowhere = reinterpret_cast<const Op *>(~uintptr_t(0));

void Warp::start(Routine &kernel, LaneMask lanes) {
  Frame &first = worker.takeFrame(kernel);
  first = {&kernel, nullptr, nullptr, lanes, 0, 0, kernel.localBytes, kernel.stackBytes};
  reserveLocal(first.localEnd);
  allocated = {};
  alive = lanes;
  atBarrier_ = 0;
  canRun_ = true;
  strands_.assign({{kernel.ops.data(), &first, lanes, State::Ready}});
}

bool Warp::run() {
  canRun_ = false;
  for (const Op *op = resume(); op;)
    op = op->run(*op, frame->rows(), *this);
  if (block.isAbandoned())
    return false;
  if (!alive)
    block.noteEnded();
  else if (atBarrier_ == alive)
    block.arrive(*this, arrival_);
  return wake(State::Yielded);
}

void Warp::park(const Op *next, Frame &frame, LaneMask lanes, State state) {
  for (Strand &strand : strands_)
    if (strand.next == next && strand.frame == &frame && strand.state == state) {
      strand.lanes |= lanes;
      return;
    }
  strands_.push_back({next, &frame, lanes, state});
}

const Op *Warp::resume() {
  Strand *best = nullptr;
  for (Strand &strand : strands_)
    if (strand.state == State::Ready && (!best || strand.frame->depth > best->frame->depth ||
                                         (strand.frame == best->frame && strand.next < best->next)))
      best = &strand;
  if (!best)
    return nullptr;
  Strand chosen = std::exchange(*best, strands_.back());
  strands_.pop_back();
  active = chosen.lanes;
  frame = chosen.frame;
  joinAt_ = nowhere;
  for (Strand &strand : strands_)
    if (strand.state == State::Ready && strand.frame == frame)
      joinAt_ = std::min(joinAt_, strand.next);
  return chosen.next;
}

const Op *Warp::suspend(const Op *next, State state) {
  park(next, *frame, active, state);
  return resume();
}

const Op *Warp::switchTo(Frame &other, const Op *next) {
  bool isCall = other.caller == frame;
  frame = &other;
  joinAt_ = nowhere;
  return isCall || strands_.empty() ? next : suspend(next, State::Ready);
}

const Op *Warp::pause(const Op *next) {
  patience_ = fullPatience;
  if (block.isAbandoned())
    return nullptr;
  return suspend(next, std::exchange(hasPolled_, false) ? State::Yielded : State::Ready);
}

bool Warp::wake(State state, LaneMask lanes) {
  SmallVector<Strand, 4> woken;
  for (Strand &strand : strands_)
    if (strand.state == state && (strand.lanes & lanes)) {
      woken.push_back({strand.next, strand.frame, strand.lanes & lanes, State::Ready});
      strand.lanes &= ~lanes;
    }
  if (woken.empty())
    return false;
  llvm::erase_if(strands_, [](const Strand &strand) { return !strand.lanes; });
  for (const Strand &strand : woken)
    park(strand.next, *strand.frame, strand.lanes);
  canRun_ |= state != State::InCollective;
  return true;
}

const Op *Warp::exitThreads() {
  for (Frame *left = frame; left;) {
    Frame *caller = left->caller;
    left->lanes &= ~active;
    if (!left->lanes)
      worker.giveBack(*left);
    left = caller;
  }
  alive &= ~active;
  completeCollectives();
  return resume();
}

const Op *Warp::meet(const Op &op) {
  LaneMask wanted = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    wanted |= exchange.members[lane] & -(active >> lane & 1);
  if (!(wanted & alive & ~active)) {
    op.detailAs<Collective>().run(exchange, active);
    return op.next();
  }
  park(op.next(), *frame, active, State::InCollective);
  completeCollectives();
  return resume();
}

/// Lanes meet if they do the same operation with the same members, wherever they are in the code.
void Warp::completeCollectives() {
  std::array<const Collective *, warpSize> waitsIn = {};
  LaneMask waiting = 0;
  for (const Strand &strand : strands_)
    if (strand.state == State::InCollective) {
      waiting |= strand.lanes;
      for (unsigned lane : LanesOf{strand.lanes})
        waitsIn[lane] = &strand.next[-1].detailAs<Collective>();
    }
  while (waiting) {
    unsigned first = firstLane(waiting);
    LaneMask group = 0;
    for (unsigned lane : LanesOf{waiting})
      if (waitsIn[lane] == waitsIn[first] && exchange.members[lane] == exchange.members[first])
        group |= 1U << lane;
    waiting &= ~group;
    if (exchange.members[first] & alive & ~group)
      continue;
    waitsIn[first]->run(exchange, group);
    wake(State::InCollective, group);
  }
}

const Op *Warp::arrive(const Op &op, Arrival arrival) {
  if (arrival.barrier >= Block::barrierCount || arrival.threads % warpSize)
    return fail(op, firstLane(active), FaultCode::IllegalInstruction,
                "there is no barrier " + Twine(arrival.barrier) + " for " + Twine(arrival.threads) +
                    " threads");
  if (atBarrier_ && arrival.barrier != arrival_.barrier)
    return fail(op, firstLane(active), FaultCode::Deadlock,
                "the threads of one warp wait at different barriers");
  arrival_ = arrival;
  atBarrier_ |= active;
  return suspend(op.next(), State::AtBarrier);
}

void Warp::leaveBarrier(uint32_t trueCount, uint32_t threadCount) {
  exchange.result.fill(trueCount);
  exchange.flag.fill(trueCount == threadCount ? ~0U : 0);
  atBarrier_ = 0;
  wake(State::AtBarrier);
}

void Warp::failAsDeadlocked() {
  const Strand *stuck = llvm::find_if(
      strands_, [](const Strand &strand) { return strand.state == State::InCollective; });
  bool isInWarp = stuck != strands_.end();
  if (!isInWarp)
    stuck = strands_.begin();
  frame = stuck->frame;
  fail(stuck->next[-1], firstLane(stuck->lanes), FaultCode::Deadlock,
       isInWarp ? "a deadlock: the mask of a warp-wide operation names threads that never join it"
                : "a deadlock: a barrier waits for threads that never reach it");
}

const Op *Warp::fail(const Op &op, unsigned lane, FaultCode code, const Twine &cause) {
  Grid &grid = block.grid;
  std::scoped_lock lock(grid.mutex);
  if (block.index < grid.firstFaultyBlock) {
    grid.firstFaultyBlock = block.index;
    grid.fault = Fault{code, cause.str(), describePlace(*this, op, lane)};
  }
  return nullptr;
}

void Warp::growLocal(uint32_t bytes) {
  // An odd number of cache lines keeps the lanes in different sets of the cache.
  uint32_t stride = llvm::alignTo(std::max(bytes, 2 * localStride), 128) + 64;
  std::vector<char> grown(size_t(stride) * warpSize);
  for (size_t lane = 0; localStride && lane < warpSize; ++lane)
    std::memcpy(&grown[lane * stride], &local[lane * localStride], localStride);
  local = std::move(grown);
  localStride = stride;
}

Block::Block(Worker &worker)
    : grid(worker.grid),
      sharedBytes(grid.launch.kernel->dynamicSharedOffset() + grid.launch.dynamicShared),
      sharedStorage_(sharedBytes + 32) {
  shared = sharedStorage_.data();
  for (unsigned first = 0; first < grid.launch.block.count(); first += warpSize)
    warps_.push_back(std::make_unique<Warp>(*this, worker, first / warpSize));
}

void Block::start(uint64_t blockIndex) {
  index = blockIndex;
  coordinates = grid.launch.grid.at(index);
  barriers_ = {};
  liveWarps_ = warps_.size();
  // A program that counts on zeros there only works by luck.
  std::fill(shared, shared + limits::reservedShared, 0);
  std::fill(shared + limits::reservedShared, shared + sharedBytes, '\xcd');
  Kernel &kernel = *grid.launch.kernel;
  Routine &entry = kernel.routineFor(kernel.function());
  kernel.decode(entry);
  for (auto &warp : warps_) {
    uint64_t rest = grid.launch.block.count() - warp->index * warpSize;
    warp->start(entry, rest >= warpSize ? allLanes : (1U << rest) - 1);
  }
}

bool Block::run() {
  while (liveWarps_ && !isAbandoned()) {
    bool hasRun = false, hasYielded = false;
    for (auto &warp : warps_)
      if (warp->canRun() && !isAbandoned()) {
        hasRun = true;
        hasYielded |= warp->run();
      }
    if (hasYielded)
      return false;
    if (!hasRun)
      (*llvm::find_if(warps_, [](auto &warp) { return warp->alive; }))->failAsDeadlocked();
  }
  return true;
}

void Block::arrive(Warp &warp, Warp::Arrival arrival) {
  Barrier &barrier = barriers_[arrival.barrier];
  barrier.expectedThreads = arrival.threads;
  barrier.arrived += 1;
  barrier.threadCount += std::popcount(warp.alive);
  barrier.trueCount += std::popcount(trueLanes(warp.exchange.flag.data()) & warp.alive);
  if (arrival.waits)
    barrier.waiting |= 1U << warp.index;
  else
    warp.leaveBarrier(0, 0);
  releaseIfComplete(barrier);
}

void Block::noteEnded() {
  --liveWarps_;
  for (Barrier &barrier : barriers_)
    if (barrier.arrived)
      releaseIfComplete(barrier);
}

void Block::releaseIfComplete(Barrier &barrier) {
  if (barrier.arrived < (barrier.expectedThreads ? barrier.expectedThreads / warpSize : liveWarps_))
    return;
  for (unsigned warp : LanesOf{barrier.waiting})
    warps_[warp]->leaveBarrier(barrier.trueCount, barrier.threadCount);
  barrier = {};
}

} // namespace ptxopt::emulator
