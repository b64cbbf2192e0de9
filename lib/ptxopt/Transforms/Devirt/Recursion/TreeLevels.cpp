#include "ptxopt/Transforms/Devirt/Recursion/TreeLevels.h"

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Liveness.h"
#include "ptxopt/Transforms/Devirt/Recursion/Frame.h"
#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"
#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"
#include "ptxopt/Transforms/Devirt/Recursion/TailCalls.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {
namespace {

/// For all levels together. A warp has about a dozen convergence barriers, and ptxas spills the
/// rest.
constexpr uint64_t maxBarriers = 5, maxSize = 2400;
/// With more a block of 1024 threads would not fit, so ptxas would be made to spill. Liveness
/// misses some.
constexpr uint64_t maxRegisters = 64, uncountedRegisters = 6;

/// In reverse post-order.
SmallVector<Instruction *> findCalls(Function &caller, function_ref<bool(Function *)> isWanted,
                                     PassContext &context) {
  SmallVector<Instruction *> calls;
  for (BasicBlock *block : context.get<ControlFlow>(caller).order())
    for (Instruction &each : *block)
      if (each.is(Opcode::Call) && isWanted(CallSite::calleeOf(each).plain<Function>()))
        calls.push_back(&each);
  return calls;
}

/// A function that runs one node, and calls itself in one place.
class Level {
public:
  Level(Function &root, const Bodies &bodies, Mailboxes &mailboxes, PassContext &context)
      : root_(root), bodies_(bodies), mailboxes_(mailboxes), context_(context),
        code_(root.module().createFunction(root.name())) {}

  Function &code() const { return code_; }
  /// How many registers it holds while the next level runs.
  uint64_t words() const { return words_; }

  /// How many convergence barriers it holds meanwhile: one for each loop.
  uint64_t barriers() const { return barriers_; }

  /// Fails unless every cycle leads through the root, and no object stays in memory.
  bool build(const Instruction &origin, CallInliner &inliner) {
    code_.isNormalized = true;
    BasicBlock &entry = code_.createBlock();
    Builder builder(code_.createBlock(), &origin);
    entry.setFallthrough(&builder.block());
    Instruction &first = builder.call(root_, {});
    builder.create(Mnemonic::get(Opcode::Ret), {});
    inliner.inlineCall(first, *bodies_.lookup(&root_));
    auto isOtherMember = [&](Function *callee) {
      return callee != &root_ && bodies_.contains(callee);
    };
    for (Instruction *call : findCalls(code_, isOtherMember, context_))
      inliner.inlineCall(*call, *bodies_.lookup(CallSite(*call).directCallee()));
    simplifyCode();
    if (localBytes(code_) || !findCalls(code_, isOtherMember, context_).empty())
      return false;

    auto isRoot = [&](Function *callee) { return callee == &root_; };
    repeatForTailCalls(findCalls(code_, isRoot, context_));
    SmallVector<Instruction *> calls = findCalls(code_, isRoot, context_);
    if (calls.empty())
      return false;
    shareCall(calls, origin);
    simplifyCode();
    return true;
  }

private:
  void simplifyCode() {
    context_.analyses().invalidate(code_, Changed::Everything);
    runOn(simplify, code_, context_);
  }

  /// Ends the block at the call, and returns the block that followed it.
  static BasicBlock &jumpInsteadOf(Instruction &call, BasicBlock &target) {
    BasicBlock &before = *call.parent(), &after = before.split(std::next(call.getIterator()));
    before.setFallthrough(&target);
    call.erase();
    return after;
  }

  void repeatForTailCalls(SmallVector<Instruction *> calls) {
    llvm::erase_if(calls, [&](Instruction *call) { return !isTailCall(*call, mailboxes_); });
    BasicBlock &start = code_.entry().split(code_.entry().begin());
    for (Instruction *call : calls)
      jumpInsteadOf(*call, start);
    barriers_ += !calls.empty();
    simplifyCode();
  }

  /// promote-slots will turn the frame into registers.
  Register &addFrame(uint64_t size, const Instruction &origin) {
    Variable model;
    model.space = StateSpace::Local;
    model.type = Type::B8;
    model.alignment = sizeof(uint64_t);
    model.dimensions = code_.module().copy<uint64_t>(llvm::alignTo(size + 1, sizeof(uint64_t)));
    Builder builder(code_.entry(), code_.entry().begin(), &origin);
    Register *top = builder.compute(Opcode::Mov, Type::U32, Operand(&code_.createLocalLike(model)));
    // See Mailboxes::clearArguments.
    for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t))
      builder.store(StateSpace::Local, Type::B64, Operand::address(top, offset),
                    Operand::integer(0));
    return *top;
  }

  void shareCall(ArrayRef<Instruction *> calls, const Instruction &origin) {
    Frame frame(code_, calls, /*link=*/nullptr, 0, mailboxes_.fixed(), context_.analyses());
    words_ = frame.size() / sizeof(uint32_t) + 1;
    Register &top = addFrame(frame.size(), origin), &link = *code_.createRegister(Type::B32);
    Builder entry(code_.entry(), code_.entry().begin(), &origin);
    frame.clearUndefined(entry);

    BasicBlock &start = context_.get<ControlFlow>(code_).commonDominator(
        llvm::map_to_vector(calls, std::mem_fn(&Instruction::parent)));
    BasicBlock &latch = code_.createBlock(), &head = code_.createBlock();
    latch.setFallthrough(&head);
    SmallVector<BasicBlock *> resumptions;
    for (Instruction *call : calls) {
      Builder before(*call);
      frame.save(before, *call, top);
      before.move(link, Operand::integer(resumptions.size()));
      BasicBlock &after = jumpInsteadOf(*call, latch);
      Builder resume(after, after.begin(), call);
      frame.restore(resume, *call, top);
      resumptions.push_back(&after);
    }
    Builder(head, &origin).call(code_, {});
    emitSwitch(head, link, SmallVector<Operand>(resumptions.begin(), resumptions.end()), origin);
    enterOnlyAtHeader(start, latch, context_.analyses());
    // Threads that came from different places now meet in the next level.
    llvm::for_each(code_, allowDivergence);
  }

  Function &root_;
  const Bodies &bodies_;
  Mailboxes &mailboxes_;
  PassContext &context_;
  Function &code_;
  uint64_t words_ = 0, barriers_ = 1;
};

} // namespace

UnrolledLevels unrollLevels(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                            uint64_t &room, CallInliner &inliner, PassContext &context) {
  Function &root = *CallSite(call).directCallee(), &caller = call.parent()->parent();
  Level level(root, bodies, mailboxes, context);
  if (!level.build(call, inliner))
    return {&call};
  context.analyses().invalidate(caller, Changed::Everything);
  uint64_t size = codeSize(level.code());
  uint64_t busy = context.get<Liveness>(caller).pressureAcross(call) +
                  context.get<Liveness>(level.code()).peakPressure() + uncountedRegisters;
  uint64_t limit = std::min(registerLimitOf(caller), maxRegisters);
  uint64_t count =
      std::min({maxBarriers / level.barriers(), (limit - std::min(busy, limit)) / level.words(),
                std::min(maxSize, room) / size});
  room -= count * size;

  Instruction *deeper = &call;
  for (uint64_t depth = 0; depth != count; ++depth) {
    inliner.inlineCall(*deeper, level.code());
    context.analyses().invalidate(caller, Changed::Everything);
    deeper = findCalls(
                 caller, [&](Function *callee) { return callee == &level.code(); }, context)
                 .front();
    CallSite::calleeOf(*deeper) = &root;
  }
  return {deeper, unsigned(count)};
}

} // namespace ptxopt
