// The stop that the guards share.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Like emitStop, but the message first names the block and the thread.
void emitThreadStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments);

} // namespace ptxopt
