// Integer arithmetic.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"

#include <algorithm>

namespace ptxopt::emulator {

static Row add(Decoder &d, Row a, Row b) {
  return withWidth(a.isWide,
                   [&]<class T>(T) { return d.map([](T x, T y) { return x + y; }, {a, b}); });
}

static Row subtract(Decoder &d, Row a, Row b) {
  return withWidth(a.isWide,
                   [&]<class T>(T) { return d.map([](T x, T y) { return x - y; }, {a, b}); });
}

static Row addSaturating(Decoder &d, Row a, Row b, int32_t sign) {
  return d.map(
      [](int32_t x, int32_t y, int32_t by) {
        return int32_t(std::clamp<int64_t>(x + int64_t(y) * by, INT32_MIN, INT32_MAX));
      },
      {a, b, uint64_t(sign)});
}

static Row multiplyLow(Decoder &d, Row a, Row b) {
  return withWidth(a.isWide,
                   [&]<class T>(T) { return d.map([](T x, T y) { return x * y; }, {a, b}); });
}

static Row multiplyWide(Decoder &d, Row a, Row b, Type type) {
  if (bitWidth(type) < 32)
    return multiplyLow(d, a, b);
  return isSigned(type) ? d.map([](int32_t x, int32_t y) { return int64_t(x) * y; }, {a, b})
                        : d.map([](uint32_t x, uint32_t y) { return uint64_t(x) * y; }, {a, b});
}

static Row shiftDown(Decoder &d, Row value, unsigned bits) {
  return d.map([](uint64_t x, uint64_t by) { return uint32_t(x >> by); }, {value, bits});
}

static Row multiplyHigh(Decoder &d, Row a, Row b, Type type) {
  if (type == Type::S64)
    return d.mapActive([](int64_t x, int64_t y) { return int64_t(__int128_t(x) * y >> 64); },
                       {a, b});
  if (isWide(type))
    return d.mapActive([](uint64_t x, uint64_t y) { return uint64_t(__uint128_t(x) * y >> 64); },
                       {a, b});
  return shiftDown(d, multiplyWide(d, a, b, type), bitWidth(type));
}

static Row multiply24(Decoder &d, Row a, Row b, Type type) {
  auto cut = [&](Row row) {
    return isSigned(type) ? d.map([](uint32_t x) { return int32_t(x << 8) >> 8; }, {row})
                          : d.map([](uint32_t x) { return x & 0xffffff; }, {row});
  };
  Row left = cut(a), right = cut(b);
  return shiftDown(d, multiplyWide(d, left, right, type), d.pick({".lo", ".hi"}) == 1 ? 16 : 0);
}

static void decodeMultiply(Decoder &d) {
  Type type = d.type(), resultType = type;
  Row a = d.source(1), b = d.source(2), product;
  if (d.opcode() == Opcode::Mul24 || d.opcode() == Opcode::Mad24) {
    product = multiply24(d, a, b, type);
  } else if (d.has(".wide")) {
    product = multiplyWide(d, a, b, type);
    resultType = bitsType(2 * bitWidth(type));
  } else if (d.pick({".lo", ".hi"}) == 1) {
    product = multiplyHigh(d, a, b, type);
  } else if (d.opcode() == Opcode::Mad && !a.isWide) {
    return d.result(
        d.map([](uint32_t x, uint32_t y, uint32_t z) { return x * y + z; }, {a, b, d.source(3)}));
  } else {
    product = multiplyLow(d, a, b);
  }
  if (d.operandCount() > 3) {
    Row c = d.source(3, resultType);
    product = d.has(".sat") ? addSaturating(d, product, c, 1) : add(d, product, c);
  }
  d.result(product, resultType);
}

/// PTX leaves the result of a division by zero open, but it must not trap.
static Row divide(Decoder &d, Row a, Row b, Type type, bool wantsRemainder) {
  return withInteger(type, [&]<class T>(T) {
    return d.mapActive(
        [](T x, T y, bool isRemainder) -> T {
          if (y == 0)
            return T(-1);
          if (std::is_signed_v<T> && y == T(-1))
            return isRemainder ? 0 : -std::make_unsigned_t<T>(x);
          return isRemainder ? x % y : x / y;
        },
        {a, b, wantsRemainder});
  });
}

static Row minimum(Decoder &d, Row a, Input b, Type type) {
  return withInteger(
      type, [&]<class T>(T) { return d.map([](T x, T y) { return std::min(x, y); }, {a, b}); });
}

static Row maximum(Decoder &d, Row a, Input b, Type type) {
  return withInteger(
      type, [&]<class T>(T) { return d.map([](T x, T y) { return std::max(x, y); }, {a, b}); });
}

static Row computeElement(Decoder &d, ArrayRef<Row> in, Type type) {
  auto negate = [&](Row row) { return subtract(d, d.constant(0, row.isWide), row); };
  Opcode opcode = d.opcode();
  if (opcode == Opcode::Neg)
    return negate(in[0]);
  if (opcode == Opcode::Abs)
    return maximum(d, in[0], negate(in[0]), type);
  Row a = in[0], b = in[1];
  switch (opcode) {
  case Opcode::Add:
    return type == Type::S32 && d.has(".sat") ? addSaturating(d, a, b, 1) : add(d, a, b);
  case Opcode::Sub:
    return type == Type::S32 && d.has(".sat") ? addSaturating(d, a, b, -1) : subtract(d, a, b);
  case Opcode::Div:
  case Opcode::Rem:
    return divide(d, a, b, type, opcode == Opcode::Rem);
  case Opcode::Min:
  case Opcode::Max: {
    Row chosen = opcode == Opcode::Min ? minimum(d, a, b, type) : maximum(d, a, b, type);
    return d.has(".relu") ? maximum(d, chosen, uint64_t(0), type) : chosen;
  }
  case Opcode::Sad: {
    Row larger = maximum(d, a, b, type);
    return add(d, subtract(d, larger, minimum(d, a, b, type)), in[2]);
  }
  default:
    return d.refuse();
  }
}

void decodeIntegerArithmetic(Decoder &d) {
  Type type = d.type();
  if (!d.mnemonic().isDescribed() ||
      !(isInteger(type) || type == Type::U16x2 || type == Type::S16x2)) {
    d.refuse();
    return;
  }
  if (llvm::is_contained({Opcode::Mul, Opcode::Mad, Opcode::Mul24, Opcode::Mad24}, d.opcode()))
    return decodeMultiply(d);

  Type element = elementType(type);
  unsigned count = element == type ? 1 : 2;
  std::array<Rows, 2> in;
  for (unsigned index = 1; index < d.operandCount(); ++index) {
    Rows parts = unpack(d, d.source(index), byteSize(element), count);
    for (unsigned part = 0; part < count; ++part)
      in[part].push_back(count == 1 ? parts[part] : d.extend(parts[part], element));
  }
  Rows results;
  for (unsigned part = 0; part < count; ++part)
    results.push_back(computeElement(d, in[part], element));
  d.result(pack(d, results, byteSize(element))[0]);
}

/// The flag is a carry after an addition. After a subtraction it is clear if there was a borrow.
void decodeCarryArithmetic(Decoder &d) {
  Opcode opcode = d.opcode();
  bool subtracts = opcode == Opcode::Sub || opcode == Opcode::Subc;
  Row a = d.source(1), b = d.source(2);
  if (opcode == Opcode::Mad || opcode == Opcode::Madc) {
    a = d.pick({".lo", ".hi"}) == 1 ? multiplyHigh(d, a, b, d.type()) : multiplyLow(d, a, b);
    b = d.source(3);
  }
  Input carry = d.mnemonic().has(Effect::ReadsCarry) ? Input(d.carry()) : Input(subtracts);
  d.result(withWidth(a.isWide, [&]<class T>(T) {
    Row addend = subtracts ? d.map([](T x) { return ~x; }, {b}) : b;
    Row sum = d.map([](T x, T y, uint32_t in) { return x + y + in; }, {a, addend, carry});
    if (d.has(".cc"))
      d.commit(d.carry(), d.map([](T x, T total,
                                   uint32_t in) -> uint32_t { return in ? total <= x : total < x; },
                                {a, sum, carry}));
    return sum;
  }));
}

static Rows extendedParts(Decoder &d, Row word, unsigned bytes, bool hasSign) {
  Type type = bytes == 1 ? (hasSign ? Type::S8 : Type::U8) : (hasSign ? Type::S16 : Type::U16);
  Rows parts = unpack(d, word, bytes, 4 / bytes);
  for (Row &part : parts)
    part = d.extend(part, type);
  return parts;
}

void decodeDotProduct(Decoder &d) {
  Rows left = extendedParts(d, d.source(1), d.opcode() == Opcode::Dp4a ? 1 : 2, isSigned(d.type()));
  Rows right = extendedParts(d, d.source(2), 1, isSigned(d.type(1)));
  unsigned first = left.size() == 2 && d.pick({".lo", ".hi"}) == 1 ? 2 : 0;
  Row sum = d.source(3);
  for (auto [index, part] : llvm::enumerate(left))
    sum = add(d, sum, multiplyLow(d, part, right[first + index]));
  d.result(sum);
}

/// The forms without selectors, which are those that CUDA's intrinsics use.
void decodeVideo(Decoder &d) {
  StringRef name = spelling(d.opcode());
  unsigned count = name.consume_back("4") ? 4 : name.consume_back("2") ? 2 : 1;
  bool compares = name == "vset";
  Type resultType = compares ? Type::U32 : d.type();
  auto parts = [&](unsigned index) {
    Type type = d.type(index - compares);
    Row word = d.source(index, Type::B32);
    Rows rows = count == 1 ? Rows{word} : extendedParts(d, word, 4 / count, isSigned(type));
    for (Row &row : rows)
      row = d.extend(row, type, true);
    return rows;
  };
  static constexpr StringRef names[] = {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vavrg"};
  size_t operation = llvm::find(names, name) - names;
  if (compares)
    operation += d.pick({".eq", ".ne", ".lt", ".le", ".gt", ".ge"}).value_or(0);
  else if (operation == std::size(names))
    d.refuse();

  Rows left = parts(1), right = parts(2), results;
  unsigned bits = 32 / count - isSigned(resultType);
  int64_t highest = (int64_t(1) << bits) - 1, lowest = isSigned(resultType) ? -highest - 1 : 0;
  for (auto [a, b] : llvm::zip(left, right)) {
    Row value = d.mapActive(
        [](int64_t x, int64_t y, uint32_t which) {
          int64_t sum = x + y;
          return std::array<int64_t, 12>{sum,
                                         x - y,
                                         std::abs(x - y),
                                         std::min(x, y),
                                         std::max(x, y),
                                         (sum + (sum >= 0)) >> 1,
                                         x == y,
                                         x != y,
                                         x<y, x <= y, x> y,
                                         x >= y}[which];
        },
        {a, b, operation});
    if (d.has(".sat"))
      value = minimum(d, maximum(d, value, lowest, Type::S64), highest, Type::S64);
    results.push_back(d.resize(value, false));
  }
  if (d.has(".add")) {
    Row sum = d.source(3, Type::B32);
    for (Row value : results)
      sum = add(d, sum, value);
    return d.result(sum, Type::B32);
  }
  if (count == 1 && d.operandCount() > 3)
    d.refuse();
  d.result(pack(d, results, 4 / count)[0], Type::B32);
}

} // namespace ptxopt::emulator
