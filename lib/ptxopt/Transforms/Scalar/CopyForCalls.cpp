// copy-for-calls: lends a call a copy of a stack object, so that the object can live in registers.
//
//   for (...) { use(ray); if (rare) f(&ray); }
//     =>  for (...) { use(ray); if (rare) { copy = ray; f(&copy); ray = copy; } }
//
// It is legal if no callee keeps the address. Only the bytes that a callee may touch are copied,
// and only if the function's own accesses are likely to outnumber the copies.

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/CallAwarePass.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/MapVector.h"

#include <set>

namespace ptxopt {
namespace {

/// How many words of one object are worth keeping in registers.
constexpr size_t maxPieces = 24;

struct Piece {
  int32_t offset;
  unsigned size;

  bool isIn(const PointerUse::Bytes &bytes) const {
    return (bytes >> offset << (PointerUse::reach - size)).any();
  }
};

class LentObject {
public:
  LentObject(Function &function, Variable &object, const ModuleCalls &calls, PassContext &context)
      : object_(&object), trace_(tracePointer(function, object, context.analyses())) {
    const auto &values = context.get<Values>(function);
    if (trace_.loans.empty() || trace_.use.isIndexed || calls.effects.total(trace_).isCaptured ||
        uint64_t(trace_.use.extent()) > object.size().value_or(0) ||
        !isOnlyAtKnownOffsets(context.get<DefUse>(function), values))
      return;
    for (const PointerTrace::Loan &loan : trace_.loans)
      uses_[loan.call].add(calls.effects.ofArgument(*loan.call, loan.argument), loan.offset);
    cut(values);
    pays_ = !pieces_.empty() && pieces_.size() <= maxPieces && isCheaper(function, calls, context);
  }

  bool pays() const { return pays_; }

  void apply(Function &function) const {
    Variable &copy = function.createLocalLike(*object_);
    for (const PointerTrace::Loan &loan : trace_.loans) {
      Builder builder(*loan.call);
      Register *address =
          builder.compute(Opcode::Add, Type::U64,
                          {emitGenericAddress(builder, copy), Operand::integer(*loan.offset)});
      argumentOf(loan) = address;
    }
    for (const auto &[call, use] : uses_) {
      Builder before(*call), after(*call->parent(), std::next(call->getIterator()), call);
      // A callee that may write a piece may also leave it as it is.
      transfer(before, *object_, copy, use.touched());
      transfer(after, copy, *object_, use.written);
    }
  }

private:
  static Operand &argumentOf(const PointerTrace::Loan &loan) {
    return pointerArgument(*loan.call, loan.argument);
  }

  /// That is what promote-slots needs of the rest.
  bool isOnlyAtKnownOffsets(const DefUse &defUse, const Values &values) const {
    auto isGeneric = [&](const PointerTrace::Loan &loan) {
      return loan.offset &&
             values.of(argumentOf(loan))->conversion == SymbolicValue::Conversion::ToGeneric;
    };
    return llvm::all_of(trace_.loans, isGeneric) &&
           llvm::none_of(trace_.accesses, std::mem_fn(&Instruction::guard)) &&
           llvm::all_of(trace_.mayPoint, [&](const Symbol *pointer) {
             auto *reg = dyn_cast<Register>(const_cast<Symbol *>(pointer));
             auto value = reg ? values.of(reg) : std::nullopt;
             return !reg || (value && value->base == object_ &&
                             llvm::none_of(defUse.reads(*reg), [](const Instruction *user) {
                               return user->is(Opcode::Setp);
                             }));
           });
  }

  /// Cuts what the function itself touches into aligned pieces, at the ends of its accesses.
  void cut(const Values &values) {
    std::set<int64_t> cuts;
    for (Instruction *access : trace_.accesses)
      for (unsigned index = 0; index <= access->mnemonic().vectorWidth(); ++index)
        cuts.insert(locationOf(*access, values).offset +
                    index * byteSize(access->mnemonic().type()));
    for (int32_t offset = 0, end = trace_.use.extent(); offset < end;) {
      uint64_t room = *cuts.upper_bound(offset) - offset;
      unsigned size = std::min({std::bit_floor(room), uint64_t(8),
                                llvm::MinAlign(object_->effectiveAlignment(), offset)});
      if (Piece piece{offset, size}; piece.isIn(trace_.use.touched()))
        pieces_.push_back(piece);
      offset += size;
    }
  }

  bool isCheaper(Function &function, const ModuleCalls &calls, PassContext &context) const {
    const auto &loops = context.get<Loops>(function);
    auto frequency = [&](const Instruction &instruction) {
      double times = 1;
      for (const Loop *loop = loops.innermost(*instruction.parent()); loop; loop = loop->parent)
        times *= 8;
      return times;
    };
    double saved = 0, spent = 0, busiest = 0, busiestAlways = 0;
    const auto &flow = context.get<ControlFlow>(function);
    llvm::DenseMap<const Loop *, const BasicBlock *> lastSure;
    for (const Instruction *access : trace_.accesses) {
      double times = frequency(*access);
      saved += times * access->mnemonic().vectorWidth();
      busiest = std::max(busiest, times);
      const Loop *loop = loops.innermost(*access->parent());
      if (loop && !lastSure.contains(loop))
        lastSure[loop] = &loops.lastThatAlwaysRuns(*loop, flow, /*ignoresTraps=*/true);
      if (!loop || flow.dominates(*access->parent(), *lastSure.at(loop)))
        busiestAlways = std::max(busiestAlways, times);
    }
    for (const auto &[call, use] : uses_) {
      Function &callee = *CallSite(*call).directCallee();
      if (isRare(callee))
        continue;
      // A record that only some rounds fill in would hold its registers through all the others.
      if (use.written.any() && pieces_.size() > 2 && busiestAlways < busiest)
        return false;
      // The levels of a recursion that usually run have been peeled.
      bool isDeep = calls.graph.isRecursive(callee);
      for (const Piece &piece : pieces_)
        spent += frequency(*call) / (isDeep ? 4 : 1) *
                 (piece.isIn(use.touched()) + piece.isIn(use.written));
    }
    return saved > spent;
  }

  void transfer(Builder &builder, Variable &from, Variable &to,
                const PointerUse::Bytes &bytes) const {
    for (const Piece &piece : pieces_)
      if (Type type = bitsType(8 * piece.size); piece.isIn(bytes))
        builder.store(StateSpace::Local, type, Operand::address(&to, piece.offset),
                      builder.load(StateSpace::Local, type, Operand::address(&from, piece.offset)));
  }

  Variable *object_;
  PointerTrace trace_;
  llvm::MapVector<Instruction *, PointerUse> uses_;
  SmallVector<Piece> pieces_;
  bool pays_ = false;
};

Changed copyForCalls(Function &function, PassContext &context, const ModuleCalls &calls) {
  // In a recursion, the registers would be saved at every level beside the copy.
  if (calls.graph.isRecursive(function) || function.module().pointerWidth() != 64)
    return Changed::Nothing;
  std::vector<LentObject> chosen;
  for (Variable *local : function.locals)
    if (local->space == StateSpace::Local && !local->isRange() && !local->isUsedByDebugInfo())
      if (LentObject object(function, *local, calls, context); object.pays())
        chosen.push_back(std::move(object));
  for (const LentObject &object : chosen)
    object.apply(function);
  return changedIf(!chosen.empty(), Changed::Instructions);
}

} // namespace

std::unique_ptr<Pass> createCopyForCallsPass(PassOptions &options) {
  return makeCallAwarePass(options, copyForCalls);
}

} // namespace ptxopt
