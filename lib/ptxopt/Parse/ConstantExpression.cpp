#include "ptxopt/Parse/ConstantExpression.h"

#include <bit>

namespace ptxopt::parse {

using namespace token;

unsigned precedence(size_t binaryOperator) {
  switch (binaryOperator) {
  case OR:
    return 1;
  case AND:
    return 2;
  case BAR:
    return 3;
  case CARET:
    return 4;
  case AMPERSAND:
    return 5;
  case EQUAL:
  case NOT_EQUAL:
    return 6;
  case SHIFT_LEFT:
  case SHIFT_RIGHT:
    return 8;
  case PLUS:
  case MINUS:
    return 9;
  case STAR:
  case SLASH:
  case PERCENT:
    return 10;
  default:
    return 7;
  }
}

static Operand integer(uint64_t bits, bool isUnsigned) {
  return Operand::literal(Operand::Kind::Integer, bits)
      .withFlags(isUnsigned ? Operand::Unsigned : 0);
}

static Operand real(double value) {
  return Operand::literal(Operand::Kind::Float64, std::bit_cast<uint64_t>(value));
}

template <class T> static std::optional<Operand> compare(size_t op, T left, T right) {
  switch (op) {
  case LESS:
    return Operand::integer(left < right);
  case GREATER:
    return Operand::integer(left > right);
  case LESS_EQUAL:
    return Operand::integer(left <= right);
  case GREATER_EQUAL:
    return Operand::integer(left >= right);
  case EQUAL:
    return Operand::integer(left == right);
  case NOT_EQUAL:
    return Operand::integer(left != right);
  default:
    return std::nullopt;
  }
}

static Operand evaluateReal(const Token &op, double left, double right) {
  if (auto result = compare(op.kind, left, right))
    return *result;
  switch (op.kind) {
  case PLUS:
    return real(left + right);
  case MINUS:
    return real(left - right);
  case STAR:
    return real(left * right);
  case SLASH:
    if (right == 0)
      fail(op, "division by zero");
    return real(left / right);
  default:
    fail(op, "'" + op.text + "' needs integers");
  }
}

static Operand evaluateInteger(const Token &op, Operand left, Operand right) {
  bool isUnsigned = left.has(Operand::Unsigned) || right.has(Operand::Unsigned);
  uint64_t a = left.bits(), b = right.bits();
  auto signedA = static_cast<int64_t>(a), signedB = static_cast<int64_t>(b);
  if (auto result = isUnsigned ? compare(op.kind, a, b) : compare(op.kind, signedA, signedB))
    return *result;
  if ((op.kind == SLASH || op.kind == PERCENT) && b == 0)
    fail(op, "division by zero");

  switch (op.kind) {
  case PLUS:
    return integer(a + b, isUnsigned);
  case MINUS:
    return integer(a - b, isUnsigned);
  case STAR:
    return integer(a * b, isUnsigned);
  case SLASH:
    if (isUnsigned)
      return integer(a / b, true);
    return integer(signedB == -1 ? -a : signedA / signedB, false);
  case PERCENT:
    return integer(a % b, true);
  case SHIFT_LEFT:
    return integer(a << (b & 63), left.has(Operand::Unsigned));
  case SHIFT_RIGHT:
    if (left.has(Operand::Unsigned))
      return integer(a >> (b & 63), true);
    return integer(signedA >> (b & 63), false);
  case AMPERSAND:
    return integer(a & b, isUnsigned);
  case CARET:
    return integer(a ^ b, isUnsigned);
  case BAR:
    return integer(a | b, isUnsigned);
  case AND:
    return Operand::integer(a && b);
  default:
    return Operand::integer(a || b);
  }
}

Operand evaluateBinary(const Token &op, Operand left, Operand right) {
  if (left.is(Operand::Kind::Float32) || right.is(Operand::Kind::Float32))
    fail(op, "a 0f literal cannot be part of an expression");
  if (left.kind() != right.kind())
    fail(op, "'" + op.text + "' cannot mix an integer with a floating-point number");
  if (left.is(Operand::Kind::Integer))
    return evaluateInteger(op, left, right);
  return evaluateReal(op, std::bit_cast<double>(left.bits()), std::bit_cast<double>(right.bits()));
}

Operand evaluateUnary(size_t op, Operand value, const char *position) {
  if (op == PLUS)
    return value;
  uint64_t bits = value.bits();
  if (value.is(Operand::Kind::Integer)) {
    if (op == MINUS)
      return integer(-bits, value.has(Operand::Unsigned));
    return op == NOT ? Operand::integer(!bits) : integer(~bits, true);
  }
  if (op != MINUS)
    fail(position, "this operator needs an integer");
  unsigned signBit = value.is(Operand::Kind::Float32) ? 31 : 63;
  return Operand::literal(value.kind(), bits ^ uint64_t(1) << signBit);
}

} // namespace ptxopt::parse
