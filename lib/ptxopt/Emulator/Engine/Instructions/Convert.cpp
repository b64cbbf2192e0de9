// `cvt`.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>

namespace ptxopt::emulator {

float roundToOdd(long double value) {
  float nearest = value;
  if (nearest == value || std::isnan(nearest))
    return nearest;
  uint32_t towardZero = std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value));
  return std::bit_cast<float>(towardZero | 1);
}

/// Rounds a float so that its lowest `bits` are zero.
static uint32_t dropBits(uint32_t value, uint32_t bits, Rounding rounding) {
  uint32_t dropped = (1U << bits) - 1;
  if (std::isnan(std::bit_cast<float>(value)))
    return value & ~dropped;
  bool growsAway = rounding == (value >> 31 ? Rounding::Down : Rounding::Up);
  value += rounding == Rounding::Nearest ? dropped / 2 + (value >> bits & 1) : growsAway * dropped;
  return value & ~dropped;
}

static const llvm::fltSemantics &eightBitFormat(bool hasFourExponentBits) {
  return hasFourExponentBits ? llvm::APFloat::Float8E4M3FN() : llvm::APFloat::Float8E5M2();
}

Row narrowFloat(Decoder &d, Row value, Type type, Rounding rounding) {
  if (type == Type::F16)
    return withRounding(d, rounding, [&] {
      return d.mapActive(
          [](float a) -> uint32_t { return std::bit_cast<uint16_t>(static_cast<_Float16>(a)); },
          {value});
    });
  if (type == Type::Bf16)
    return d.map([](uint32_t a, Rounding how) { return dropBits(a, 16, how) >> 16; },
                 {value, unsigned(rounding)});
  if (bitWidth(type) != 8)
    return value;
  return d.mapActive(
      [](float a, bool isE4m3) -> uint32_t {
        llvm::APFloat number(a);
        bool isInexact = false;
        number.convert(eightBitFormat(isE4m3), llvm::APFloat::rmNearestTiesToEven, &isInexact);
        return std::isnan(a) ? 0x7f : number.bitcastToAPInt().getZExtValue();
      },
      {value, type == Type::E4m3});
}

Row widenFloat(Decoder &d, Row value, Type type) {
  if (type == Type::F16)
    return d.mapActive([](uint16_t a) { return float(std::bit_cast<_Float16>(a)); }, {value});
  if (type == Type::Bf16)
    return d.map([](uint32_t a) { return a << 16; }, {value});
  if (bitWidth(type) != 8)
    return value;
  return d.mapActive(
      [](uint8_t a, bool isE4m3) {
        return llvm::APFloat(eightBitFormat(isE4m3), llvm::APInt(8, a)).convertToFloat();
      },
      {value, type == Type::E4m3});
}

static std::pair<int64_t, uint64_t> rangeOf(unsigned width, bool hasSign) {
  if (hasSign)
    return {llvm::minIntN(width), llvm::maxIntN(width)};
  return {0, llvm::maxUIntN(width)};
}

static Row saturate(Decoder &d, Row value, Type from, unsigned width, bool hasSign) {
  auto [lowest, highest] = rangeOf(width, hasSign);
  return d.map(
      [](uint64_t a, int64_t low, uint64_t high, uint64_t mayBeNegative) -> uint64_t {
        return mayBeNegative && int64_t(a) < 0 ? std::max(int64_t(a), low) : std::min(a, high);
      },
      {d.extend(value, from, true), uint64_t(lowest), highest, isSigned(from)});
}

/// `cvt.pack` saturates two integers, and shifts them into a third.
static void decodePack(Decoder &d) {
  Type to = d.type();
  unsigned width = bitWidth(to);
  bool hasSign = isSigned(to) || to == Type::S4 || to == Type::S2;
  Row packed = d.operandCount() > 3 ? d.source(3, Type::B32) : d.constant(0, false);
  for (unsigned index : {1, 2})
    packed =
        d.map([](uint32_t rest, uint32_t a,
                 uint32_t bits) { return rest << bits | (a & ~(~0U << bits)); },
              {packed, saturate(d, d.source(index, Type::S32), Type::S32, width, hasSign), width});
  d.result(packed, Type::B32);
}

static Row roundToInteger(Decoder &d, Row value) {
  std::optional<unsigned> mode = d.pick({".rni", ".rmi", ".rpi", ".rzi"});
  if (!mode)
    return value;
  return withFloat(value.isWide, [&]<class T>(T) {
    return d.map(
        [](T a, uint32_t how) {
          T nearest = std::nearbyint(a), down = std::floor(a), up = std::ceil(a),
            cut = std::trunc(a);
          return how == 0 ? nearest : how == 1 ? down : how == 2 ? up : cut;
        },
        {value, *mode});
  });
}

static Row toDouble(Decoder &d, Row value) {
  return value.isWide ? value : d.map([](float a) { return double(a); }, {value});
}

static Row floatToInteger(Decoder &d, Row value, Type to) {
  d.has(".sat");
  auto [lowest, highest] = rangeOf(bitWidth(to), isSigned(to));
  uint64_t forNan = value.isWide || isWide(to) ? uint64_t(1) << (bitWidth(to) - 1) : 0;
  return d.mapActive(
      [](double a, int64_t low, uint64_t high, uint64_t nan) -> uint64_t {
        if (std::isnan(a))
          return nan;
        if (a < 0)
          return a <= double(low) ? low : int64_t(a);
        return a >= double(high) ? high : uint64_t(a);
      },
      {toDouble(d, roundToInteger(d, value)), uint64_t(lowest), highest, forNan});
}

static Row integerToFloat(Decoder &d, Row value, Type from, Type to, Rounding rounding) {
  return withInteger(from, [&]<class T>(T) {
    if (bitWidth(to) < 32)
      return d.mapActive([](T a) { return roundToOdd(a); }, {value});
    // The vector code for an unsigned number is only right when it rounds to nearest.
    return withRounding(d, rounding, [&] {
      return withFloat(to == Type::F64, [&]<class F>(F) {
        if constexpr (std::is_same_v<T, int32_t>)
          return d.map([](T a) { return F(a); }, {value});
        else
          return d.mapActive([](T a) { return F(a); }, {value});
      });
    });
  });
}

static Row floatToFloat(Decoder &d, Row value, Type to, Rounding rounding) {
  value = roundToInteger(d, value);
  if (to == Type::F64)
    return toDouble(d, value);
  if (!value.isWide)
    return value;
  if (to != Type::F32)
    return d.mapActive([](double a) { return roundToOdd(a); }, {value});
  return withRounding(
      d, rounding, [&] { return d.map([](double a) { return float(a); }, {value}); },
      d.has(".ftz"));
}

static Row keepFinite(Decoder &d, Row value, Type to) {
  float largest = to == Type::E4m3   ? 448
                  : to == Type::E5m2 ? 57344
                  : to == Type::F16  ? 65504
                  : to == Type::Bf16 ? 0x1.fep127F
                                     : 0x1.ffcp127F;
  return d.map([](float a, float limit) { return a > limit    ? limit
                                                 : a < -limit ? -limit
                                                              : a; },
               {value, std::bit_cast<uint32_t>(largest)});
}

static Row finishFloat(Decoder &d, Row value, Type from, Type to, Rounding rounding) {
  bool keepsNan = from == Type::F64 || (from == Type::Bf16 && to == Type::F32) || d.has(".rna");
  if ((!keepsNan && !isInteger(from)) || d.has(".sat") || d.has(".relu"))
    value = clampFloat(d, value);
  if (d.has(".satfinite"))
    value = keepFinite(d, value, to);
  if (to == Type::Tf32)
    return d.has(".rna")
               ? d.map([](uint32_t a) { return (a << 1 < 0xff000000 ? a + 0x1000 : a) & ~0x1fffU; },
                       {value})
               : d.map([](uint32_t a, Rounding how) { return dropBits(a, 13, how); },
                       {value, unsigned(rounding)});
  value = narrowFloat(d, value, to, rounding);
  return to == Type::F32 && d.has(".ftz") ? flush(d, value, to) : value;
}

void decodeConvert(Decoder &d) {
  if (d.has(".pack") && d.has(".sat"))
    return decodePack(d);
  Type to = elementType(d.type(0)), from = elementType(d.type(1));
  for (Type type : {to, from})
    if (!isInteger(type) && !isFloat(type) &&
        !llvm::is_contained({Type::Tf32, Type::E4m3, Type::E5m2}, type)) {
      d.refuse();
      return;
    }
  if (isInteger(to) && isInteger(from)) {
    Row value = d.source(1, from);
    return d.result(d.has(".sat") ? saturate(d, value, from, bitWidth(to), isSigned(to))
                                  : d.extend(value, from, isWide(to)));
  }

  // Of two operands, the first goes to the upper half.
  Rows values;
  for (unsigned index = d.operandCount() - 1; index > 0; --index)
    llvm::append_range(
        values, unpack(d, d.source(index, d.type(1)), byteSize(from), from == d.type(1) ? 1 : 2));
  bool flushes = d.has(".ftz") && from == Type::F32 && to != Type::F16;
  for (Row &value : values) {
    if (!isInteger(from))
      value = widenFloat(d, flushes ? flush(d, value, from) : value, from);
    if (isInteger(to))
      return d.result(floatToInteger(d, value, to));
    Rounding rounding = roundingOf(d);
    value = isInteger(from) ? integerToFloat(d, value, from, to, rounding)
                            : floatToFloat(d, value, to, rounding);
    value = finishFloat(d, value, from, to, rounding);
  }
  d.result(pack(d, values, byteSize(to))[0]);
}

} // namespace ptxopt::emulator
