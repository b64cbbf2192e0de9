// guard-memory: notes the loads and stores of a program, so that one of host memory can be named.

#include "ptxopt/Analysis/AddressSpaces.h"
#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/AccessNotes.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace ptxopt {
namespace {

/// Of those in a block that go through the same pointer, only the first.
std::vector<Instruction *> findAccesses(Function &function, const AddressSpaces &spaces) {
  std::vector<Instruction *> accesses;
  for (BasicBlock &block : function) {
    llvm::SmallPtrSet<Symbol *, 8> noted;
    for (Instruction &instruction : block) {
      if (const Operand *pointer = pointerOfAccess(instruction);
          pointer && !noted.contains(pointer->symbol()) &&
          llvm::is_contained({StateSpace::Generic, StateSpace::Global},
                             spaces.ofAddress(*pointer))) {
        accesses.push_back(&instruction);
        if (!instruction.guard())
          noted.insert(pointer->symbol());
      }
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (writes(access))
          noted.erase(&reg);
      });
    }
  }
  return accesses;
}

StringRef nounFor(const Instruction &access) {
  if (access.is(Opcode::St))
    return "the store";
  return access.is(Opcode::Atom) || access.is(Opcode::Red) ? "the atomic operation" : "the load";
}

class GuardMemory final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    const World &world = context.world();
    if (!world.host || !world.host->isLinked)
      return makeError({module.name().str()},
                       "guard-memory runs only at a link, as part of portable-calls,guard-calls");
    if (module.lookUp(accessNotesName))
      return Changed::Nothing;
    AccessNotes notes(module);
    for (Function *function : module.definedFunctions()) {
      if (function->name().starts_with("__ptxopt_") || world.keepsFrameSmall(*function))
        continue;
      normalize(*function, context.analyses());
      for (Instruction *access : findAccesses(*function, context.get<AddressSpaces>(*function)))
        notes.add(*access, (nounFor(*access) + describePlace(*access)).str());
    }
    notes.finish();
    return Changed::Everything;
  }
};

} // namespace

std::unique_ptr<Pass> createGuardMemoryPass(PassOptions &) {
  return std::make_unique<GuardMemory>();
}

} // namespace ptxopt
