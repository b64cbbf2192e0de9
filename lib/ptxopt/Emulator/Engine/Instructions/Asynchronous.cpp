// Asynchronous copies, which are done at once, and the `mbarrier` objects that track them.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include <cstring>

namespace ptxopt::emulator {
namespace {

/// Its layout is the machine's own choice. A token is a copy of it from before an arrival.
struct MemoryBarrier {
  uint64_t expected : 20;
  int64_t pending : 21;
  int64_t transactions : 22;
  uint64_t phase : 1;

  void advanceIfComplete() {
    if (pending == 0 && transactions == 0) {
      phase = !phase;
      pending = expected;
    }
  }
};

enum class Action : uint8_t {
  Initialize,
  Arrive,
  ArriveAndDrop,
  Expect,
  Complete,
  Test,
  TestParity
};

const Op *operate(const Op &op, char *rows, Warp &warp) {
  for (unsigned lane : LanesOf{warp.active}) {
    MemoryBarrier &barrier = *rowAt<MemoryBarrier *>(rows, op.in[0])[lane];
    uint64_t operand = rowAt<uint64_t>(rows, op.in[1])[lane];
    uint64_t &result = rowAt<uint64_t>(rows, op.out)[lane];
    result = std::bit_cast<uint64_t>(barrier);
    switch (Action(op.number)) {
    case Action::Initialize:
      barrier = {operand, int64_t(operand), 0, 0};
      continue;
    case Action::Test:
      operand = std::bit_cast<MemoryBarrier>(operand).phase;
      [[fallthrough]];
    case Action::TestParity:
      result = barrier.phase != (operand & 1) ? ~uint64_t(0) : 0;
      continue;
    case Action::ArriveAndDrop:
      barrier.expected -= operand;
      [[fallthrough]];
    case Action::Arrive:
      barrier.pending -= operand;
      break;
    case Action::Expect:
      barrier.transactions += operand;
      break;
    case Action::Complete:
      barrier.transactions -= operand;
      break;
    }
    barrier.advanceIfComplete();
  }
  return op.next();
}

Row act(Decoder &d, Action action, const Operand &address, StateSpace space, Input operand) {
  Rows in = {resolve(d, address, space, sizeof(MemoryBarrier), Use::Atomic),
             d.resize(operand, true)};
  Row result = d.temporary(true);
  d.emit(operate, result, in).number = unsigned(action);
  return result;
}

/// Copies a number of bytes, and fills what is left of another number with zeros.
const Op *copy(const Op &op, char *rows, Warp &warp) {
  for (unsigned lane : LanesOf{warp.active}) {
    uint32_t size = rowAt<uint32_t>(rows, op.in[2])[lane];
    uint32_t copied = std::min(size, rowAt<uint32_t>(rows, op.in[3])[lane]);
    if (!size)
      continue;
    char *to =
        locate(warp, op, lane, rowAt<uint64_t>(rows, op.in[0])[lane], size, op.number, Use::Write);
    const char *from = to && copied ? locate(warp, op, lane, rowAt<uint64_t>(rows, op.in[1])[lane],
                                             copied, op.number, Use::Read)
                                    : to;
    if (!from)
      return nullptr;
    std::memmove(to, from, copied);
    std::memset(to + copied, 0, size - copied);
  }
  return op.next();
}

} // namespace

void decodeMemoryBarrier(Decoder &d) {
  takeMemoryModifiers(d);
  StateSpace space = d.mnemonic().space();
  if (d.has(".inval"))
    return;
  if (d.has(".pending_count"))
    return d.result(
        d.mapActive(
            [](uint64_t token) -> uint32_t { return std::bit_cast<MemoryBarrier>(token).pending; },
            {d.source(1)}),
        Type::U32);
  if (d.pick({".test_wait", ".try_wait"})) {
    bool byParity = d.has(".parity");
    d.emit(notePoll);
    return d.result(act(d, byParity ? Action::TestParity : Action::Test, d.operand(1), space,
                        d.source(2, byParity ? Type::U32 : Type::B64)),
                    Type::Pred);
  }
  if (std::optional<unsigned> drops = d.pick({".arrive", ".arrive_drop"})) {
    d.has(".noComplete");
    Input count = d.operandCount() > 2 ? Input(d.source(2, Type::U32)) : Input(1);
    if (d.has(".expect_tx"))
      act(d, Action::Expect, d.operand(1), space, std::exchange(count, Input(1)));
    return d.result(
        act(d, *drops ? Action::ArriveAndDrop : Action::Arrive, d.operand(1), space, count));
  }
  Action action = d.has(".init")          ? Action::Initialize
                  : d.has(".complete_tx") ? Action::Complete
                                          : Action::Expect;
  d.has(".expect_tx");
  act(d, action, d.operand(0), space, d.source(1, Type::U32));
}

void decodeAsyncCopy(Decoder &d) {
  d.ignore({".async", ".ca", ".cg", ".L2", ".read", ".bulk_group"});
  bool isBulk = d.has(".bulk");
  if (d.has(".tensor")) {
    d.refuse("there are no tensor maps");
    return;
  }
  if (d.pick({".commit_group", ".wait_group", ".wait_all", ".prefetch"}))
    return;
  if (d.has(".mbarrier") && d.has(".arrive")) {
    if (d.has(".noinc"))
      act(d, Action::Arrive, d.operand(0), d.mnemonic().space(), 1);
    return;
  }

  SmallVector<StateSpace, 2> spaces;
  for (StringRef modifier : d.mnemonic().modifiers())
    if (std::optional<StateSpace> space = parseStateSpace(modifier))
      spaces.push_back(*space);
  if (spaces.size() != 2 || (!isBulk && (!d.operand(2).isLiteral() || !d.operand(2).bits()))) {
    d.refuse();
    return;
  }
  Row size = d.source(2, Type::U32), copied = size;
  if (!isBulk && d.operandCount() > (d.has(".L2::cache_hint") ? 4U : 3U)) {
    auto *reg = d.operand(3).plain<Register>();
    copied = reg && reg->type() == Type::Pred
                 ? select(d, d.source(3, Type::Pred), uint64_t(0), size, false)
                 : d.source(3, Type::U32);
  }
  Rows in = {genericAddress(d, d.operand(0), spaces[0]), genericAddress(d, d.operand(1), spaces[1]),
             size, copied};
  d.emit(copy, {}, in).number = isBulk ? 16 : d.operand(2).bits();
  if (d.has(".mbarrier::complete_tx::bytes"))
    act(d, Action::Complete, d.operand(3), StateSpace::Shared, size);
}

} // namespace ptxopt::emulator
