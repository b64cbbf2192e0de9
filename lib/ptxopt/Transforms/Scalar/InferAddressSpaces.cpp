// infer-address-spaces: makes a generic access specific where its space is known.
//
//   cvta.shared.u64 %p, tile;          cvta.shared.u64 %p, tile;
//   ld.f32 %f, [%p+4];           =>    cvta.to.shared.u64 %q, %p;
//                                      ld.shared.f32 %f, [%q+4];
//
// A function that is called through a pointer knows nothing of its arguments, so
// all its accesses are generic until it is inlined. ptxas folds the conversions.

#include "ptxopt/Analysis/AddressSpaces.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"

namespace ptxopt {

/// Whether the instruction has a form for that space, which means the same.
static bool existsIn(const Instruction &access, StateSpace space) {
  using enum Modifier;
  if (space == StateSpace::Local || space == StateSpace::Const)
    return isPlainAccess(access) && (space == StateSpace::Local || access.is(Opcode::Ld));
  bool isAtomic = access.is(Opcode::Atom) || access.is(Opcode::Red);
  const Mnemonic &mnemonic = access.mnemonic();
  return (space == StateSpace::Global || space == StateSpace::Shared) &&
         (isAtomic ? mnemonic.vectorWidth() == 1 && isInteger(mnemonic.type())
                   : access.is(Opcode::Ld) || access.is(Opcode::St)) &&
         mnemonic.hasOnly({Weak, Volatile, Add, Inc, Dec, Min, Max, Exch, Cas, And, Or, Xor});
}

static Changed inferAddressSpaces(Function &function, PassContext &context) {
  const auto &spaces = context.get<AddressSpaces>(function);
  bool changed = false;
  function.forEachInstruction([&](Instruction &access) {
    if (!access.mnemonic().isDescribed() || access.mnemonic().space() != StateSpace::Generic)
      return;
    auto *address = llvm::find_if(access.operands(), [](const Operand &operand) {
      return operand.is(Operand::Kind::Address) && isa<Register>(operand.symbol());
    });
    if (address == access.operands().end() || !existsIn(access, spaces.ofAddress(*address)))
      return;
    StateSpace space = spaces.ofAddress(*address);
    const Mnemonic &conversion = Mnemonic::get(Opcode::Cvta, Modifier::To, space, Type::U64);
    address->setSymbol(Builder(access).compute(conversion, Type::U64, Operand(address->symbol())));
    access.setMnemonic(access.mnemonic().withSpace(space));
    changed = true;
  });
  return changedIf(changed, Changed::Instructions);
}

std::unique_ptr<Pass> createInferAddressSpacesPass(PassOptions &options) {
  return makeFunctionPass(options, inferAddressSpaces);
}

} // namespace ptxopt
