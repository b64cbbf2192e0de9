#include "ptxopt/Transforms/Check/Guards/GuardCode.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Stop.h"

namespace ptxopt {

void emitThreadStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments) {
  SmallVector<Operand> values;
  for (StringRef name : {"%ctaid.x", "%ctaid.y", "%ctaid.z", "%tid.x", "%tid.y", "%tid.z"})
    values.push_back(resize(builder, *builder.readSpecialRegister(name), 32, 64));
  llvm::append_range(values, arguments);
  emitStop(builder, "block (%llu,%llu,%llu), thread (%llu,%llu,%llu): " + format + ".", values);
}

} // namespace ptxopt
