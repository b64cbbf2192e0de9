// Moves, special registers, comparison and selection.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include "llvm/ADT/StringSwitch.h"

#include <chrono>
#include <cmath>
#include <numeric>

namespace ptxopt::emulator {

Rows pack(Decoder &d, ArrayRef<Row> elements, unsigned bytes) {
  bool isWide = elements.size() * bytes > 4;
  Rows words;
  for (auto [index, element] : llvm::enumerate(elements)) {
    unsigned shift = index * bytes % 8 * 8;
    if (!shift) {
      words.push_back(d.resize(element, isWide));
      continue;
    }
    words.back() = withWidth(isWide, [&]<class T>(T) {
      return d.map(
          [](T low, uint32_t high, T by) { return (low & ~(~T(0) << by)) | T(high) << by; },
          {words.back(), element, shift});
    });
  }
  return words;
}

Rows unpack(Decoder &d, ArrayRef<Row> words, unsigned bytes, unsigned count, unsigned skip) {
  Rows elements;
  for (unsigned at = skip; elements.size() < count; at += bytes) {
    Row word = at / 8 < words.size() ? words[at / 8] : d.refuse();
    if (at % 8 == 0)
      elements.push_back(d.resize(word, bytes > 4));
    else
      elements.push_back(withWidth(word.isWide, [&]<class T>(T) {
        return d.map([](T a, T by) { return uint32_t(a >> by); }, {word, at % 8 * 8});
      }));
  }
  return elements;
}

void decodeMove(Decoder &d) {
  const Operand &to = d.operand(0), &from = d.operand(1);
  Type type = d.type();
  unsigned toCount = d.elementCount(to), fromCount = d.elementCount(from);
  if (toCount == 1 && fromCount == 1)
    return d.result(d.source(1));
  if (d.mnemonic().vectorWidth() == 1) {
    Type toType = bitsType(bitWidth(type) / toCount),
         fromType = bitsType(bitWidth(type) / fromCount);
    if (toType == Type::None || fromType == Type::None) {
      d.refuse();
      return;
    }
    Rows words = pack(d, d.readAll(from, fromType), byteSize(fromType));
    return d.writeAll(to, unpack(d, words, byteSize(toType), toCount), toType);
  }
  // The destination may hold the same registers in another order.
  Rows copies;
  for (Row row : d.readAll(from, type))
    d.commit(copies.emplace_back(d.temporary(row.isWide)), row);
  d.writeAll(to, copies, type);
}

namespace {

/// Takes which of x, y and z is wanted.
using Reader = uint64_t (*)(Warp &, unsigned);

uint32_t component(Dim3 value, unsigned axis) {
  return axis == 0 ? value.x : axis == 1 ? value.y : value.z;
}

uint64_t nanoseconds(Warp &warp) {
  warp.poll();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Launch &launchOf(Warp &warp) { return warp.block.grid.launch; }

/// For the registers that are the same throughout a warp. A block is a cluster of its own.
Reader findReader(StringRef name) {
  using Switch = llvm::StringSwitch<Reader>;
  return Switch(name)
      .Case("%ntid",
            [](Warp &w, unsigned axis) -> uint64_t { return component(launchOf(w).block, axis); })
      .Cases(
          "%ctaid", "%clusterid",
          [](Warp &w, unsigned axis) -> uint64_t { return component(w.block.coordinates, axis); })
      .Cases("%nctaid", "%nclusterid",
             [](Warp &w, unsigned axis) -> uint64_t { return component(launchOf(w).grid, axis); })
      .Case("%warpid", [](Warp &w, unsigned) -> uint64_t { return w.index; })
      .Case("%smid", [](Warp &w, unsigned) { return w.block.index % limits::multiprocessors; })
      .Case("%gridid", [](Warp &w, unsigned) { return w.block.grid.id; })
      .Case("%dynamic_smem_size", [](Warp &w, unsigned) { return launchOf(w).dynamicShared; })
      .Case("%total_smem_size",
            [](Warp &w, unsigned) -> uint64_t {
              return w.block.sharedBytes - limits::reservedShared;
            })
      .Case("%aggr_smem_size", [](Warp &w, unsigned) -> uint64_t { return w.block.sharedBytes; })
      .Case("%envreg1", [](Warp &w, unsigned) { return w.block.grid.workspace >> 32; })
      .Case("%envreg2", [](Warp &w, unsigned) { return w.block.grid.workspace; })
      .Case("%stackend",
            [](Warp &w, unsigned) -> uint64_t { return stackTop - w.block.grid.stackLimit; })
      .Cases("%clock", "%clock64", "%globaltimer", "%globaltimer_lo",
             [](Warp &w, unsigned) { return nanoseconds(w); })
      .Cases("%clock_hi", "%globaltimer_hi", [](Warp &w, unsigned) { return nanoseconds(w) >> 32; })
      .Default(nullptr);
}

std::optional<uint64_t> findConstant(StringRef name) {
  return llvm::StringSwitch<std::optional<uint64_t>>(name)
      .Case("%nwarpid", limits::warpsPerMultiprocessor)
      .Case("%nsmid", limits::multiprocessors)
      .Case("%stackinit_entry", stackTop)
      .Cases("%cluster_nctaid", "%cluster_nctarank", 1)
      .Cases("%cluster_ctaid", "%cluster_ctarank", "%is_explicit_cluster", 0)
      .Cases("%reserved_smem_offset_begin", "%reserved_smem_offset_0", "%current_graph_exec", 0)
      .Case("%reserved_smem_offset_1", 0)
      .Cases("%reserved_smem_offset_end", "%reserved_smem_offset_cap", limits::reservedShared)
      .StartsWith("%envreg", 0)
      .Default(std::nullopt);
}

template <class T> const Op *broadcast(const Op &op, char *rows, Warp &warp) {
  std::fill_n(rowAt<T>(rows, op.out), warpSize, op.detailAs<Reader>()(warp, op.number));
  return op.next();
}

const Op *readThreadIndex(const Op &op, char *rows, Warp &warp) {
  Dim3 size = launchOf(warp).block, at = size.at(warp.index * warpSize);
  auto *out = rowAt<uint32_t>(rows, op.out);
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    out[lane] = component(at, op.number);
    if (++at.x == size.x)
      at = at.y + 1 == size.y ? Dim3{0, 0, at.z + 1} : Dim3{0, at.y + 1, at.z};
  }
  return op.next();
}

const Op *readLaneIndex(const Op &op, char *rows, Warp &) {
  std::iota(rowAt<uint32_t>(rows, op.out), rowAt<uint32_t>(rows, op.out) + warpSize, 0);
  return op.next();
}

} // namespace

Row readSpecialRegister(Decoder &d, StringRef fullName) {
  auto [name, axisName] = fullName.split('.');
  unsigned axis = axisName == "y" ? 1 : axisName == "z" ? 2 : 0;
  Row row = d.temporary(isWide(lookUpSpecialRegister(name).value_or(SpecialRegisterInfo()).type));
  if (axisName == "w")
    return d.constant(0, false);
  if (name == "%tid") {
    d.emit(readThreadIndex, row).number = axis;
  } else if (name.starts_with("%lane")) {
    d.emit(readLaneIndex, row);
    if (name.consume_front("%lanemask_"))
      row = d.map(
          [](uint32_t lane, uint32_t below, uint32_t own, uint32_t above) {
            uint32_t bit = 1U << lane;
            return below * (bit - 1) | own * bit | above * (-bit ^ bit);
          },
          {row, name[0] == 'l', name.contains('e'), name[0] == 'g'});
  } else if (Reader reader = findReader(name)) {
    Op &op = d.emit(row.isWide ? broadcast<uint64_t> : broadcast<uint32_t>, row);
    op.detail = d.keep(reader);
    op.number = axis;
  } else if (std::optional<uint64_t> value = findConstant(name)) {
    return d.constant(*value, row.isWide);
  } else {
    d.refuse("there is no " + name);
  }
  return row;
}

Row select(Decoder &d, Row predicate, Input ifTrue, Input ifFalse, bool isWide) {
  return withWidth(isWide, [&]<class T>(T) {
    return d.map([](int32_t p, T a, T b) { return (a & T(p)) | (b & ~T(p)); },
                 {predicate, ifTrue, ifFalse});
  });
}

static Row negate(Decoder &d, Row predicate) {
  return d.map([](uint32_t a) { return ~a; }, {predicate});
}

static Row compareIntegers(Decoder &d, Row a, Row b, Type type) {
  if (std::optional<unsigned> isUnequal = d.pick({".eq", ".ne"}))
    return withWidth(a.isWide, [&]<class T>(T) {
      return d.map([](T x, T y, uint32_t flip) { return -uint32_t(x == y) ^ flip; },
                   {a, b, -*isUnequal});
    });
  // Bit 0 swaps the operands, and bit 1 negates the result.
  std::optional<unsigned> test = d.pick({".lt", ".gt", ".ge", ".le", ".lo", ".hi", ".hs", ".ls"});
  if (!test)
    return d.refuse();
  if (*test & 1)
    std::swap(a, b);
  return withInteger(*test & 4 ? bitsType(bitWidth(type)) : type, [&]<class T>(T) {
    return d.map([](T x, T y, uint32_t flip) { return -uint32_t(x < y) ^ flip; },
                 {a, b, *test & 2 ? ~0U : 0});
  });
}

static Row compareFloats(Decoder &d, Row a, Row b) {
  // Counted from 1, their bits say whether they hold for less, equal, greater and unordered.
  std::optional<unsigned> test = d.pick({".lt", ".eq", ".le", ".gt", ".ne", ".ge", ".num", ".nan",
                                         ".ltu", ".equ", ".leu", ".gtu", ".neu", ".geu"});
  if (!test)
    return d.refuse();
  return withFloat(a.isWide, [&]<class T>(T) {
    return d.map(
        [](T x, T y, uint32_t accepted) -> bool {
          return ((x < y) | (x == y) << 1 | (x > y) << 2 | std::isunordered(x, y) << 3) & accepted;
        },
        {a, b, *test + 1});
  });
}

static Row combine(Decoder &d, Row predicate) {
  std::optional<unsigned> how = d.pick({".and", ".or", ".xor"});
  if (!how)
    return predicate;
  return d.map(
      [](uint32_t a, uint32_t b, uint32_t which) {
        return which == 0 ? a & b : which == 1 ? a | b : a ^ b;
      },
      {predicate, d.source(3, Type::Pred), *how});
}

void decodeComparison(Decoder &d) {
  Type type = d.type(d.opcode() == Opcode::Set ? 1 : 0);
  Rows truths;
  if (isFloat(type)) {
    Rows left = readFloats(d, 1, type), right = readFloats(d, 2, type);
    for (auto [a, b] : llvm::zip(left, right))
      truths.push_back(compareFloats(d, a, b));
  } else {
    Row a = d.source(1, type);
    truths.push_back(compareIntegers(d, a, d.source(2, type), type));
  }
  if (d.opcode() == Opcode::Setp)
    return d.resultAndFlag(combine(d, truths[0]), Type::Pred, [&] {
      return combine(d, truths.size() > 1 ? truths[1] : negate(d, truths[0]));
    });

  Type element = elementType(d.type());
  uint64_t one = element == Type::F32    ? 0x3f800000
                 : element == Type::F16  ? 0x3c00
                 : element == Type::Bf16 ? 0x3f80
                                         : ~0U;
  for (Row &truth : truths)
    truth = select(d, combine(d, truth), one, uint64_t(0), false);
  d.result(pack(d, truths, 2)[0]);
}

void decodeSelect(Decoder &d) {
  Row predicate;
  if (d.opcode() == Opcode::Selp)
    predicate = d.source(3, Type::Pred);
  else if (d.type(1) == Type::F32)
    predicate = d.map([](float c) { return c >= 0; }, {readFloats(d, 3, Type::F32)[0]});
  else
    predicate = d.map([](int32_t c) { return c >= 0; }, {d.source(3, Type::S32)});
  Row ifTrue = d.source(1);
  d.result(select(d, predicate, ifTrue, d.source(2), isWide(d.type())));
}

} // namespace ptxopt::emulator
