// split-frames: gives each object in a function's stack frame a variable of its own.
//
//   .local .b8 __local_depot0[72];            .local .b8 a[32], b[40];
//   add.u64 %x, %SP, 0;                 =>    cvta.local.u64 %x, a;
//   add.u64 %y, %SPL, 32;                     mov.u64 %y, b;
//
// LLVM's PTX back end, which nvcc and clang share, puts all objects in one variable. It adds a
// number to %SP or %SPL only to get the start of an object, and computes any address inside one
// from that. A frame that is used in any other way stays whole.

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

#include "llvm/ADT/SetVector.h"

#include <map>

namespace ptxopt {
namespace {

class FrameSplitter {
public:
  FrameSplitter(Function &function, Variable &frame, PassContext &context)
      : function_(function), frame_(frame), defUse_(context.get<DefUse>(function)),
        values_(context.get<Values>(function)), size_(*frame.size()) {}

  bool run() {
    objects_[0];
    function_.forEachInstruction([&](Instruction &instruction) { collect(instruction); });
    if (!isConventional_ || objects_.size() < 2 || !keepsWithinObjects())
      return false;

    for (auto &[start, object] : objects_) {
      object = &function_.createLocalLike(frame_);
      object->dimensions = function_.module().copy<uint64_t>(endOfObjectAt(start) - start);
      object->alignment = llvm::MinAlign(frame_.effectiveAlignment(), start);
    }
    for (Instruction *start : starts_) {
      Builder builder(*start);
      builder.move(*start->operand(0).plain<Register>(),
                   addressLike(builder, start->operand(1), *objects_[start->operand(2).bits()]));
      start->erase();
    }
    for (Instruction *access : direct_) {
      Builder builder(*access);
      Operand &address = addressOf(*access);
      auto [start, object] = *std::prev(objects_.upper_bound(address.offset()));
      address = Operand::address(addressLike(builder, address, *object), address.offset() - start);
    }
    return true;
  }

private:
  bool isFramePointer(const Operand &operand) const {
    auto *reg = dyn_cast_if_present<Register>(operand.symbol());
    if (!reg || (reg->name() != "%SP" && reg->name() != "%SPL"))
      return false;
    std::optional<SymbolicValue> value = values_.of(reg);
    return value && value->base == &frame_ && !value->offset;
  }

  void collect(Instruction &instruction) {
    unsigned mentions = 0;
    instruction.forEachSymbol([&](Operand &operand) {
      mentions += operand.symbol() == &frame_ || isFramePointer(operand);
    });
    if (!mentions || (instruction.mnemonic().isPure() && isFramePointer(instruction.operand(0))))
      return;
    if (mentions == 1 && isPlainAccess(instruction) && isFramePointer(addressOf(instruction))) {
      direct_.push_back(&instruction);
    } else if (mentions == 1 && instruction.mnemonic().spelling() == "add.u64" &&
               !instruction.guard() && isFramePointer(instruction.operand(1)) &&
               instruction.operand(2).is(Operand::Kind::Integer) &&
               instruction.operand(2).bits() < uint64_t(size_)) {
      starts_.insert(&instruction);
      objects_[instruction.operand(2).bits()];
    } else {
      isConventional_ = false;
    }
  }

  int64_t endOfObjectAt(int64_t offset) const {
    auto next = objects_.upper_bound(offset);
    return next == objects_.end() ? size_ : next->first;
  }

  /// Checks the convention wherever that can be done: at each access with a known offset.
  bool keepsWithinObjects() const {
    bool keeps = true;
    function_.forEachInstruction([&](Instruction &access) {
      MemoryLocation place = isPlainAccess(access) ? locationOf(access, values_) : MemoryLocation();
      if (place.base == &frame_)
        keeps &= place.offset >= startBehind(addressOf(access)) &&
                 place.offset + place.size <= endOfObjectAt(isFramePointer(addressOf(access))
                                                                ? place.offset
                                                                : startBehind(addressOf(access)));
    });
    return keeps;
  }

  /// The start of the object from which a known address in the frame was computed.
  int64_t startBehind(const Operand &address) const {
    for (const Operand *step = &address; !isFramePointer(*step);) {
      Instruction &source = *defUse_.definition(*cast<Register>(step->symbol()));
      if (starts_.contains(&source))
        return source.operand(2).bits();
      step = llvm::find_if(source.operands().drop_front(), [&](const Operand &operand) {
        std::optional<SymbolicValue> value = values_.of(operand);
        return value && value->base == &frame_;
      });
    }
    return 0;
  }

  /// The object's address, in the state space of that frame pointer.
  static Register *addressLike(Builder &builder, const Operand &pointer, Variable &object) {
    Register *local = builder.compute(Opcode::Mov, Type::U64, Operand(&object));
    return pointer.symbol()->name() == "%SPL"
               ? local
               : builder.compute(Mnemonic::get("cvta.local.u64"), Type::U64, Operand(local));
  }

  Function &function_;
  Variable &frame_;
  const DefUse &defUse_;
  const Values &values_;
  int64_t size_;
  bool isConventional_ = true;
  std::map<int64_t, Variable *> objects_;
  llvm::SetVector<Instruction *> starts_;
  SmallVector<Instruction *> direct_;
};

} // namespace

Changed splitFrames(Function &function, PassContext &context) {
  auto frame = llvm::find_if(function.locals, [](const Variable *local) {
    return local->space == StateSpace::Local && local->name().starts_with("__local_depot") &&
           local->elementSize() == 1 && local->size() && !local->isUsedByDebugInfo();
  });
  if (frame == function.locals.end() || function.module().pointerWidth() != 64)
    return Changed::Nothing;
  return changedIf(FrameSplitter(function, **frame, context).run(), Changed::Instructions);
}

std::unique_ptr<Pass> createSplitFramesPass(PassOptions &options) {
  return makeFunctionPass(options, splitFrames);
}

} // namespace ptxopt
