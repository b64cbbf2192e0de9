#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "ptxopt/IR/Module.h"

#include <map>

namespace ptxopt {

size_t countTabulableTests(const Dispatch &dispatch) {
  auto isMovable = [](const Instruction &instruction) {
    auto isFixed = [](const Operand &operand) {
      return !operand.isComposite() && !llvm::isa_and_present<SpecialRegister>(operand.symbol());
    };
    return instruction.isTerminator() ||
           ((instruction.is(Opcode::Mov) || instruction.is(Opcode::Setp)) && !instruction.guard() &&
            instruction.mnemonic().isPure() && llvm::all_of(instruction.operands(), isFixed));
  };
  size_t count = 0;
  for (const AddressTest &test : dispatch.tests) {
    if (!test.constant.plain<Function>() || (count && !llvm::all_of(*test.block, isMovable)))
      break;
    ++count;
  }
  return count;
}

namespace {

/// Keeps the effect of the copies in the tests that the table skips.
class SkippedCopies {
public:
  SkippedCopies(BasicBlock &head, const DefUse &defUse) : head_(head), defUse_(defUse) {}

  void skip(BasicBlock &block) {
    for (Instruction &instruction : block) {
      if (instruction.isTerminator())
        break;
      bool isOfValues = true;
      instruction.forEachRegister([&](Operand &, Register &reg, Access) {
        isOfValues &= defUse_.definition(reg) && !delayed_.contains(&reg);
      });
      // A value can be computed early. Anything else has to wait for the edge that passed it.
      if (isOfValues) {
        Builder::beforeTerminator(head_).insert(head_.parent().module().clone(instruction));
        continue;
      }
      onEdges_.push_back(&instruction);
      delayed_.insert(instruction.operand(0).symbol());
    }
  }

  /// A block that makes the copies so far, and goes on to `target`.
  BasicBlock *edgeTo(BasicBlock *target) {
    if (onEdges_.empty())
      return target;
    BasicBlock &edge = head_.parent().createBlock(&head_);
    for (Instruction *copy : onEdges_)
      edge.append(head_.parent().module().clone(*copy));
    edge.setFallthrough(target);
    return &edge;
  }

private:
  BasicBlock &head_;
  const DefUse &defUse_;
  SmallVector<Instruction *> onEdges_;
  llvm::SmallDenseSet<Symbol *> delayed_;
};

} // namespace

void lowerToJumpTable(const Dispatch &dispatch, const DefUse &defUse,
                      function_ref<uint32_t(Function &)> numberOf) {
  BasicBlock &head = dispatch.head();
  Module &module = head.parent().module();
  SkippedCopies copies(head, defUse);
  std::map<uint32_t, BasicBlock *> cases;
  for (const AddressTest &test : dispatch.tests) {
    if (test.block != &head)
      copies.skip(*test.block);
    cases.try_emplace(numberOf(*test.constant.plain<Function>()),
                      copies.edgeTo(test.successor(true)));
  }
  BasicBlock *otherwise = copies.edgeTo(dispatch.tests.back().successor(false));

  uint32_t first = cases.begin()->first, distances = 0;
  for (uint32_t number : llvm::make_first_range(cases))
    distances |= number - first;
  unsigned shift = distances ? std::countr_zero(distances) : 0;
  SmallVector<Operand> table(((cases.rbegin()->first - first) >> shift) + 1, otherwise);
  for (auto [number, target] : cases)
    table[(number - first) >> shift] = target;

  Instruction &oldBranch = *head.terminator();
  oldBranch.erase();
  BasicBlock &jump = head.parent().createBlock(&head);
  Builder check(head, &oldBranch);
  Register *low = &dispatch.key(), *high = nullptr;
  if (module.pointerWidth() == 64) {
    low = head.parent().createRegister(Type::B32);
    high = head.parent().createRegister(Type::B32);
    check.create(Mnemonic::get("mov.b64"), {check.vector({low, high}), &dispatch.key()});
  }
  // The rotation takes a value that lies between two cases far past the table.
  Register *index = check.compute(Opcode::Sub, Type::U32, {low, Operand::integer(first)});
  index = check.compute(Mnemonic::get("shf.r.wrap.b32"), Type::B32,
                        {index, index, Operand::integer(shift)});
  Register *whole =
      high ? check.compute(Opcode::Mov, Type::B64, check.vector({index, high})) : index;
  check.branchIf(
      check.compare(Modifier::Ge, module.pointerType(), whole, Operand::integer(table.size())),
      *otherwise, jump);
  Builder(jump, &oldBranch)
      .create(Mnemonic::get(Opcode::Brx, Modifier::Idx),
              {index, module.composite(Operand::Kind::List, table)});
}

} // namespace ptxopt
