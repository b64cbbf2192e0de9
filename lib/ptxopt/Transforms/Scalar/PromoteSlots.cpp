// promote-slots: keeps a `.local` variable in registers, if its address is only used
// to load and store at constant offsets.
//
// An object that was passed by address to a callee qualifies once the callee is
// inlined. nvcc puts all of a function's objects in one variable without saying
// where each ends, so one that is indexed or escapes holds the others in memory too.
//
// The variable is cut at both ends of every access. Each piece gets a register,
// and an access that covers several pieces splits or joins them.

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace ptxopt {
namespace {

/// More than this would only be spilt again.
constexpr size_t maxPieces = 192;

struct Slot {
  bool escapes = false;
  /// Each access, with its offset.
  SmallVector<std::pair<Instruction *, int64_t>> accesses;
};

bool isPromotable(const Instruction &access, const SymbolicValue &address) {
  const Mnemonic &mnemonic = access.mnemonic();
  auto isOrdinary = [&](const Operand &value) {
    auto *reg = dyn_cast_if_present<Register>(value.symbol());
    unsigned width = reg ? bitWidth(reg->type()) : 64;
    return width >= std::max(16U, bitWidth(mnemonic.type())) && width <= 64;
  };
  return isWithinLocal(access, address) && !access.guard() &&
         llvm::all_of(dataOf(access), isOrdinary);
}

llvm::MapVector<Symbol *, Slot> findSlots(Function &function, PassContext &context) {
  llvm::MapVector<Symbol *, Slot> slots;
  for (Variable *local : function.locals)
    if (local->space == StateSpace::Local && !local->isRange() && !local->isUsedByDebugInfo())
      slots[local];
  if (slots.empty())
    return slots;

  const auto &values = context.get<Values>(function);
  function.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      std::optional<SymbolicValue> value = values.of(operand.symbol());
      auto *slot = value && value->base ? slots.find(value->base) : slots.end();
      if (slot == slots.end())
        return;
      if (isPlainAccess(instruction) && &operand == &addressOf(instruction)) {
        value = values.of(operand);
        slot->second.escapes |= !isPromotable(instruction, *value);
        slot->second.accesses.emplace_back(&instruction, value->offset);
        return;
      }
      // Computing another address in the same variable is harmless.
      std::optional<SymbolicValue> result =
          instruction.mnemonic().isPure() ? values.of(instruction.operand(0)) : std::nullopt;
      slot->second.escapes |= !result || result->base != value->base;
    });
  });
  return slots;
}

class SlotRewriter {
public:
  explicit SlotRewriter(const Slot &slot) : slot_(slot) {
    for (auto [access, offset] : slot.accesses)
      for (unsigned index = 0; index <= access->mnemonic().vectorWidth(); ++index)
        pieces_[offset + index * byteSize(access->mnemonic().type())];
  }

  bool run() {
    if (pieces_.size() > maxPieces)
      return false;
    for (auto [access, start] : slot_.accesses) {
      Builder builder(*access);
      Type type = access->mnemonic().type();
      int64_t offset = start;
      for (const Operand &value : dataOf(*access)) {
        SmallVector<Piece> pieces = piecesIn(builder.function(), offset, byteSize(type));
        if (access->is(Opcode::St))
          store(builder, pieces, type, value);
        else if (auto *result = value.plain<Register>())
          load(builder, pieces, type, *result);
        offset += byteSize(type);
      }
      access->erase();
    }
    return true;
  }

private:
  /// The bits of its register above `width` are undefined.
  struct Piece {
    Register *reg;
    unsigned shift;
    unsigned width;
  };

  static Type holding(unsigned width) { return bitsType(std::max(16U, std::bit_ceil(width))); }

  SmallVector<Piece> piecesIn(Function &function, int64_t offset, unsigned size) {
    SmallVector<Piece> found;
    for (auto piece = pieces_.find(offset); piece->first != offset + size; ++piece) {
      unsigned width = 8 * (std::next(piece)->first - piece->first);
      if (!piece->second)
        piece->second = function.createRegister(holding(width));
      found.push_back({piece->second, static_cast<unsigned>(8 * (piece->first - offset)), width});
    }
    return found;
  }

  static bool areHalves(ArrayRef<Piece> pieces) {
    return pieces.size() == 2 && pieces[0].width == 32 && pieces[1].width == 32;
  }

  static Operand pair(Builder &builder, ArrayRef<Piece> pieces) {
    return builder.vector({pieces[0].reg, pieces[1].reg});
  }

  static void store(Builder &builder, ArrayRef<Piece> pieces, Type type, const Operand &value) {
    auto *source = dyn_cast_if_present<Register>(value.symbol());
    Register *bits =
        builder.function().createRegister(holding(bitWidth(source ? source->type() : type)));
    builder.move(*bits, value);
    if (areHalves(pieces)) {
      builder.create(Mnemonic::get("mov.b64"), {pair(builder, pieces), bits});
      return;
    }
    for (const Piece &piece : pieces) {
      Register *part = piece.shift ? builder.compute(Opcode::Shr, bits->type(),
                                                     {bits, Operand::integer(piece.shift)})
                                   : bits;
      builder.move(*piece.reg,
                   resize(builder, *part, bitWidth(part->type()), bitWidth(piece.reg->type())));
    }
  }

  static Register *join(Builder &builder, ArrayRef<Piece> pieces, Type whole) {
    if (pieces.size() == 1)
      return pieces[0].reg;
    if (areHalves(pieces))
      return builder.compute(Opcode::Mov, whole, pair(builder, pieces));
    Register *joined = nullptr;
    for (const Piece &piece : pieces) {
      Register *part = resize(builder, *piece.reg, bitWidth(piece.reg->type()), bitWidth(whole));
      Operand mask = Operand::integer(llvm::maskTrailingOnes<uint64_t>(piece.width));
      part = builder.compute(Opcode::And, whole, {part, mask});
      if (piece.shift)
        part = builder.compute(Opcode::Shl, whole, {part, Operand::integer(piece.shift)});
      joined = joined ? builder.compute(Opcode::Or, whole, {joined, part}) : part;
    }
    return joined;
  }

  static void load(Builder &builder, ArrayRef<Piece> pieces, Type type, Register &result) {
    Register *bits = join(builder, pieces, holding(bitWidth(type)));
    builder.move(result, resize(builder, *bits, bitWidth(type), bitWidth(result.type()),
                                typeClass(type) == TypeClass::Signed));
  }

  const Slot &slot_;
  /// The cuts, each with the register of the piece that starts there.
  std::map<int64_t, Register *> pieces_;
};

} // namespace

Changed promoteSlots(Function &function, PassContext &context) {
  bool changed = false;
  for (auto &[variable, slot] : findSlots(function, context))
    if (!slot.escapes && !slot.accesses.empty())
      changed |= SlotRewriter(slot).run();
  return changedIf(changed, Changed::Instructions);
}

std::unique_ptr<Pass> createPromoteSlotsPass(PassOptions &options) {
  return makeFunctionPass(options, promoteSlots);
}

} // namespace ptxopt
