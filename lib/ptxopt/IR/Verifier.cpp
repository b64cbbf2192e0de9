#include "ptxopt/IR/Verifier.h"

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

static Error verifyInstruction(const Module &module, const Instruction &instruction) {
  auto fail = [&](const Twine &message) {
    return makeError(module.locate(instruction.sourceOffset()), message);
  };
  const Mnemonic &mnemonic = instruction.mnemonic();
  size_t count = instruction.operands().size();
  if (instruction.is(Opcode::Call)) {
    if (!count || (count == 1 && instruction.operand(0).is(Operand::Kind::List)))
      return fail("this call has no callee");
  } else if (count < mnemonic.minOperands() || count > mnemonic.maxOperands()) {
    return fail("'" + mnemonic.spelling() + "' does not take " + Twine(count) + " operands");
  }
  return Error::success();
}

Error verify(const Module &module) {
  for (const Function *function : module.definedFunctions())
    for (const BasicBlock &block : *function)
      for (const Instruction &instruction : block)
        if (!instruction.isMarker())
          if (Error error = verifyInstruction(module, instruction))
            return error;
  return Error::success();
}

} // namespace ptxopt
