#include "ptxopt/Emulator/Engine/Machine.h"

#include "ptxopt/Emulator/Engine/Reports.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include "llvm/Support/ThreadPool.h"

#include <cfenv>
#include <cstring>

namespace ptxopt::emulator {

std::string Dim3::text() const {
  return ("(" + Twine(x) + "," + Twine(y) + "," + Twine(z) + ")").str();
}

Frame &Worker::createFrame(Routine &routine) {
  if (routine.id >= freeFrames_.size())
    freeFrames_.resize(routine.id + 1);
  Frame &frame = *new (frames_.Allocate(sizeof(Frame) + routine.rowBytes, alignof(Frame))) Frame{};
  std::memset(frame.rows(), 0, routine.rowBytes);
  for (auto [row, value] : routine.constants) {
    if (row.size == wideRowSize)
      std::fill_n(rowAt<uint64_t>(frame.rows(), row.offset), warpSize, value);
    else
      std::fill_n(rowAt<uint32_t>(frame.rows(), row.offset), warpSize, value);
  }
  return frame;
}

bool Worker::lookUp(uint64_t address, Region &region) {
  Region &known = regionsByAddress_[(address >> 12) % regionsByAddress_.size()];
  if (!known.holds(address)) {
    std::optional<Region> found = grid.machine.memory.find(address);
    if (!found)
      return false;
    known = *found;
  }
  region = known;
  return true;
}

/// One block at a time is fastest. But blocks may wait for later ones, so while none ends a worker
/// takes on more, up to as many as a GPU holds.
void Worker::run() {
  // The program may have asked its own threads to flush denormals.
  std::fesetenv(FE_DFL_ENV);
  const Launch &launch = grid.launch;
  const uint64_t warps = llvm::divideCeil(launch.block.count(), warpSize);
  const unsigned roundsBeforeMore = launch.isCooperative ? 1 : 256;
  std::vector<std::unique_ptr<Block>> running, spare;

  auto admit = [&] {
    if (!running.empty() &&
        grid.residentWarps + warps > limits::multiprocessors * limits::warpsPerMultiprocessor)
      return false;
    uint64_t index = grid.nextBlock++;
    if (index >= launch.grid.count() || grid.firstFaultyBlock < index)
      return false;
    if (spare.empty())
      spare.push_back(std::make_unique<Block>(*this));
    running.push_back(std::move(spare.back()));
    spare.pop_back();
    running.back()->start(index);
    grid.residentWarps += warps;
    return true;
  };
  auto retire = [&](std::unique_ptr<Block> &block) {
    grid.residentWarps -= warps;
    if (!block->output.empty()) {
      std::scoped_lock lock(grid.mutex);
      grid.outputs[block->index] = std::exchange(block->output, {});
    }
    spare.push_back(std::move(block));
  };

  for (unsigned idleRounds = 0; !running.empty() || admit();) {
    // What a polling block waits for may never come once another has failed.
    for (auto &block : running)
      if (block->run() || (idleRounds && grid.firstFaultyBlock < launch.grid.count()))
        retire(block);
    if (std::erase(running, nullptr)) {
      idleRounds = 0;
    } else if (++idleRounds % roundsBeforeMore == 0) {
      size_t wanted = 2 * running.size();
      while (running.size() < wanted && admit()) {
      }
      std::this_thread::yield();
    }
  }
}

Machine::Machine(unsigned threads)
    : threads_(llvm::hardware_concurrency(threads).compute_thread_count()),
      pool_(std::make_unique<llvm::DefaultThreadPool>(llvm::hardware_concurrency(threads_))) {}

Machine::~Machine() = default;

Outcome Machine::run(const Launch &launch) {
  Outcome outcome;
  runGrid(launch, outcome);
  return outcome;
}

void Machine::runGrid(const Launch &launch, Outcome &outcome) {
  Grid grid{launch, *this, ++gridCount_};
  grid.stackLimit = std::max(launch.stackLimit, launch.kernel->stackBytes());
  if (launch.isCooperative)
    grid.workspace = memory.allocate(256, MemoryKind::Variable).value_or(Region()).start;

  auto work = [&] { std::make_unique<Worker>(grid)->run(); };
  for (uint64_t helper = 1; helper < std::min<uint64_t>(threads_, launch.grid.count()); ++helper)
    pool_->async(work);
  work();
  pool_->wait();

  memory.release(grid.workspace);
  for (const auto &[address, child] : grid.preparedChildren)
    memory.release(address);
  for (const auto &[block, text] : grid.outputs)
    outcome.output += text;
  outcome.assertions += grid.assertions;
  outcome.fault = std::move(grid.fault);
  for (const auto &[order, child] : grid.children)
    if (!outcome.fault)
      runGrid(child, outcome);
}

std::string Machine::describe(uint64_t address) const {
  if (!address)
    return "null";
  if (std::string near = memory.describe(address); !near.empty())
    return near;
  if (std::string host = describeHostAddress ? describeHostAddress(address) : ""; !host.empty())
    return host;
  return address < 1 << 16 ? "near null" : "not an address of the device or the host";
}

Function *Machine::functionAt(uint64_t address) const {
  std::scoped_lock lock(programsMutex_);
  for (const Program *program : programs_)
    if (Function *function = program->functionAt(address))
      return function;
  return nullptr;
}

} // namespace ptxopt::emulator
