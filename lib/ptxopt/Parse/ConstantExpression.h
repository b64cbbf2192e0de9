// Evaluates PTX's constant expressions as ptxas does: in .s64, .u64 or .f64.

#pragma once

#include "ptxopt/IR/Operand.h"
#include "ptxopt/Parse/Scanner.h"

namespace ptxopt::parse {

/// Higher binds tighter, as in C.
unsigned precedence(size_t binaryOperator);

/// The operands are literals. These fail where the operator does not suit them.
Operand evaluateBinary(const Token &op, Operand left, Operand right);
Operand evaluateUnary(size_t op, Operand value, const char *position);

} // namespace ptxopt::parse
