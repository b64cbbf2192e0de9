// Logic, shifts and bit fields.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"

#include "llvm/Support/MathExtras.h"

namespace ptxopt::emulator {

template <class T> static constexpr unsigned bitsIn = 8 * sizeof(T);

template <class T, bool IsLeft> static const Op *shiftByConstant(const Op &op, char *rows, Warp &) {
  using Vector [[gnu::vector_size(32)]] = T;
  auto *out = reinterpret_cast<Vector *>(rows + op.out);
  auto *in = reinterpret_cast<Vector *>(rows + op.in[0]);
  unsigned by = op.number;
#pragma GCC unroll 8
  for (unsigned part = 0; part < warpSize * sizeof(T) / sizeof(Vector); ++part)
    out[part] = IsLeft ? in[part] << by : in[part] >> by;
  return op.next();
}

static Row shift(Decoder &d) {
  Row value = d.source(1);
  if (const Operand &by = d.operand(2); by.isLiteral() && by.bits() < bitWidth(d.type()))
    return withInteger(d.type(), [&]<class T>(T) {
      Row out = d.temporary(value.isWide);
      d.emit(d.opcode() == Opcode::Shl ? shiftByConstant<std::make_unsigned_t<T>, true>
                                       : shiftByConstant<T, false>,
             out, value)
          .number = by.bits();
      return out;
    });
  SmallVector<Input, 2> in = {value, d.source(2, Type::U32)};
  if (d.opcode() == Opcode::Shl)
    return withWidth(isWide(d.type()), [&]<class T>(T) {
      return d.map([](T a, T by) { return T(a << by % bitsIn<T>) & -T(by < bitsIn<T>); }, in);
    });
  return withInteger(d.type(), [&]<class T>(T) {
    using U = std::make_unsigned_t<T>;
    if constexpr (std::is_signed_v<T>)
      return d.map([](T a, U by) { return a >> std::min<U>(by, bitsIn<T> - 1); }, in);
    else
      return d.map([](T a, T by) { return a >> by % bitsIn<T> & -T(by < bitsIn<T>); }, in);
  });
}

static Row wrapOrClamp(Decoder &d, unsigned index) {
  Row amount = d.source(index, Type::U32);
  return d.pick({".wrap", ".clamp"}) == 0
             ? d.map([](uint32_t a) { return a % 32; }, {amount})
             : d.map([](uint32_t a) { return std::min(a, 32U); }, {amount});
}

static Row funnelShift(Decoder &d) {
  SmallVector<Input, 3> in = {d.source(1), d.source(2), wrapOrClamp(d, 3)};
  if (d.pick({".l", ".r"}) == 0)
    return d.map(
        [](uint32_t low, uint32_t high, uint32_t by) {
          return uint32_t((uint64_t(high) << 32 | low) << by % 64 >> 32);
        },
        in);
  return d.map([](uint32_t low, uint32_t high,
                  uint32_t by) { return uint32_t((uint64_t(high) << 32 | low) >> by % 64); },
               in);
}

static void decodeTruthTable(Decoder &d) {
  Row value = d.map(
      [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
        uint32_t bits = 0;
        for (unsigned line = 0; line < 8; ++line)
          bits |= -(table >> line & 1) & (line & 4 ? a : ~a) & (line & 2 ? b : ~b) &
                  (line & 1 ? c : ~c);
        return bits;
      },
      {d.source(1), d.source(2), d.source(3), d.source(4)});
  d.resultAndFlag(value, Type::B32, [&] {
    return d.map([](uint32_t a, bool b, bool isOr) { return isOr ? a || b : a && b; },
                 {value, d.source(5, Type::Pred), d.pick({".and", ".or"}) == 1});
  });
}

void decodeLogic(Decoder &d) {
  Opcode opcode = d.opcode();
  if (opcode == Opcode::Lop3)
    return decodeTruthTable(d);
  if (opcode == Opcode::Shf)
    return d.result(funnelShift(d));
  if (opcode == Opcode::Shl || opcode == Opcode::Shr)
    return d.result(shift(d));
  d.result(withWidth(isWide(d.type()), [&]<class T>(T) {
    switch (opcode) {
    case Opcode::Not:
      return d.map([](T a) { return ~a; }, d.sources());
    case Opcode::Cnot:
      return d.map([](T a) { return T(!a); }, d.sources());
    case Opcode::And:
      return d.map([](T a, T b) { return a & b; }, d.sources());
    case Opcode::Or:
      return d.map([](T a, T b) { return a | b; }, d.sources());
    default:
      return d.map([](T a, T b) { return a ^ b; }, d.sources());
    }
  }));
}

template <class T> static T lowBits(T count) {
  return T(T(1) << count % bitsIn<T> & -T(count < bitsIn<T>)) - 1;
}

/// A 32-bit field takes its position and length from their low bytes.
template <class T> static T fieldNumber(uint32_t value) {
  return sizeof(T) == 4 ? value & 0xff : value;
}

static Row extractField(Decoder &d) {
  return withInteger(d.type(), [&]<class T>(T) {
    using U = std::make_unsigned_t<T>;
    return d.map(
        [](T a, uint32_t at, uint32_t size) -> U {
          U position = fieldNumber<U>(at), length = fieldNumber<U>(size), mask = lowBits(length);
          U field = a >> std::min<U>(position, bitsIn<T> - 1);
          if constexpr (std::is_unsigned_v<T>)
            return position < bitsIn<T> ? field & mask : 0;
          bool isNegative = length && field >> std::min<U>(length - 1, bitsIn<T> - 1) & 1;
          return isNegative ? field | ~mask : field & mask;
        },
        {d.source(1), d.source(2, Type::U32), d.source(3, Type::U32)});
  });
}

static Row insertField(Decoder &d) {
  return withWidth(isWide(d.type()), [&]<class T>(T) {
    return d.map(
        [](T field, T into, uint32_t at, uint32_t size) {
          T position = fieldNumber<T>(at);
          T mask = position < bitsIn<T> ? lowBits(fieldNumber<T>(size)) << position : 0;
          return (into & ~mask) | (field << position % bitsIn<T> & mask);
        },
        {d.source(1), d.source(2), d.source(3, Type::U32), d.source(4, Type::U32)});
  });
}

static Row permute(Decoder &d) {
  // The four selectors that each mode stands for.
  static constexpr uint64_t selectors[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                           0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                           0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Row selector = d.source(3);
  if (std::optional<unsigned> mode = d.pick({".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"}))
    selector = d.map([](uint32_t c, uint64_t four) { return uint32_t(four >> c % 4 * 16); },
                     {selector, selectors[*mode]});
  return d.map(
      [](uint32_t a, uint32_t b, uint32_t c) {
        uint32_t bytes = 0;
        for (unsigned index = 0; index < 4; ++index, c >>= 4) {
          uint32_t byte = (c & 4 ? b : a) >> c % 4 * 8 & 0xff;
          bytes |= (c & 8 ? (byte >> 7) * 0xff : byte) << 8 * index;
        }
        return bytes;
      },
      {d.source(1), d.source(2), selector});
}

static uint32_t findNthSetBit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0)
    return base < 32 && hasLane(mask, base) ? base : ~0U;
  int64_t left = std::abs(int64_t(offset));
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1)
    if (hasLane(mask, position) && --left == 0)
      return position;
  return ~0U;
}

static Row countBits(Decoder &d) {
  Row value = d.source(1);
  unsigned width = bitWidth(d.type());
  if (d.opcode() == Opcode::Popc)
    return d.mapActive([](uint64_t a) { return std::popcount(a); }, {value});
  if (d.opcode() == Opcode::Clz)
    return d.mapActive([](uint64_t a, int bits) { return bits - int(std::bit_width(a)); },
                       {value, width});
  return d.mapActive(
      [](int64_t a, int bits, bool hasSign, bool wantsShift) {
        int highest = int(std::bit_width(uint64_t(hasSign && a < 0 ? ~a : a))) - 1;
        return wantsShift && highest >= 0 ? bits - 1 - highest : highest;
      },
      {d.extend(value, d.type(), true), width, isSigned(d.type()), d.has(".shiftamt")});
}

void decodeBitField(Decoder &d) {
  switch (d.opcode()) {
  case Opcode::Brev:
    return d.result(withWidth(isWide(d.type()), [&]<class T>(T) {
      return d.mapActive([](T a) { return llvm::reverseBits(a); }, d.sources());
    }));
  case Opcode::Szext:
    return d.result(d.map(
        [](uint32_t a, uint32_t bits, bool hasSign) {
          uint32_t mask = lowBits(bits);
          return hasSign && (a & mask & ~(mask >> 1)) ? a | ~mask : a & mask;
        },
        {d.source(1), wrapOrClamp(d, 2), isSigned(d.type())}));
  case Opcode::Bmsk:
    return d.result(
        d.map([](uint32_t at, uint32_t size) { return lowBits(at + size) & ~lowBits(at); },
              {wrapOrClamp(d, 1), wrapOrClamp(d, 2)}));
  case Opcode::Bfe:
    return d.result(extractField(d));
  case Opcode::Bfi:
    return d.result(insertField(d));
  case Opcode::Fns:
    return d.result(d.mapActive([](uint32_t mask, uint32_t base,
                                   int32_t offset) { return findNthSetBit(mask, base, offset); },
                                d.sources()));
  case Opcode::Prmt:
    return d.result(permute(d));
  default:
    return d.result(countBits(d), Type::U32);
  }
}

} // namespace ptxopt::emulator
