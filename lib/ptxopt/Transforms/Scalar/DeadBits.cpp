// dead-bits: stops computing the bits of a register that nothing needs.
//
//   shl %high, %padding, 8;  or %word, %flag, %high;     =>    or %word, %flag, 0;
//   ...  and %r, %word, 255;
//
// A struct passes through a call as whole words, so its padding is packed and unpacked at each one.
// ptxas does not follow single bits around a loop.

#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

constexpr uint64_t allBits = ~uint64_t(0);

uint64_t lowBits(unsigned count) { return llvm::maskTrailingOnes<uint64_t>(count); }

/// The result of an instruction that only moves or combines the bits of scalar integers.
Register *resultOfBitwise(const Instruction &instruction) {
  using enum Opcode;
  const Mnemonic &mnemonic = instruction.mnemonic();
  auto isNarrow = [](Type type) { return isInteger(type) && bitWidth(type) <= 64; };
  auto isPlain = [](const Operand &operand) {
    auto *reg = operand.plain<Register>();
    return reg ? isScalar(*reg) : operand.is(Operand::Kind::Integer);
  };
  if (!llvm::is_contained({Mov, Cvt, Selp, And, Or, Xor, Not, Shl, Shr}, instruction.opcode()) ||
      !mnemonic.isPure() || !mnemonic.hasOnly() || mnemonic.vectorWidth() != 1 ||
      !llvm::all_of(mnemonic.types(), isNarrow) || !llvm::all_of(instruction.operands(), isPlain))
    return nullptr;
  auto *result = instruction.operand(0).plain<Register>();
  return result && bitWidth(result->type()) == bitWidth(mnemonic.type()) ? result : nullptr;
}

class NeededBits {
public:
  NeededBits(Function &function, PassContext &context)
      : defUse_(context.get<DefUse>(function)), values_(context.get<Values>(function)),
        needed_(function.registers().size()) {
    for (Register *reg : function.registers())
      if (defUse_.isInSignature(*reg))
        need(*reg, allBits);
    function.forEachInstruction([&](Instruction &instruction) { pending_.insert(&instruction); });
    while (!pending_.empty())
      visit(*pending_.pop_back_val());
  }

  uint64_t of(const Register &reg) const { return needed_[reg.id()]; }

  /// Those of one operand that matter to the result. resultOfBitwise must hold.
  uint64_t ofSource(const Instruction &instruction, unsigned index) const {
    uint64_t result = of(*instruction.operand(0).plain<Register>());
    if (!result)
      return 0;
    Type type = instruction.mnemonic().types().back();
    unsigned width = bitWidth(type);
    uint64_t sign = typeClass(type) == TypeClass::Signed ? uint64_t(1) << (width - 1) : 0;
    switch (instruction.opcode()) {
    case Opcode::Cvt:
      return (result & lowBits(width)) | (result & ~lowBits(width) ? sign : 0);
    case Opcode::Selp:
      return index == 3 ? allBits : result;
    case Opcode::And:
      return result & numberIn(instruction.operand(2), index).value_or(allBits);
    case Opcode::Shl:
    case Opcode::Shr: {
      std::optional<uint64_t> count = numberIn(instruction.operand(2), index);
      if (!count || *count >= width)
        return allBits;
      if (instruction.is(Opcode::Shl))
        return result >> *count;
      return (result << *count & lowBits(width)) | (result & ~lowBits(width - *count) ? sign : 0);
    }
    default:
      return result;
    }
  }

private:
  /// The number that is combined with the first source, if that is the one in question.
  std::optional<uint64_t> numberIn(const Operand &second, unsigned index) const {
    return index == 1 ? values_.numberIn(second) : std::nullopt;
  }

  void visit(Instruction &instruction) {
    bool isBitwise = resultOfBitwise(instruction);
    instruction.forEachRegister([&](Operand &operand, Register &reg, Access access) {
      if (!isBitwise || &operand == instruction.guard())
        need(reg, reads(access) ? allBits : 0);
      else if (unsigned index = &operand - instruction.operands().begin())
        need(reg, ofSource(instruction, index));
    });
  }

  void need(const Register &reg, uint64_t bits) {
    bits &= isScalar(reg) ? lowBits(bitWidth(reg.type())) : allBits;
    if (!(bits & ~of(reg)))
      return;
    needed_[reg.id()] |= bits;
    pending_.insert(defUse_.writes(reg).begin(), defUse_.writes(reg).end());
  }

  const DefUse &defUse_;
  const Values &values_;
  std::vector<uint64_t> needed_;
  llvm::SetVector<Instruction *> pending_;
};

Changed removeDeadBits(Function &function, PassContext &context) {
  NeededBits needed(function, context);
  bool changed = false;
  function.forEachInstruction([&](Instruction &instruction) {
    Register *result = resultOfBitwise(instruction);
    if (!result || !needed.of(*result))
      return;
    if (instruction.is(Opcode::And) && instruction.operand(2).is(Operand::Kind::Integer) &&
        !(needed.of(*result) & ~instruction.operand(2).bits())) {
      Builder(instruction).move(*result, instruction.operand(1), instruction.guard());
      instruction.erase();
      changed = true;
    } else if (instruction.operand(1).plain<Register>() && !needed.ofSource(instruction, 1)) {
      instruction.operand(1) = Operand::integer(0);
      changed = true;
    }
  });
  if (!changed)
    return Changed::Nothing;
  context.analyses().invalidate(function, Changed::Instructions);
  return std::max(runOn(simplify, function, context), Changed::Instructions);
}

} // namespace

std::unique_ptr<Pass> createDeadBitsPass(PassOptions &options) {
  return makeFunctionPass(options, removeDeadBits);
}

} // namespace ptxopt
