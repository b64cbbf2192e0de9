#include "ptxopt/IR/Operand.h"

namespace ptxopt {

static_assert(sizeof(Operand) == 16, "operands are most of a module's memory");

bool Operand::operator==(const Operand &other) const {
  if (kind_ != other.kind_ || number_ != other.number_ || fieldType_ != other.fieldType_)
    return false;
  if (isLiteral())
    return bits_ == other.bits_;
  if (is(Kind::Word))
    return text() == other.text();
  return !((flags_ ^ other.flags_) & ~ZeroOffset) && symbol() == other.symbol() &&
         ArrayRef(elements()).equals(other.elements());
}

} // namespace ptxopt
