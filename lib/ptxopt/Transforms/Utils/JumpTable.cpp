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

  // Starting the table at 0 saves a subtraction, and is worth a few unused entries.
  uint32_t first = cases.begin()->first > 64 ? cases.begin()->first : 0;
  SmallVector<Operand> table(cases.rbegin()->first - first + 1, otherwise);
  for (auto [number, target] : cases)
    table[number - first] = target;

  Instruction &oldBranch = *head.terminator();
  oldBranch.erase();
  BasicBlock &jump = head.parent().createBlock(&head);
  Builder check(head, &oldBranch);
  Type type = module.pointerType();
  Register *index = &dispatch.key();
  if (first)
    index = check.compute(Opcode::Sub, type, {index, Operand::integer(first)});
  check.branchIf(check.compare(Modifier::Ge, type, index, Operand::integer(table.size())),
                 *otherwise, jump);

  Builder builder(jump, &oldBranch);
  builder.create(Mnemonic::get(Opcode::Brx, Modifier::Idx),
                 {resize(builder, *index, module.pointerWidth(), 32),
                  module.composite(Operand::Kind::List, table)});
}

} // namespace ptxopt
