#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "ptxopt/IR/Module.h"

#include <map>

namespace ptxopt {

bool hasJumpTables(const Module &module) {
  // The index is rotated with `shf`, which the first such GPUs lack.
  return module.version >= PtxVersion{6, 0} &&
         module.architecture().value_or(Architecture()).number >= 32;
}

/// Ends `block` with a binary search for the target whose index, plus `first`, is in `key`.
static void emitSearch(BasicBlock &block, Register &key, ArrayRef<Operand> targets, size_t first,
                       const Instruction &origin) {
  if (targets.size() == 1) {
    block.setFallthrough(targets[0].plain<BasicBlock>());
    return;
  }
  size_t half = targets.size() / 2;
  BasicBlock &low = block.parent().createBlock(&block), &high = block.parent().createBlock(&low);
  Builder builder(block, &origin);
  builder.branchIf(builder.compare(Modifier::Lt, Type::U32, &key, Operand::integer(first + half)),
                   low, high);
  emitSearch(low, key, targets.take_front(half), first, origin);
  emitSearch(high, key, targets.drop_front(half), first + half, origin);
}

void emitSwitch(BasicBlock &block, Register &key, ArrayRef<Operand> targets,
                const Instruction &origin) {
  constexpr size_t longestSearch = 8;
  if (targets.size() <= longestSearch)
    emitSearch(block, key, targets, 0, origin);
  else
    Builder(block, &origin)
        .create(Mnemonic::get(Opcode::Brx, Modifier::Idx),
                {&key, block.parent().module().composite(Operand::Kind::List, targets)});
}

size_t countTabulableTests(const Dispatch &dispatch,
                           function_ref<bool(const SymbolicValue &)> isNumbered) {
  using enum Opcode;
  auto isMovable = [](const Instruction &instruction) {
    auto isFixed = [](const Operand &operand) {
      return !operand.isComposite() && !llvm::isa_and_present<SpecialRegister>(operand.symbol());
    };
    return instruction.isTerminator() ||
           (llvm::is_contained({Mov, Cvta, Add, Setp}, instruction.opcode()) &&
            !instruction.guard() && instruction.mnemonic().isPure() &&
            llvm::all_of(instruction.operands(), isFixed));
  };
  size_t count = 0;
  for (const AddressTest &test : dispatch.tests) {
    if (!isNumbered(test.constant) || (count && !llvm::all_of(*test.block, isMovable)))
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

/// The numbers lie a multiple of two to this power apart.
static unsigned strideShift(ArrayRef<uint32_t> numbers) {
  uint32_t distances = 0;
  for (uint32_t number : numbers)
    distances |= number - numbers.front();
  return distances ? std::countr_zero(distances) : 0;
}

size_t jumpTableSize(ArrayRef<uint32_t> numbers) {
  auto [first, last] = std::ranges::minmax(numbers);
  return ((last - first) >> strideShift(numbers)) + 1;
}

void lowerToJumpTable(const Dispatch &dispatch, const DefUse &defUse, Variable *base,
                      function_ref<uint32_t(const SymbolicValue &)> numberOf) {
  BasicBlock &head = dispatch.head();
  Module &module = head.parent().module();
  SkippedCopies copies(head, defUse);
  std::map<uint32_t, BasicBlock *> cases;
  for (const AddressTest &test : dispatch.tests) {
    if (test.block != &head)
      copies.skip(*test.block);
    cases.try_emplace(numberOf(test.constant), copies.edgeTo(test.successor(true)));
  }
  BasicBlock *otherwise = copies.edgeTo(dispatch.tests.back().successor(false));

  SmallVector<uint32_t> numbers(llvm::make_first_range(cases));
  uint32_t first = numbers.front();
  unsigned shift = strideShift(numbers);
  SmallVector<Operand> table(jumpTableSize(numbers), otherwise);
  for (auto [number, target] : cases)
    table[(number - first) >> shift] = target;

  Instruction &oldBranch = *head.terminator();
  oldBranch.erase();
  BasicBlock &jump = head.parent().createBlock(&head);
  Builder check(head, &oldBranch);
  Register *key = &dispatch.key();
  if (base)
    key = check.compute(
        Opcode::Sub, module.pointerType(),
        {key, materialize(check, {base, std::exchange(first, 0),
                                  SymbolicValue::Conversion::ToGeneric, base->space})});
  Register *low = key, *high = nullptr;
  if (module.pointerWidth() == 64) {
    low = head.parent().createRegister(Type::B32);
    high = head.parent().createRegister(Type::B32);
    check.create(Mnemonic::get("mov.b64"), {check.vector({low, high}), key});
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
