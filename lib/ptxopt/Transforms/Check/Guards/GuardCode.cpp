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

BasicBlock &insertColdBlock(Instruction &position, Operand predicate) {
  BasicBlock &before = *position.parent();
  BasicBlock &after = before.split(position.getIterator());
  BasicBlock &cold = before.parent().createBlock();
  Builder(before, &position).branchIf(predicate, cold, after);
  cold.setFallthrough(&after);
  return cold;
}

} // namespace ptxopt
