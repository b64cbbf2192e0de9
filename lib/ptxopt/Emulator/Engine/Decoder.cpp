// Lays out a function's blocks, and decodes its instructions in that order.

#include "ptxopt/Emulator/Engine/Decoder.h"

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt::emulator {

LaneMask activeLanes(const Warp &warp) { return warp.active; }

/// Each block comes after those that lead to it, and each loop is in one piece. A strand that
/// leaves a loop or a branch then lies ahead of those that it should wait for.
static std::vector<BasicBlock *> layOut(const ControlFlow &flow, const Loops &loops) {
  std::vector<std::pair<SmallVector<unsigned, 4>, BasicBlock *>> keyed;
  for (BasicBlock *block : flow.order()) {
    SmallVector<unsigned, 4> key = {flow.position(*block)};
    for (Loop *loop = loops.innermost(*block); loop; loop = loop->parent)
      key.push_back(flow.position(*loop->header));
    std::reverse(key.begin(), key.end());
    keyed.emplace_back(std::move(key), block);
  }
  llvm::sort(keyed, llvm::less_first());
  auto blocks = llvm::make_second_range(keyed);
  return {blocks.begin(), blocks.end()};
}

static bool letsOthersRun(const Instruction &instruction) {
  return instruction.has(Effect::Convergent) ||
         (instruction.isTerminator() && !instruction.is(Opcode::Bra));
}

void Decoder::findScratchRegisters(ArrayRef<BasicBlock *> blocks) {
  unsigned position = 0, segment = 0;
  for (BasicBlock *block : blocks) {
    ++segment;
    for (Instruction &instruction : *block) {
      if (instruction.isMarker())
        continue;
      ++position;
      auto note = [&](bool noteWrites) {
        instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
          if (writes(access) != noteWrites)
            return;
          RegisterState &state = registers_[reg.id()];
          if (state.segment == RegisterState::none && access == Access::Write)
            state.segment = segment;
          state.isScratch &= state.segment == segment && access != Access::ReadWrite &&
                             !reg.isVector() && bitWidth(reg.type()) <= 64 &&
                             !(noteWrites && instruction.is(Opcode::Call));
          state.isRead |= reads(access);
          state.lastMention = position;
        });
      };
      segment += letsOthersRun(instruction) && instruction.guard();
      note(false);
      segment += letsOthersRun(instruction);
      note(true);
    }
  }
}

void Decoder::placeParameters() {
  if (function.isKernel)
    return;
  auto place = [&](Variable *variable) {
    if (!variable->reg)
      return spanOf(*variable);
    registers_[variable->reg->id()].isScratch = false;
    registers_[variable->reg->id()].isRead = true;
    return spanOf(*variable->reg);
  };
  for (Variable *parameter : function.signature.parameters) {
    if (parameter->size()) {
      routine.parameters.push_back(place(parameter));
    } else {
      routine.variadicRow = reserve(wideRowSize);
      locals_[parameter] = 0;
    }
  }
  for (Variable *result : function.signature.results)
    routine.results.push_back(place(result));

  function.forEachInstruction([&](Instruction &instruction) {
    if (!instruction.is(Opcode::Mov) && !instruction.is(Opcode::Cvta))
      return;
    auto *variable = dyn_cast_if_present<Variable>(instruction.operands().back().symbol());
    if (!llvm::is_contained(function.signature.parameters, variable) || isInLocalMemory(*variable))
      return;
    localOffsetOf(*variable);
    copyToLocalMemory(*this, *variable);
    releaseScratch();
  });
}

void Decoder::run() {
  registers_.resize(function.registers().size());
  if (!function.isDefined()) {
    placeParameters();
    return decodeSystemCall(*this);
  }
  AnalysisManager analyses;
  const ControlFlow &flow = analyses.get<ControlFlow>(function);
  const Loops &loops = analyses.get<Loops>(function);
  std::vector<BasicBlock *> blocks = layOut(flow, loops);
  findScratchRegisters(blocks);
  placeParameters();

  // Each loop gets one latch at its end, where its strands join before the next turn.
  std::vector<size_t> starts(function.blockIdLimit()), latches(function.blockIdLimit());
  for (auto [index, block] : llvm::enumerate(blocks)) {
    block_ = block;
    starts[block->id()] = routine.ops.size();
    for (const Instruction &instruction : *block)
      if (!instruction.isMarker())
        decode(instruction);

    BasicBlock *next = index + 1 < blocks.size() ? blocks[index + 1] : nullptr;
    auto endsHere = [&](Loop *loop) { return loop && !(next && loops.contains(*loop, *next)); };
    if (BasicBlock *target = block->fallthrough()) {
      if (target != next || flow.predecessors(*next).size() > 1 ||
          endsHere(loops.innermost(*block))) {
        emit(jump);
        jumpTo(*target);
      }
    } else if (!block->terminator() || block->terminator()->guard()) {
      emitReturn(*this);
    }
    for (Loop *loop = loops.innermost(*block); endsHere(loop); loop = loop->parent) {
      size_t latch = latches[loop->header->id()] = routine.ops.size();
      emit(jump).offset = starts[loop->header->id()] - latch;
    }
  }
  for (auto [op, from, to] : jumps_) {
    Loop *loop = loops.innermost(*to);
    bool continues = loop && loop->header == to && loops.contains(*loop, *from);
    routine.ops[op].offset = (continues ? latches : starts)[to->id()] - op;
  }
}

void Decoder::jumpTo(const BasicBlock &target) {
  jumps_.push_back({routine.ops.size() - 1, block_, &target});
}

static const Op *narrowToGuard(const Op &op, char *rows, Warp &warp) {
  LaneMask lanes = warp.active & trueLanes(rowAt<uint32_t>(rows, op.in[0]));
  if (!lanes)
    return &op + op.offset;
  warp.unguarded = std::exchange(warp.active, lanes);
  return op.next();
}

static const Op *widenAfterGuard(const Op &op, char *, Warp &warp) {
  warp.active = warp.unguarded;
  return op.next();
}

void Decoder::decode(const Instruction &instruction) {
  instruction_ = &instruction;
  ++position_;
  seenModifiers_ = 0;
  refusal_.reset();

  std::optional<size_t> guard;
  bool branchesAround = letsOthersRun(instruction);
  if (const Operand *predicate = instruction.guard(); predicate && !instruction.is(Opcode::Bra)) {
    Row row = read(branchesAround ? predicate->negated() : *predicate, Type::Pred);
    guard = routine.ops.size();
    emit(branchesAround ? branch : narrowToGuard, {}, row);
  }

  size_t firstOp = routine.ops.size(), firstJump = jumps_.size();
  decodeInstruction(*this);
  checkModifiers();
  if (refusal_) {
    routine.ops.resize(firstOp);
    jumps_.resize(firstJump);
    emitRefusal(*this, *refusal_);
  }

  if (guard) {
    emit(branchesAround ? jump : widenAfterGuard).offset = 1;
    routine.ops[*guard].offset = routine.ops.size() - *guard;
  }
  releaseScratch();
}

Type Decoder::type(unsigned index) const {
  return index < mnemonic().types().size() ? mnemonic().types()[index] : Type::None;
}

const Operand &Decoder::operand(unsigned index) {
  static const Operand missing;
  if (index < operandCount())
    return instruction_->operand(index);
  refuse();
  return missing;
}

bool Decoder::has(StringRef modifier) {
  bool found = false;
  for (auto [index, own] : llvm::enumerate(mnemonic().modifiers()))
    if (own == modifier && index < 64) {
      seenModifiers_ |= uint64_t(1) << index;
      found = true;
    }
  return found;
}

std::optional<unsigned> Decoder::pick(ArrayRef<StringRef> modifiers) {
  for (auto [index, modifier] : llvm::enumerate(modifiers))
    if (has(modifier))
      return index;
  return std::nullopt;
}

void Decoder::ignore(ArrayRef<StringRef> modifiers) {
  for (StringRef own : mnemonic().modifiers())
    if (llvm::is_contained(modifiers, own.split("::").first))
      has(own);
}

void Decoder::checkModifiers() {
  ignore({".v2", ".v4", ".v8"});
  for (auto [index, own] : llvm::enumerate(mnemonic().modifiers()))
    if ((index >= 64 || !(seenModifiers_ >> index & 1)) && parseType(own) == Type::None &&
        !parseStateSpace(own))
      refuse();
}

Row Decoder::refuse(const Twine &reason) {
  if (!refusal_)
    refusal_ = reason.str();
  return constant(0, true);
}

Op &Decoder::emit(Op::Handler handler, Row out, ArrayRef<Row> in) {
  Op &op = routine.ops.emplace_back();
  op.run = handler;
  op.out = out.offset;
  for (auto [index, row] : llvm::enumerate(in))
    op.in[index] = row.offset;
  op.source = instruction_;
  return op;
}

Row Decoder::apply(Op::Handler handler, bool isWide, unsigned wideInputs, ArrayRef<Input> inputs) {
  if (inputs.size() > Op().in.size())
    return refuse();
  Rows in;
  for (auto [index, input] : llvm::enumerate(inputs))
    in.push_back(resize(input, wideInputs >> index & 1));
  Row out = temporary(isWide);
  emit(handler, out, in);
  return out;
}

} // namespace ptxopt::emulator
