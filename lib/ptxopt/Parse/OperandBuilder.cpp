#include "ptxopt/Parse/OperandBuilder.h"

#include "ptxopt/Parse/ConstantExpression.h"

#include <bit>
#include <charconv>

namespace ptxopt::parse {

using Kind = Operand::Kind;

void OperandBuilder::integer(const Token &token) {
  uint64_t value = integerValue(token);
  unsigned flags = 0;
  if (token.text.back() == 'U' || value > uint64_t(INT64_MAX))
    flags |= Operand::Unsigned;
  if (token.text.size() > 2 && (token.text[1] == 'x' || token.text[1] == 'X'))
    flags |= Operand::Hex;
  push(Operand::literal(Kind::Integer, value).withFlags(flags), token);
}

void OperandBuilder::floatBits(const Token &token) {
  uint64_t bits = 0;
  std::from_chars(token.text.begin() + 2, token.text.end(), bits, 16);
  push(Operand::literal(token.kind == token::FLOAT32_BITS ? Kind::Float32 : Kind::Float64, bits),
       token);
}

void OperandBuilder::decimalFloat(const Token &token) {
  double value = 0;
  if (std::from_chars(token.text.begin(), token.text.end(), value).ec != std::errc())
    fail(token, "this number is out of the range of .f64");
  push(Operand::literal(Kind::Float64, std::bit_cast<uint64_t>(value)), token);
}

Operand OperandBuilder::resolve(StringRef name, StringRef fullName) {
  if (Symbol *symbol = scopes_.lookUp(name))
    return symbol;
  if (name[0] == '%')
    if (SpecialRegister *special = scopes_.specialRegister(name, fullName))
      return special;
  deferred_ = true;
  return &scopes_.defer(name, name.begin());
}

void OperandBuilder::reference(const Token &token) {
  if (inSection)
    return debugName(token);
  push(resolve(token.text, token.text), token);
}

void OperandBuilder::dottedReference(const Token &token) {
  StringRef name = token.text.substr(0, token.text.find('.'));
  push(resolve(name, token.text), token);
  if (!stack_.back().plain<SpecialRegister>())
    select({token::WORD, token.text.drop_front(name.size())});
}

void OperandBuilder::debugName(const Token &token) {
  push(&scopes_.defer(token.text, token.text.begin()), token);
}

/// Nothing is printed in parentheses, so only such a symbol can be part of a larger operand.
static bool isBareName(Operand operand) {
  return operand.is(Kind::Symbol) && !operand.offset() && !operand.has(Operand::ZeroOffset) &&
         !operand.has(Operand::Generic);
}

void OperandBuilder::select(const Token &token) {
  stack_.back() = withoutParentheses(stack_.back());
  if (!isBareName(stack_.back()) &&
      !llvm::is_contained({Kind::Address, Kind::Brackets, Kind::Index, Kind::Select},
                          stack_.back().kind()))
    fail(token, "only a name or an address can have '" + token.text + "'");
  if (auto *special = stack_.back().plain<SpecialRegister>()) {
    StringRef name = special->name();
    stack_.back() = scopes_.specialRegister(name.split('.').first, (name + token.text).str());
    return;
  }
  // In `-r.b0` the sign belongs to the whole.
  unsigned flags = stack_.back().flags();
  stack_.back() = stack_.back().withFlags(0);
  word(token);
  combine(Kind::Select);
  stack_.back() = stack_.back().withFlags(flags);
}

void OperandBuilder::assignment() {
  // The names in `filter_mode = nearest` are not symbols.
  for (Operand &side : all().take_back(2))
    if (side.symbol())
      side = Operand::word(side.symbol()->name());
  combine(Kind::Assignment);
}

void OperandBuilder::needGeneric(const Token &token) {
  if (token.text != "generic")
    fail(token.text.end(), "expected ',' or ';' after '" + token.text + "', found '('");
}

void OperandBuilder::generic() {
  Operand operand = pop();
  if (!operand.is(Kind::Symbol) || (operand.flags() & ~Operand::ZeroOffset))
    fail(position_, "'generic' takes the name of a variable");
  stack_.push_back(operand.withFlags(Operand::Generic));
}

void OperandBuilder::unary(size_t op) {
  // ptxas takes `-(0f3F800000)`, and makes -0.0 of it.
  if (op != token::PLUS && stack_.back().is(Kind::List) &&
      withoutParentheses(stack_.back()).is(Kind::Float32))
    fail(position_, "a 0f literal cannot be part of an expression");
  Operand operand = pop();
  if (operand.isLiteral())
    return stack_.push_back(evaluateUnary(op, operand, position_));
  bool isName = operand.is(Kind::Symbol) || operand.is(Kind::Select);
  if (!isName || operand.flags() || (op != token::NOT && op != token::MINUS))
    fail(position_, "this operator needs a constant");
  stack_.push_back(operand.withFlags(op == token::NOT ? Operand::Not : Operand::Minus));
}

void OperandBuilder::cast() {
  Operand value = pop();
  StringRef type = pop().text();
  if ((type != ".s64" && type != ".u64") || !value.is(Kind::Integer))
    fail(type.begin(), "a cast must be of an integer, to .s64 or .u64");
  stack_.push_back(value.withFlags(type == ".u64" ? Operand::Unsigned : 0));
}

void OperandBuilder::conditional() {
  Operand otherwise = pop(), then = pop(), condition = pop();
  // As in binaryOperator, `name+1 ? 2 : 3` is `name+2`.
  std::optional<Operand> base;
  if (condition.is(Kind::Symbol) && (condition.offset() || condition.has(Operand::ZeroOffset))) {
    base = Operand(condition.symbol()).withFlags(condition.flags() & Operand::Generic);
    condition = Operand::integer(condition.offset());
  }
  if (!condition.is(Kind::Integer) || !then.isLiteral() || then.kind() != otherwise.kind())
    fail(position_, "'?:' needs an integer and two constants of one type");
  Operand chosen = condition.bits() ? then : otherwise;
  if (base && !chosen.is(Kind::Integer))
    fail(position_, "an offset must be an integer");
  stack_.push_back(base ? add(*base, chosen) : chosen);
}

void OperandBuilder::binaryOperator(const Token &op) {
  // All that follows `name+` is the offset, so `name+1<<2` is `name+4`.
  auto startsOffset = [&] {
    return operators_.back().kind == token::PLUS && stack_[stack_.size() - 2].is(Kind::Symbol);
  };
  while (operators_.size() != chains_.back() && !startsOffset() &&
         precedence(operators_.back().kind) >= precedence(op.kind))
    reduce();
  operators_.push_back(op);
}

void OperandBuilder::endChain() {
  for (size_t first = chains_.pop_back_val(); operators_.size() != first;)
    reduce();
}

Operand OperandBuilder::add(Operand base, Operand offset) {
  if (base.is(Kind::Sum))
    return add(base.elements()[0], Operand::integer(base.elements()[1].bits() + offset.bits()));
  if (base.is(Kind::Symbol)) {
    auto total = static_cast<int64_t>(base.offset() + offset.bits());
    bool fits = llvm::isInt<32>(total);
    base.setOffset(fits ? total : 0);
    if (fits)
      return total ? base : base.withFlags(base.flags() | Operand::ZeroOffset);
    offset = Operand::integer(total);
  }
  return composite(Kind::Sum, {base, offset});
}

void OperandBuilder::addOffset() {
  Operand offset = pop();
  stack_.back() = add(stack_.back(), offset);
}

void OperandBuilder::reduce() {
  Token op = operators_.pop_back_val();
  Operand right = pop(), left = pop();
  auto isName = [](Operand operand) { return isBareName(operand) || operand.is(Kind::Sink); };
  bool isOffset = right.is(Kind::Integer) && !left.is(Kind::Sink) && !left.is(Kind::List);

  if (left.isLiteral() && right.isLiteral())
    stack_.push_back(evaluateBinary(op, left, right));
  else if (op.kind == token::PLUS && isOffset)
    stack_.push_back(add(left, right));
  else if (op.kind == token::MINUS && isOffset)
    stack_.push_back(add(left, evaluateUnary(token::MINUS, right, position_)));
  else if (op.kind == token::MINUS && inSection && isName(left) && isName(right))
    stack_.push_back(composite(Kind::Difference, {left, right}));
  else if (op.kind == token::BAR && isName(left) && isName(right))
    stack_.push_back(composite(Kind::Pair, {left, right}));
  else
    fail(op, "'" + op.text + "' needs constants");
}

Operand OperandBuilder::composite(Kind kind, ArrayRef<Operand> elements) {
  // Passes walk operands by recursion. No real one is more than four deep.
  constexpr unsigned maxDepth = 16;
  Operand operand = module_.composite(kind, elements);
  if (operand.depth() > maxDepth)
    fail(position_, "an operand cannot nest deeper than " + Twine(maxDepth) + " levels");
  return operand;
}

void OperandBuilder::combine(Kind kind) {
  Operand right = pop(), left = pop();
  stack_.push_back(composite(kind, {left, right}));
}

void OperandBuilder::closeGroup(Kind kind) {
  size_t first = groups_.pop_back_val();
  for (Operand &element : all().drop_front(first))
    element = withoutParentheses(element);
  Operand group = composite(kind, all().drop_front(first));
  stack_.truncate(first);
  stack_.push_back(group);
}

void OperandBuilder::closeBrackets() {
  Operand &last = stack_.back();
  if (stack_.size() - groups_.back() != 1 || !last.is(Kind::Symbol) ||
      (last.flags() & ~Operand::ZeroOffset))
    return closeGroup(Kind::Brackets);
  groups_.pop_back();
  last = Operand::address(last.symbol(), last.offset()).withFlags(last.flags());
}

MutableArrayRef<Operand> OperandBuilder::take() {
  MutableArrayRef<Operand> operands = module_.copy<Operand>(stack_);
  clear();
  return operands;
}

void OperandBuilder::failUndefined(const UnresolvedName &name) {
  fail(name.position, "use of undefined name '" + name.name() + "'");
}

void OperandBuilder::needResolved(const Operand &operand) {
  operand.forEachLeaf([](const Operand &leaf) {
    if (auto *name = dyn_cast_if_present<UnresolvedName>(leaf.symbol()))
      failUndefined(*name);
  });
}

} // namespace ptxopt::parse
