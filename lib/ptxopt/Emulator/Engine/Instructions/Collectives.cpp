// Warp-wide operations and barriers.
//
// Lanes put their operands into the warp's Exchange, wait for the others, and take their results.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include <cstddef>

namespace ptxopt::emulator {
namespace {

template <class T> T *fieldOf(const Op &op, Warp &warp) {
  return rowAt<T>(reinterpret_cast<char *>(&warp.exchange), op.number);
}

template <class T> const Op *putRow(const Op &op, char *rows, Warp &warp) {
  copyLanes(fieldOf<T>(op, warp), rowAt<T>(rows, op.in[0]), warp.active);
  return op.next();
}

template <class T> const Op *takeRow(const Op &op, char *rows, Warp &warp) {
  copyLanes(rowAt<T>(rows, op.out), fieldOf<T>(op, warp), allLanes);
  return op.next();
}

void put(Decoder &d, size_t field, Row row) {
  bool isWide = field == offsetof(Exchange, value);
  row = d.resize(row, isWide);
  d.emit(isWide ? putRow<uint64_t> : putRow<uint32_t>, {}, row).number = field;
}

Row takeResult(Decoder &d) {
  Row row = d.temporary(true);
  d.emit(takeRow<uint64_t>, row).number = offsetof(Exchange, result);
  return row;
}

Row takeFlag(Decoder &d) {
  Row row = d.temporary(false);
  d.emit(takeRow<uint32_t>, row).number = offsetof(Exchange, flag);
  return row;
}

const Op *readActiveLanes(const Op &op, char *rows, Warp &warp) {
  std::fill_n(rowAt<uint32_t>(rows, op.out), warpSize, warp.active);
  return op.next();
}

Row activeMask(Decoder &d) {
  Row row = d.temporary(false);
  d.emit(readActiveLanes, row);
  return row;
}

/// Without `.sync` the members are the lanes that happen to be active.
void meet(Decoder &d, const Collective &collective) {
  Row members = d.has(".sync") ? d.source(d.operandCount() - 1, Type::B32) : activeMask(d);
  put(d, offsetof(Exchange, members), members);
  d.emit([](const Op &op, char *, Warp &warp) { return warp.meet(op); }).detail = &collective;
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

template <Shuffle Mode> void shuffle(Exchange &x, LaneMask lanes) {
  for (int lane : LanesOf{lanes}) {
    int by = x.lane[lane] % warpSize, segment = x.clamp[lane] >> 8 & 31;
    int first = lane & segment, bound = first | (x.clamp[lane] & 31 & ~segment);
    int from = Mode == Shuffle::Up          ? lane - by
               : Mode == Shuffle::Down      ? lane + by
               : Mode == Shuffle::Butterfly ? lane ^ by
                                            : first | (by & ~segment);
    bool isInRange = Mode == Shuffle::Up ? from >= bound : from <= bound;
    if (!isInRange)
      from = lane;
    x.result[lane] = hasLane(lanes, from) ? x.value[from] : 0;
    x.flag[lane] = -uint32_t(isInRange);
  }
}

/// The result is the ballot, and the flag says whether all voted true.
void vote(Exchange &x, LaneMask lanes) {
  LaneMask votes = trueLanes(x.flag.data());
  for (unsigned lane : LanesOf{lanes}) {
    LaneMask voters = x.members[lane] & lanes;
    x.result[lane] = votes & voters;
    x.flag[lane] = -uint32_t(x.result[lane] == voters);
  }
}

/// The result is the members with the same value, and the flag says whether that is all of them.
void match(Exchange &x, LaneMask lanes) {
  for (unsigned lane : LanesOf{lanes}) {
    LaneMask same = 0;
    for (unsigned other = 0; other < warpSize; ++other)
      same |= LaneMask(x.value[other] == x.value[lane]) << other;
    x.result[lane] = same & x.members[lane] & lanes;
    x.flag[lane] = -uint32_t(x.result[lane] == (x.members[lane] & lanes));
  }
}

template <class T, class F> void reduce(Exchange &x, LaneMask lanes) {
  for (LaneMask rest = lanes; rest;) {
    unsigned first = firstLane(rest);
    LaneMask group = (x.members[first] & rest) | 1U << first;
    T total = x.value[first];
    for (unsigned lane : LanesOf{group & (group - 1)})
      total = F()(total, T(x.value[lane]));
    for (unsigned lane : LanesOf{group})
      x.result[lane] = total;
    rest &= ~group;
  }
}

using Minimum = decltype([](auto a, auto b) { return std::min(a, b); });
using Maximum = decltype([](auto a, auto b) { return std::max(a, b); });

void elect(Exchange &x, LaneMask lanes) {
  for (unsigned lane : LanesOf{lanes}) {
    x.result[lane] = firstLane(x.members[lane] & lanes);
    x.flag[lane] = -uint32_t(x.result[lane] == lane);
  }
}

void decodeShuffle(Decoder &d) {
  static constexpr Collective modes[] = {{shuffle<Shuffle::Up>},
                                         {shuffle<Shuffle::Down>},
                                         {shuffle<Shuffle::Butterfly>},
                                         {shuffle<Shuffle::Index>}};
  put(d, offsetof(Exchange, value), d.source(1));
  put(d, offsetof(Exchange, lane), d.source(2));
  put(d, offsetof(Exchange, clamp), d.source(3));
  meet(d, modes[d.pick({".up", ".down", ".bfly", ".idx"}).value_or(0)]);
  d.resultAndFlag(takeResult(d), Type::B32, [&] { return takeFlag(d); });
}

Row isNonzero(Decoder &d, Row value) {
  return d.map([](uint64_t a) { return a != 0; }, {value});
}

void decodeVote(Decoder &d) {
  static constexpr Collective collective = {vote};
  put(d, offsetof(Exchange, flag), d.source(1, Type::Pred));
  meet(d, collective);
  if (d.has(".ballot"))
    d.result(takeResult(d));
  else if (d.has(".all"))
    d.result(takeFlag(d));
  else if (d.has(".any"))
    d.result(isNonzero(d, takeResult(d)));
  else if (d.has(".uni"))
    d.result(d.map([](uint64_t votes, bool all) { return all || !votes; },
                   {takeResult(d), takeFlag(d)}));
}

void decodeMatch(Decoder &d) {
  static constexpr Collective collective = {match};
  put(d, offsetof(Exchange, value), d.source(1));
  meet(d, collective);
  Row same = takeResult(d), all = takeFlag(d);
  if (d.pick({".any", ".all"}) == 1)
    same = select(d, all, same, uint64_t(0), false);
  d.resultAndFlag(same, Type::B32, [&] { return all; });
}

void decodeReduction(Decoder &d) {
  static constexpr Collective reductions[] = {
      {reduce<uint32_t, std::plus<>>},   {reduce<uint32_t, std::bit_and<>>},
      {reduce<uint32_t, std::bit_or<>>}, {reduce<uint32_t, std::bit_xor<>>},
      {reduce<uint32_t, Minimum>},       {reduce<uint32_t, Maximum>},
      {reduce<int32_t, Minimum>},        {reduce<int32_t, Maximum>}};
  unsigned index = d.pick({".add", ".and", ".or", ".xor", ".min", ".max"}).value_or(0);
  if (!isInteger(d.type()))
    d.refuse();
  put(d, offsetof(Exchange, value), d.source(1));
  meet(d, reductions[index >= 4 && isSigned(d.type()) ? index + 2 : index]);
  d.result(takeResult(d));
}

const Op *arriveAtBarrier(const Op &op, char *rows, Warp &warp) {
  unsigned lane = firstLane(warp.active);
  return warp.arrive(op, {rowAt<uint32_t>(rows, op.in[0])[lane],
                          rowAt<uint32_t>(rows, op.in[1])[lane], op.number != 0});
}

} // namespace

void decodeWarpWide(Decoder &d) {
  static constexpr Collective election = {elect};
  switch (d.opcode()) {
  case Opcode::Shfl:
    return decodeShuffle(d);
  case Opcode::Vote:
    return decodeVote(d);
  case Opcode::Match:
    return decodeMatch(d);
  case Opcode::Redux:
    return decodeReduction(d);
  case Opcode::Elect:
    meet(d, election);
    return d.resultAndFlag(takeResult(d), Type::U32, [&] { return takeFlag(d); });
  default:
    return d.result(activeMask(d));
  }
}

void decodeBarrier(Decoder &d) {
  static constexpr Collective onlyWait = {[](Exchange &, LaneMask) {}};
  if (d.has(".cluster")) {
    d.refuse("there are no clusters");
    return;
  }
  if (d.has(".warp"))
    return meet(d, onlyWait);
  d.ignore({".cta", ".sync", ".aligned"});
  unsigned reduces = d.has(".red");
  if (reduces)
    put(d, offsetof(Exchange, flag), d.source(d.operandCount() - 1, Type::Pred));
  Row barrier = d.source(reduces, Type::U32);
  Row threads =
      d.operandCount() > 1 + 2 * reduces ? d.source(reduces + 1, Type::U32) : d.constant(0, false);
  d.emit(arriveAtBarrier, {}, {barrier, threads}).number = !d.has(".arrive");
  if (d.has(".popc"))
    d.result(takeResult(d));
  else if (d.has(".and"))
    d.result(takeFlag(d));
  else if (d.has(".or"))
    d.result(isNonzero(d, takeResult(d)));
}

} // namespace ptxopt::emulator
