// Floating-point arithmetic. The 16-bit types are computed as floats, and then rounded.
//
// An approximate instruction gives the correctly rounded result, which is within its bounds.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"

#include <cmath>
#include <limits>

namespace ptxopt::emulator {

static constexpr float canonicalNan = std::bit_cast<float>(0x7fffffff);

Type elementType(Type type) {
  switch (type) {
  case Type::F16x2:
    return Type::F16;
  case Type::Bf16x2:
    return Type::Bf16;
  case Type::F32x2:
    return Type::F32;
  case Type::U16x2:
    return Type::U16;
  case Type::S16x2:
    return Type::S16;
  case Type::E4m3x2:
    return Type::E4m3;
  case Type::E5m2x2:
    return Type::E5m2;
  default:
    return type;
  }
}

bool isFloat(Type type) {
  return typeClass(elementType(type)) == TypeClass::Float || elementType(type) == Type::Bf16;
}

Rounding roundingOf(Decoder &d) {
  return Rounding(d.pick({".rn", ".rm", ".rp", ".rz"}).value_or(0));
}

static const Op *setMode(const Op &op, char *, Warp &) {
  constexpr unsigned allExceptionsMasked = 0x1f80;
  __builtin_ia32_ldmxcsr(allExceptionsMasked | op.number);
  return op.next();
}

Row withRounding(Decoder &d, Rounding rounding, function_ref<Row()> make, bool flushes) {
  constexpr unsigned roundingField = 13, flushInputsAndResults = 0x8040;
  unsigned mode = unsigned(rounding) << roundingField | (flushes ? flushInputsAndResults : 0);
  if (!mode)
    return make();
  d.emit(setMode).number = mode;
  Row value = make();
  d.emit(setMode);
  return value;
}

Row flush(Decoder &d, Row value, Type type) {
  uint64_t exponent = type == Type::F16    ? 0x7c00
                      : type == Type::Bf16 ? 0x7f80
                      : type == Type::F32  ? 0x7f80'0000
                                           : 0x7ff0'0000'0000'0000;
  return withWidth(value.isWide, [&]<class T>(T) {
    return d.map([](T a, T field, T sign) { return a & field ? a : a & sign; },
                 {value, exponent, uint64_t(1) << (bitWidth(type) - 1)});
  });
}

Row clampFloat(Decoder &d, Row value) {
  if (d.has(".sat"))
    return withFloat(value.isWide, [&]<class T>(T) {
      return d.map([](T a) { return a > 0 ? (a < 1 ? a : T(1)) : T(0); }, {value});
    });
  if (value.isWide)
    return value;
  if (d.has(".relu"))
    value = d.map([](float a) { return a <= 0 ? 0 : a; }, {value});
  return d.map([](float a) { return std::isnan(a) ? canonicalNan : a; }, {value});
}

Rows readFloats(Decoder &d, unsigned index, Type type) {
  Type element = elementType(type);
  Rows parts = unpack(d, d.source(index, type), byteSize(element), element == type ? 1 : 2);
  for (Row &part : parts)
    part = widenFloat(d, d.has(".ftz") ? flush(d, part, element) : part, element);
  return parts;
}

/// Applies `compute` to each element of the operands, and writes the result.
static void computeFloats(Decoder &d, function_ref<Row(ArrayRef<Input>)> compute) {
  Type element = elementType(d.type());
  if (!d.mnemonic().isDescribed() || d.mnemonic().types().size() != 1 || !isFloat(element)) {
    d.refuse();
    return;
  }
  // A result is flushed if it would be subnormal with an exponent of any range, as the host does
  // it.
  bool hostFlushes = d.type() == Type::F32 && d.has(".ftz") &&
                     llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma,
                                         Opcode::Mad, Opcode::Div, Opcode::Rcp},
                                        d.opcode());
  SmallVector<Rows, 3> operands;
  for (unsigned index = 1; index < d.operandCount(); ++index)
    operands.push_back(hostFlushes ? Rows{d.source(index)} : readFloats(d, index, d.type()));
  Rows results;
  for (size_t part = 0; part < operands[0].size(); ++part) {
    SmallVector<Input, 3> in;
    for (const Rows &operand : operands)
      in.push_back(operand[part]);
    Row value =
        clampFloat(d, withRounding(d, roundingOf(d), [&] { return compute(in); }, hostFlushes));
    if (element == Type::F16 && d.has(".ftz"))
      value = d.map([](float a) { return std::abs(a) < 0x0.fffp-14F ? a * 0 : a; }, {value});
    value = narrowFloat(d, value, element);
    results.push_back(d.has(".ftz") && !hostFlushes ? flush(d, value, element) : value);
  }
  d.result(pack(d, results, byteSize(element))[0]);
}

/// For 16-bit operands, whose product a double holds exactly.
static float fusedForNarrowing(float a, float b, float c) {
  double product = double(a) * b, sum = product + c, part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  if (error != 0 && std::isfinite(sum))
    return roundToOdd(std::nextafter(static_cast<long double>(sum), error * INFINITY));
  return roundToOdd(sum);
}

template <class T> static Row extreme(Decoder &d, Input a, Input b) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  return d.map(
      [](T x, T y, Bits isMax, Bits keepsNan) {
        // Of equal numbers, only zeros differ, and -0 is the smaller.
        Bits left = std::bit_cast<Bits>(x), right = std::bit_cast<Bits>(y);
        T same = std::bit_cast<T>(isMax ? left & right : left | right);
        T ordered = x == y ? same : (x < y) == !isMax ? x : y;
        T ifNan = keepsNan || (std::isnan(x) && std::isnan(y)) ? y + x : std::isnan(x) ? y : x;
        return std::isunordered(x, y) ? ifNan : ordered;
      },
      {a, b, d.opcode() == Opcode::Max, d.has(".NaN")});
}

template <class T> static Row absolute(Decoder &d, Input a) {
  return d.map([](T x) { return std::isnan(x) ? x + x : std::abs(x); }, a);
}

template <class T> static Row minimumOrMaximum(Decoder &d, ArrayRef<Input> in) {
  auto operand = [&](size_t index) {
    return d.has(".abs") ? absolute<T>(d, in[index]) : in[index];
  };
  Row value = extreme<T>(d, operand(0), operand(1));
  if (in.size() > 2)
    value = extreme<T>(d, value, operand(2));
  if (!d.has(".xorsign"))
    return value;
  return d.map([](uint32_t a, uint32_t x, uint32_t y) { return a | ((x ^ y) & 1U << 31); },
               {value, in[0], in[1]});
}

template <class T> static Row arithmetic(Decoder &d, ArrayRef<Input> in) {
  switch (d.opcode()) {
  case Opcode::Abs:
    return absolute<T>(d, in[0]);
  case Opcode::Neg:
    return d.map([](T a) { return std::isnan(a) ? a + a : -a; }, in);
  case Opcode::Add:
    return d.map([](T a, T b) { return a + b; }, in);
  case Opcode::Sub:
    return d.map([](T a, T b) { return a - b; }, in);
  case Opcode::Mul:
    return d.map([](T a, T b) { return a * b; }, in);
  case Opcode::Fma:
  case Opcode::Mad:
    if (bitWidth(elementType(d.type())) == 16)
      return d.mapActive([](float a, float b, float c) { return fusedForNarrowing(a, b, c); }, in);
    return d.map([](T a, T b, T c) { return std::fma(a, b, c); }, in);
  case Opcode::Div:
    if (d.pick({".approx", ".full"}) == 0)
      return d.map(
          [](float a, float b) {
            return std::abs(b) > 0x1p126F ? a * (b > 0 ? 0.F : -0.F) : a / b;
          },
          in);
    return d.map([](T a, T b) { return a / b; }, in);
  case Opcode::Min:
  case Opcode::Max:
    return minimumOrMaximum<T>(d, in);
  default:
    return d.refuse();
  }
}

void decodeFloatArithmetic(Decoder &d) {
  bool isDouble = d.type() == Type::F64;
  if (d.opcode() == Opcode::Copysign)
    return d.result(withFloat(isDouble, [&]<class T>(T) {
      return d.map([](T sign, T value) { return std::copysign(value, sign); }, d.sources());
    }));
  computeFloats(d, [&](ArrayRef<Input> in) {
    return withFloat(isDouble, [&]<class T>(T) { return arithmetic<T>(d, in); });
  });
}

/// The first guesses at a double's reciprocal and root read and write only the upper 32 bits.
static Row upperHalf(Decoder &d, Input value) {
  return d.map(
      [](uint64_t a) {
        a = a >> 32 << 32;
        return std::isnan(std::bit_cast<double>(a)) ? uint64_t(INT32_MAX) << 32 : a;
      },
      value);
}

static Row function(Decoder &d, Input a) {
  bool isDouble = d.type() == Type::F64, isApproximate = d.has(".approx");
  bool isGuess = isDouble && isApproximate && d.has(".ftz");
  if (isGuess)
    a = upperHalf(d, a);
  Row value;
  switch (d.opcode()) {
  case Opcode::Rcp:
    value = withFloat(isDouble, [&]<class T>(T) { return d.map([](T x) { return 1 / x; }, a); });
    return isGuess ? upperHalf(d, value) : value;
  case Opcode::Sqrt:
    return withFloat(isDouble,
                     [&]<class T>(T) { return d.map([](T x) { return std::sqrt(x); }, a); });
  case Opcode::Rsqrt:
    value = withFloat(isDouble, [&]<class T>(T) {
      return d.map([](T x) { return T(1 / std::sqrt(double(x))); }, a);
    });
    return isGuess ? upperHalf(d, value) : value;
  case Opcode::Sin:
    return d.mapActive([](float x) { return std::sin(x); }, a);
  case Opcode::Cos:
    return d.mapActive([](float x) { return std::cos(x); }, a);
  case Opcode::Lg2:
    return d.mapActive([](float x) { return std::log2(x); }, a);
  case Opcode::Ex2:
    return d.mapActive([](float x) { return std::exp2(x); }, a);
  default:
    return d.mapActive([](float x) { return std::tanh(x); }, a);
  }
}

void decodeFloatFunction(Decoder &d) {
  computeFloats(d, [&](ArrayRef<Input> in) { return function(d, in[0]); });
}

void decodeFloatTest(Decoder &d) {
  constexpr unsigned nan = 1 << FP_NAN, infinite = 1 << FP_INFINITE, subnormal = 1 << FP_SUBNORMAL,
                     normal = 1 << FP_NORMAL | 1 << FP_ZERO;
  constexpr unsigned classes[] = {normal | subnormal, infinite, ~nan, nan, normal, subnormal};
  std::optional<unsigned> test =
      d.pick({".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal"});
  d.result(
      withFloat(isWide(d.type()),
                [&]<class T>(T) {
                  return d.mapActive(
                      [](T a, uint32_t wanted) -> bool { return wanted >> std::fpclassify(a) & 1; },
                      {d.source(1), classes[test.value_or(0)]});
                }),
      Type::Pred);
}

} // namespace ptxopt::emulator
