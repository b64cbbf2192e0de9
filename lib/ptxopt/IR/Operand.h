// One operand of an instruction, or one value of an initializer.

#pragma once

#include "ptxopt/ISA/Types.h"

#include <cassert>

namespace ptxopt {

class Register;
class Symbol;

/// A value of 16 bytes that is passed around by copy. A composite operand points
/// to its elements, which the module owns: see Module::composite and Module::clone.
class Operand {
public:
  enum class Kind : uint8_t {
    /// `_`
    Sink,
    /// `%r1`, `!%p`, `f`, `table+8`, `generic(x)`, `$L__BB0_1`
    Symbol,
    /// `[%rd1+8]`, `[x]`
    Address,
    Integer,
    Float32,
    Float64,
    /// Text that names no symbol: `.debug_line`, `"nounroll"`, `clamp_to_edge`.
    Word,

    // The rest are composite.

    /// `{a, b}`
    Vector,
    /// `(a, b)`. In a normalized function, also the labels of a `brx`.
    List,
    /// `p|q`
    Pair,
    /// Any address that is not of kind Address: `[16]`, `[texture, {x, y}]`.
    Brackets,
    /// `array[i]`
    Index,
    /// `v.x`, `r.b0`, `[a].unified`: an operand and a Word.
    Select,
    /// `a+b`, where the second does not fit in the offset of a Symbol.
    Sum,
    /// `end-begin`
    Difference,
    /// `0xFF00(f)`: the mask and the value.
    ByteMask,
    /// `filter_mode = nearest`
    Assignment,
    /// A `.param` argument or result of a folded call: the variable that gives
    /// its shape, then its Fields. See CallSite.
    Packed,
    /// One scalar of a Packed operand, with a type and an offset.
    Field,
  };

  enum Flag : uint8_t {
    /// `!p`
    Not = 1,
    /// `-r`
    Minus = 2,
    /// `generic(x)`
    Generic = 4,
    /// An integer whose type is .u64 rather than .s64.
    Unsigned = 8,
    /// An integer that prints in hexadecimal.
    Hex = 16,
    /// `[r+0]`, for which ptxas emits an addition when it does not optimize.
    ZeroOffset = 32,
  };

  Operand() = default;
  Operand(Symbol *symbol, int32_t offset = 0)
      : kind_(Kind::Symbol), number_(offset), symbol_(symbol) {}

  static Operand address(Symbol *base, int32_t offset = 0) {
    Operand operand(base, offset);
    operand.kind_ = Kind::Address;
    return operand;
  }
  static Operand integer(int64_t value) { return literal(Kind::Integer, value); }
  /// An integer, or the bits of a floating-point number.
  static Operand literal(Kind kind, uint64_t bits) {
    Operand operand;
    operand.kind_ = kind;
    operand.bits_ = bits;
    return operand;
  }
  /// `text` must outlive the operand: see Module::save.
  static Operand word(StringRef text) {
    Operand operand;
    operand.kind_ = Kind::Word;
    operand.number_ = static_cast<int32_t>(text.size());
    operand.text_ = text.data();
    return operand;
  }

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool isComposite() const { return kind_ >= Kind::Vector; }
  bool isLiteral() const { return kind_ >= Kind::Integer && kind_ <= Kind::Float64; }

  bool has(Flag flag) const { return flags_ & flag; }
  uint8_t flags() const { return flags_; }
  [[nodiscard]] Operand withFlags(unsigned flags) const {
    Operand operand = *this;
    operand.flags_ = flags;
    return operand;
  }
  /// `!p` for `p`, and `p` for `!p`.
  [[nodiscard]] Operand negated() const { return withFlags(flags_ ^ Not); }

  /// The symbol of a Symbol or the base of an Address, and otherwise null.
  Symbol *symbol() const { return is(Kind::Symbol) || is(Kind::Address) ? symbol_ : nullptr; }
  void setSymbol(Symbol *symbol) {
    assert(this->symbol());
    symbol_ = symbol;
  }
  /// The symbol, if the operand is nothing but its name and it is a `T`.
  template <class T> T *plain() const {
    return is(Kind::Symbol) && !flags_ && !number_ ? dyn_cast<T>(symbol_) : nullptr;
  }
  /// The offset of a Symbol, an Address or a Field.
  int32_t offset() const { return number_; }
  void setOffset(int32_t offset) { number_ = offset; }

  uint64_t bits() const {
    assert(isLiteral());
    return bits_;
  }
  StringRef text() const {
    assert(is(Kind::Word));
    return {text_, static_cast<size_t>(number_)};
  }
  Type fieldType() const { return fieldType_; }

  /// Empty unless the operand is composite.
  MutableArrayRef<Operand> elements() const {
    if (!isComposite())
      return {};
    return {elements_, is(Kind::Field) ? 1 : static_cast<size_t>(number_)};
  }
  /// How many levels of composites the operand has.
  unsigned depth() const { return depth_; }

  /// Calls `visit` on each operand in this one that is not composite.
  template <class Visitor> void forEachLeaf(Visitor &&visit) {
    if (!isComposite())
      visit(*this);
    for (Operand &element : elements())
      element.forEachLeaf(visit);
  }
  template <class Visitor> void forEachLeaf(Visitor &&visit) const {
    if (!isComposite())
      visit(*this);
    for (const Operand &element : elements())
      element.forEachLeaf(visit);
  }

  /// Compares structure. How an integer or an offset is spelt does not matter.
  bool operator==(const Operand &other) const;

private:
  friend class Module;

  Kind kind_ = Kind::Sink;
  uint8_t flags_ = 0;
  uint8_t depth_ = 0;
  Type fieldType_ = Type::None;
  /// An offset, a count of elements or the length of a word.
  int32_t number_ = 0;
  union {
    uint64_t bits_ = 0;
    Symbol *symbol_;
    const char *text_;
    Operand *elements_;
  };
};

/// A directive whose meaning ptxopt need not know, such as `.maxntid 256, 1, 1`.
struct Directive {
  StringRef name;
  ArrayRef<Operand> operands = {};
};

} // namespace ptxopt
