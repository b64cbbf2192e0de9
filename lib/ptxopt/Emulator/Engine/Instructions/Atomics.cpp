// Atomic operations and fences. The host orders its loads and stores at least as strictly as a GPU.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include <cmath>

namespace ptxopt::emulator {
namespace {

/// Gives the new value from the old one and the operands.
using Update = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

struct Updates {
  Update global, shared;
};

template <class T> const Op *update(const Op &op, char *rows, Warp &warp) {
  const auto &updates = op.detailAs<Updates>();
  auto *b = rowAt<uint64_t>(rows, op.in[1]), *c = rowAt<uint64_t>(rows, op.in[2]);
  for (unsigned lane : LanesOf{warp.active}) {
    T &target = rowAt<T *>(rows, op.in[0])[lane][op.number];
    std::atomic_ref<T> cell(target);
    T old = cell.load();
    // No other host thread sees this block's shared memory.
    if (uintptr_t(&target) - uintptr_t(warp.block.shared) < warp.block.sharedBytes)
      target = updates.shared(old, b[lane], c[lane]);
    else
      while (!cell.compare_exchange_weak(old, updates.global(old, b[lane], c[lane]))) {
      }
    rowAt<Cell<T>>(rows, op.out)[lane] = old;
  }
  return op.next();
}

/// The operands are the two rows to compare with, if any, and the two to store.
const Op *exchangePair(const Op &op, char *rows, Warp &warp) {
  const auto &operands = op.detailAs<std::array<Row, 4>>();
  for (unsigned lane : LanesOf{warp.active}) {
    auto operand = [&](unsigned low) {
      return __uint128_t(rowAt<uint64_t>(rows, operands[low + 1].offset)[lane]) << 64 |
             rowAt<uint64_t>(rows, operands[low].offset)[lane];
    };
    __uint128_t *target = rowAt<__uint128_t *>(rows, op.in[0])[lane];
    __uint128_t expected = operand(0), old = 0;
    while ((old = __sync_val_compare_and_swap(target, expected, operand(2))) != expected &&
           !op.number)
      expected = old;
    rowAt<uint64_t>(rows, op.out)[lane] = old;
    rowAt<uint64_t>(rows, op.in[1])[lane] = old >> 64;
  }
  return op.next();
}

float flushed(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.F, value) : value;
}

template <bool Flushes> uint64_t addFloats(uint64_t old, uint64_t b, uint64_t) {
  auto x = std::bit_cast<float>(uint32_t(old)), y = std::bit_cast<float>(uint32_t(b));
  float sum = Flushes ? flushed(flushed(x) + flushed(y)) : x + y;
  return std::isnan(sum) ? 0x7fffffff : std::bit_cast<uint32_t>(sum);
}

/// Works on both halves of 32 bits. `c` says whether they are `.bf16`, and gives the operation.
uint64_t updateHalves(uint64_t old, uint64_t b, uint64_t c) {
  bool isBrain = c & 1;
  auto widen = [&](uint16_t bits) {
    return isBrain ? std::bit_cast<float>(uint32_t(bits) << 16)
                   : float(std::bit_cast<_Float16>(bits));
  };
  auto half = [&](unsigned shift) -> uint64_t {
    float x = widen(old >> shift), y = widen(b >> shift);
    float value = c / 2 == 0 ? x + y : c / 2 == 1 ? std::fmin(x, y) : std::fmax(x, y);
    auto bits = std::bit_cast<uint32_t>(value);
    if (std::isnan(value))
      return 0x7fff;
    return isBrain ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16
                   : std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  };
  return half(0) | half(16) << 16;
}

template <class T> Update extremeOf(bool isMax) {
  if (isMax)
    return [](uint64_t old, uint64_t b, uint64_t) -> uint64_t { return std::max<T>(old, b); };
  return [](uint64_t old, uint64_t b, uint64_t) -> uint64_t { return std::min<T>(old, b); };
}

Update integerUpdate(Decoder &d) {
  using U = uint64_t;
  static constexpr Update updates[] = {
      [](U old, U b, U) { return old + b; },
      [](U old, U b, U) { return old & b; },
      [](U old, U b, U) { return old | b; },
      [](U old, U b, U) { return old ^ b; },
      [](U, U b, U) { return b; },
      [](U old, U b, U c) { return old == b ? c : old; },
      [](U old, U b, U) { return old >= b ? 0 : old + 1; },
      [](U old, U b, U) { return old == 0 || old > b ? b : old - 1; },
  };
  if (auto index = d.pick({".add", ".and", ".or", ".xor", ".exch", ".cas", ".inc", ".dec"}))
    return updates[*index];
  bool isMax = d.pick({".min", ".max"}) == 1;
  if (!isSigned(d.type()))
    return extremeOf<uint64_t>(isMax);
  return isWide(d.type()) ? extremeOf<int64_t>(isMax) : extremeOf<int32_t>(isMax);
}

Updates updatesFor(Decoder &d) {
  Type type = d.type();
  if (type == Type::F32 && d.has(".add"))
    return {addFloats<true>, addFloats<false>};
  Update both = updateHalves;
  if (type == Type::F64 && d.has(".add"))
    both = [](uint64_t old, uint64_t b, uint64_t) {
      return std::bit_cast<uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(b));
    };
  else if (isInteger(type))
    both = integerUpdate(d);
  else if (!isFloat(type) || bitWidth(elementType(type)) != 16)
    d.refuse();
  return {both, both};
}

Rows exchangeWide(Decoder &d, Row pointers, unsigned first) {
  bool compares = d.pick({".exch", ".cas"}) == 1;
  Rows expected = d.readAll(d.operand(first), Type::B64),
       stored = d.readAll(d.operand(first + compares), Type::B64);
  if (expected.size() != 2 || stored.size() != 2)
    return {d.refuse()};
  Rows old = {d.temporary(true), d.temporary(true)};
  Op &op = d.emit(exchangePair, old[0], {pointers, old[1]});
  op.detail = d.keep(std::array{expected[0], expected[1], stored[0], stored[1]});
  op.number = compares;
  return old;
}

Rows updateElements(Decoder &d, Row pointers, unsigned first) {
  Type type = d.type();
  Updates updates = updatesFor(d);
  Input c = uint64_t(0);
  if (updates.global == updateHalves)
    c = 2 * d.pick({".add", ".min", ".max"}).value_or(0) + (elementType(type) == Type::Bf16);
  else if (d.has(".cas"))
    c = d.source(first + 1);
  Op::Handler handler = byteSize(type) == 2   ? update<uint16_t>
                        : byteSize(type) == 4 ? update<uint32_t>
                                              : update<uint64_t>;
  Rows old;
  for (Row b : d.readAll(d.operand(first), type)) {
    Rows in = {pointers, d.resize(b, true), d.resize(c, true)};
    Op &op = d.emit(handler, old.emplace_back(d.temporary(isWide(type))), in);
    op.detail = d.keep(updates);
    op.number = old.size() - 1;
  }
  return old;
}

const Op *fence(const Op &op, char *, Warp &warp) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  // A loop may poll with plain loads and a fence.
  warp.poll();
  return op.next();
}

} // namespace

void decodeAtomic(Decoder &d) {
  takeMemoryModifiers(d);
  d.has(".noftz");
  unsigned address = d.opcode() == Opcode::Atom ? 1 : 0, count = d.mnemonic().vectorWidth();
  bool isPair = d.type() == Type::B128;
  if (byteSize(d.type()) < 2 || (!isPair && d.elementCount(d.operand(address + 1)) != count)) {
    d.refuse();
    return;
  }
  Row pointers =
      resolve(d, d.operand(address), d.mnemonic().space(), byteSize(d.type()) * count, Use::Atomic);
  Rows old =
      isPair ? exchangeWide(d, pointers, address + 1) : updateElements(d, pointers, address + 1);
  if (d.opcode() != Opcode::Atom)
    return;
  if (d.isRead(d.operand(0)))
    d.emit(notePoll);
  d.writeAll(d.operand(0), old, isPair ? Type::B64 : d.type());
}

void decodeFence(Decoder &d) {
  takeMemoryModifiers(d);
  d.ignore({".gl", ".proxy", ".async", ".alias", ".mbarrier_init", ".sync_restrict"});
  d.emit(fence);
}

} // namespace ptxopt::emulator
