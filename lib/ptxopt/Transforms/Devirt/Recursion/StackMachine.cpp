#include "ptxopt/Transforms/Devirt/Recursion/StackMachine.h"

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Devirt/Recursion/ArgumentSlots.h"
#include "ptxopt/Transforms/Devirt/Recursion/Frame.h"
#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"
#include "ptxopt/Transforms/Devirt/Recursion/TailCalls.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "llvm/ADT/SetVector.h"

#include <deque>

namespace ptxopt {
namespace {

/// The state once the call from outside has returned.
constexpr int64_t theEnd = 1 << 30;
/// In lockstep, the state of a thread that has returned.
constexpr int64_t waiting = theEnd - 1;

/// The stack pointer is always a multiple of this.
constexpr uint64_t stackAlignment = 8;

Register *allocateNothing(Builder &builder, uint64_t alignment) {
  return builder.compute(Mnemonic::get("alloca.u32"), Type::U32,
                         {Operand::integer(0), Operand::integer(alignment)});
}

Register *readStackPointer(Builder &builder) {
  return builder.compute(Mnemonic::get("stacksave.u32"), Type::U32, {});
}

Register *loadTop(Builder &builder, Variable &mailbox) {
  return builder.load(StateSpace::Local, Type::B32, Operand::address(&mailbox));
}

void storeTop(Builder &builder, Variable &mailbox, Register *top) {
  builder.store(StateSpace::Local, Type::B32, Operand::address(&mailbox), top);
}

/// A call passes the arguments that do not fit in registers just above the stack pointer, with
/// stores of up to 16 bytes. Only ptxas knows how much room they take, and `alloca` leaves it free.
void makeRoomForArguments(Builder builder, Register *top) {
  Register *pastArguments = allocateNothing(builder, stackAlignment);
  Register *room =
      builder.compute(Opcode::Sub, Type::U32, {pastArguments, readStackPointer(builder)});
  Register *below = builder.compute(Opcode::Sub, Type::U32, {top, room});
  builder.create(Mnemonic::get("stackrestore.u32"),
                 Operand(builder.compute(Opcode::And, Type::B32, {below, Operand::integer(-16)})));
}

/// ptxas may keep a callee's stack pointer in a register that the warp shares. So the threads that
/// make a real call together, from different depths, all take the lowest of their pointers.
void agreeOnStackPointer(Instruction &call, Register &top) {
  BasicBlock &before = *call.parent(), &after = before.split(call.getIterator());
  BasicBlock &search = before.parent().createBlock(&before);
  Builder start(before, &call), round(search, &call);
  Register *threads = start.compute(Mnemonic::get("activemask.b32"), Type::B32, {});
  Register *deeper = start.compute(Opcode::Mov, Type::B32, Operand(threads));
  before.setFallthrough(&search);

  Register *lane = round.compute(Mnemonic::get("bfind.u32"), Type::U32, Operand(deeper));
  Register *lowest = round.compute(Mnemonic::get("shfl.sync.idx.b32"), Type::B32,
                                   {&top, lane, Operand::integer(31), threads});
  round.create(Mnemonic::get("vote.sync.ballot.b32"),
               {deeper, round.compare(Modifier::Lt, Type::U32, &top, lowest), threads});
  round.branchIf(round.compare(Modifier::Ne, Type::B32, deeper, Operand::integer(0)), search,
                 after);
  makeRoomForArguments(Builder(call), lowest);
}

class StackMachine {
public:
  StackMachine(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes, LoopOptions options,
               AnalysisManager &analyses)
      : call_(call), machine_(call.parent()->parent()), bodies_(bodies), mailboxes_(mailboxes),
        outerTop_(options.outerTop), isInLockstep_(options.isInLockstep), analyses_(analyses),
        slots_(mailboxes), shared_(machine_) {}

  uint64_t build() {
    findCalls();
    isInLockstep_ &= placeCount_ != 0;
    for (auto [member, code] : bodies_)
      if (starts_.contains(&code->entry()))
        slots_.add(*member, *code);
    uint64_t largest = 0;
    for (Body &body : parts_) {
      body.frame.emplace(body.code, body.calls, body.own.link, llvm::NextPowerOf2(placeCount_),
                         mailboxes_.fixed(), analyses_);
      alignment_ = std::max(alignment_, body.frame->alignment());
    }
    for (Body &body : parts_)
      largest = std::max(largest, llvm::alignTo(body.frame->size(), alignment_));
    bool hasFrames = largest || mailboxes_.stackTop();
    for (Body &body : parts_) {
      for (Instruction *call : hasFrames ? ArrayRef(body.realCalls) : std::nullopt)
        prepareRealCall(*call, body);
      room_ += 2 * codeSize(body.code);
      cutAtCalls(body);
    }
    emitLoop(hasFrames);
    return largest;
  }

private:
  /// The address of the newest frame, where to go on after a return, and which function to start.
  struct Registers {
    Register *top, *link, *state;

    explicit Registers(Function &function)
        : top(function.createRegister(Type::B32)), link(function.createRegister(Type::B32)),
          state(function.createRegister(Type::B32)) {}
  };

  struct Body {
    Function &code;
    Registers own;
    SmallVector<Instruction *> calls = {}, tailCalls = {}, realCalls = {};
    std::optional<Frame> frame = {};
  };

  Function *bodyCalledBy(const Instruction &instruction) const {
    return instruction.is(Opcode::Call)
               ? bodies_.lookup(CallSite::calleeOf(instruction).plain<Function>())
               : nullptr;
  }

  /// A function with one call is simply jumped to. Each cycle has another, which gets a state.
  void findCalls() {
    starts_.insert(&bodyCalledBy(call_)->entry());
    llvm::DenseSet<Function *> called;
    for (Function *code : llvm::make_second_range(bodies_)) {
      Body &body = parts_.emplace_back(*code, Registers(*code));
      copies_.insert({body.own.top, shared_.top});
      copies_.insert({body.own.link, shared_.link});
      copies_.insert({body.own.state, shared_.state});
      for (BasicBlock *block : analyses_.get<ControlFlow>(*code).order())
        for (Instruction &instruction : *block)
          if (Function *callee = bodyCalledBy(instruction)) {
            (isTailCall(instruction, mailboxes_) ? body.tailCalls : body.calls)
                .push_back(&instruction);
            if (!called.insert(callee).second)
              starts_.insert(&callee->entry());
          } else if (instruction.is(Opcode::Call)) {
            body.realCalls.push_back(&instruction);
          }
      placeCount_ += body.calls.size();
    }
  }

  /// Only the outermost loop sets the stack pointer for it.
  void prepareRealCall(Instruction &call, const Body &body) const {
    Builder builder(call);
    Register *top = mailboxes_.stackTop() ? loadTop(builder, *mailboxes_.stackTop()) : body.own.top;
    if (outerTop_)
      storeTop(builder, *outerTop_, top);
    else
      agreeOnStackPointer(call, *top);
  }

  void tellInnerLoops(Builder &builder, const Body &body) const {
    if (mailboxes_.stackTop())
      storeTop(builder, *mailboxes_.stackTop(), body.own.top);
  }

  /// The stack pointer follows at once if a frame is made, and else only after the loop.
  void moveTop(Builder &builder, const Body &body, int64_t direction) const {
    int64_t bytes = direction * int64_t(llvm::alignTo(body.frame->size(), alignment_));
    if (bytes)
      builder.create(Mnemonic::get("add.s32"),
                     {body.own.top, body.own.top, Operand::integer(bytes)});
    if (bytes < 0)
      builder.create(Mnemonic::get("stackrestore.u32"), Operand(body.own.top));
  }

  /// Ends the block at the call, and returns the block that follows it.
  BasicBlock &jumpInsteadOf(Instruction &call, const Body &body) {
    BasicBlock &before = *call.parent(), &after = before.split(std::next(call.getIterator()));
    BasicBlock &target = bodyCalledBy(call)->entry();
    const auto *start = llvm::find(starts_, &target);
    if (start != starts_.end()) {
      Builder builder(call);
      if (starts_.size() > 1 || isInLockstep_)
        builder.move(*body.own.state, Operand::integer(start - starts_.begin()));
      mailboxes_.clearResult(builder);
      slots_.pass(builder, target.parent());
    }
    endsInCall_.insert(&before);
    before.setFallthrough(start != starts_.end() ? nullptr : &target);
    call.erase();
    return after;
  }

  /// Afterwards each step ends in a block with no way out.
  void cutAtCalls(Body &body) {
    const Frame &frame = *body.frame;
    Register &top = *body.own.top;
    // A frame that only saves registers is needed only during a call.
    bool isOnlyForCalls = body.realCalls.empty() && !frame.hasVariables() && !mailboxes_.stackTop();
    for (Instruction *call : body.calls) {
      Builder before(*call);
      moveTop(before, body, isOnlyForCalls ? -1 : 0);
      frame.save(before, *call, top);
      before.move(*body.own.link, Operand::integer(resumptions_.size()));
      BasicBlock &after = jumpInsteadOf(*call, body);
      Builder resume(after, after.begin(), call);
      frame.restore(resume, *call, top);
      moveTop(resume, body, isOnlyForCalls ? +1 : 0);
      tellInnerLoops(resume, body);
      resumptions_.push_back(&after);
    }
    for (Instruction *call : body.tailCalls) {
      Builder before(*call);
      moveTop(before, body, isOnlyForCalls ? 0 : +1);
      jumpInsteadOf(*call, body);
    }
    frame.placeVariables(top);

    for (BasicBlock &block : body.code) {
      positions_.try_emplace(&block, positions_.size());
      if (Instruction *ret = block.terminator(); ret && ret->is(Opcode::Ret)) {
        Builder builder(*ret);
        moveTop(builder, body, isOnlyForCalls ? 0 : +1);
        ret->erase();
      }
    }
    Builder entry(body.code.entry(), body.code.entry().begin(), &call_);
    slots_.receive(entry, body.code);
    moveTop(entry, body, isOnlyForCalls ? 0 : -1);
    tellInnerLoops(entry, body);
    frame.clearUndefined(entry);
  }

  /// Where the steps of a switch go on. Their code lies ahead of the first.
  struct Ends {
    BasicBlock &afterReturn, &afterCall;
  };

  /// Each step gets its own copy of the code that it can reach, which keeps every loop natural.
  /// Where that would take too much, the remaining steps share theirs.
  BasicBlock *copyStep(BasicBlock &start, Ends ends) {
    if (room_ > 0)
      blockCopies_.clear();
    llvm::SetVector<BasicBlock *> reached;
    if (!blockCopies_.contains(&start))
      reached.insert(&start);
    for (size_t index = 0; index != reached.size(); ++index)
      for (BasicBlock *next : reached[index]->successors())
        if (!blockCopies_.contains(next))
          reached.insert(next);
    auto blocks = reached.takeVector();
    std::ranges::sort(blocks, {}, [&](BasicBlock *block) { return positions_.at(block); });

    for (BasicBlock *block : blocks)
      blockCopies_[block] = &machine_.createBlock(&*std::prev(ends.afterReturn.getIterator()));
    for (BasicBlock *block : blocks) {
      BasicBlock &copy = *blockCopies_[block];
      copyStatements(*block, copy);
      copy.redirectEdges([&](BasicBlock *target) { return blockCopies_.at(target); });
      if (!copy.terminator() && !copy.fallthrough())
        copy.setFallthrough(endsInCall_.contains(block) ? &ends.afterCall : &ends.afterReturn);
      // Threads from other levels now come here too, so no branch is uniform any more.
      allowDivergence(copy);
      for (Instruction &instruction : copy)
        instruction.forEachRegister([&](Operand &operand, Register &reg, Access) {
          Register *&own = copies_[&reg];
          operand.setSymbol(own ? own : own = machine_.createRegisterLike(reg));
        });
      room_ -= codeSize(copy);
    }
    return blockCopies_[&start];
  }

  SmallVector<Operand> copySteps(ArrayRef<BasicBlock *> steps, Ends ends) {
    SmallVector<Operand> copies;
    for (BasicBlock *step : steps)
      copies.emplace_back(copyStep(*step, ends));
    return copies;
  }

  Register *align(Builder &builder, Register *top) const {
    return alignment_ > stackAlignment
               ? builder.compute(Opcode::And, Type::B32, {top, Operand::integer(-alignment_)})
               : top;
  }

  /// ptxas 13.0 takes the stack pointer for a multiple of 16 that never changes. It would widen
  /// accesses, and read the pointer again later in place of keeping it. So the start goes through
  /// memory, by way of a zero that ptxas does not know. A volatile access would cost reconvergence.
  ///
  /// `alloca` gives the kernel a frame pointer. Its result is not the stack pointer, so the frames
  /// cannot start there: the loop must end with the pointer that it found.
  void findStack(Builder &builder, Register *zero) const {
    Register *start = align(builder, readStackPointer(builder));
    Register *scratch = allocateNothing(builder, alignment_);
    builder.store(StateSpace::Local, Type::U32, Operand::address(scratch, -4), start);
    Register *same = builder.compute(Opcode::Add, Type::U32, {scratch, zero});
    builder.move(*shared_.top,
                 builder.load(StateSpace::Local, Type::U32, Operand::address(same, -4)));
  }

  /// ptxas is sure to bring threads together only at a block that all ways lead through. It would
  /// skip `next` if it knew the state. To it, every way there may also lead to every start.
  void endIn(BasicBlock &block, int64_t state, Register *zero, BasicBlock &next) const {
    Builder builder(block, &call_);
    builder.create(Mnemonic::get("add.u32"), {shared_.state, zero, Operand::integer(state)});
    slots_.clear(builder);
    block.setFallthrough(&next);
  }

  Register *isWaiting(Builder &builder) const {
    return builder.compare(Modifier::Eq, Type::U32, shared_.state, Operand::integer(waiting));
  }

  /// A thread that is about to start a function has the same `top` as one that has returned from
  /// it, and counts as deeper. Whichever threads get here together, one of them goes on.
  Register *isDeepestAndWaiting(Builder &builder) const {
    Register *ifWaiting =
        builder.compute(Opcode::Add, Type::U32, {shared_.top, Operand::integer(1)});
    Register *own =
        builder.compute(Opcode::Selp, Type::U32, {ifWaiting, shared_.top, isWaiting(builder)});
    Register *threads = builder.compute(Mnemonic::get("activemask.b32"), Type::B32, {});
    Register *deepest =
        builder.compute(Mnemonic::get("redux.sync.min.u32"), Type::U32, {own, threads});
    return builder.compare(Modifier::Eq, Type::U32, deepest, ifWaiting);
  }

  void emitLoop(bool hasFrames) {
    BasicBlock &before = *call_.parent(), &after = before.split(call_.getIterator());
    Builder entry(before, &call_);
    slots_.pass(entry, *bodyCalledBy(call_));
    call_.erase();
    auto addBlock = [&]() -> BasicBlock & {
      return machine_.createBlock(&*std::prev(after.getIterator()));
    };
    // ptxas does not know that this is zero.
    Register *zero =
        entry.compute(Opcode::Shr, Type::U32,
                      {entry.readSpecialRegister("%dynamic_smem_size"), Operand::integer(30)});
    Register *outer = hasFrames && outerTop_ ? loadTop(entry, *outerTop_) : nullptr;
    if (outer)
      entry.move(*shared_.top, align(entry, outer));
    else if (hasFrames)
      findStack(entry, zero);
    entry.create(Mnemonic::get("add.u32"), {shared_.link, zero, Operand::integer(placeCount_)});
    entry.move(*shared_.state, Operand::integer(0));

    BasicBlock &head = addBlock(), &started = addBlock(), &resume = addBlock(),
               &resumed = addBlock(), &done = addBlock(), &latch = addBlock();
    before.setFallthrough(&head);
    BasicBlock *start = &head, *afterStart = &latch;
    if (isInLockstep_) {
      start = &machine_.createBlock(&head);
      afterStart = &machine_.createBlock(&started);
      Builder first(head, &call_);
      first.branchIf(isWaiting(first), *afterStart, *start);
      Builder meet(*afterStart, &call_);
      meet.branchIf(isDeepestAndWaiting(meet), resume, latch);
      endIn(started, waiting, zero, *afterStart);
      endIn(resumed, waiting, zero, latch);
    } else {
      started.setFallthrough(&resume);
      resumed.setFallthrough(&resume);
    }
    emitSwitch(*start, *shared_.state, copySteps(starts_.getArrayRef(), {started, *afterStart}),
               call_);
    SmallVector<Operand> places = copySteps(resumptions_, {resumed, latch});
    places.emplace_back(&done);
    emitSwitch(resume, *shared_.link, places, call_);
    endIn(done, theEnd, zero, latch);
    Builder last(latch, &call_), exit(after, after.begin(), &call_);
    if (outer)
      storeTop(exit, *outerTop_, outer);
    else if (hasFrames)
      exit.create(Mnemonic::get("stackrestore.u32"), Operand(shared_.top));
    last.branchIf(last.compare(Modifier::Ne, Type::U32, shared_.state, Operand::integer(theEnd)),
                  head, after);
    if (resumptions_.empty())
      machine_.eraseBlock(resumed);
  }

  Instruction &call_;
  Function &machine_;
  const Bodies &bodies_;
  Mailboxes &mailboxes_;
  Variable *outerTop_;
  bool isInLockstep_;
  AnalysisManager &analyses_;
  ArgumentSlots slots_;
  Registers shared_;
  std::deque<Body> parts_;
  uint64_t alignment_ = 1;
  llvm::SetVector<BasicBlock *> starts_;
  SmallVector<BasicBlock *> resumptions_;
  /// How many of those there will be. It is also the link of the call from outside.
  size_t placeCount_ = 0;
  llvm::DenseSet<BasicBlock *> endsInCall_;
  /// How much more code may be copied before steps share it.
  int64_t room_ = 1000;
  llvm::DenseMap<BasicBlock *, size_t> positions_;
  llvm::DenseMap<BasicBlock *, BasicBlock *> blockCopies_;
  llvm::DenseMap<Register *, Register *> copies_;
};

} // namespace

bool needsFrames(const Bodies &bodies, const Mailboxes &mailboxes) {
  return llvm::any_of(llvm::make_second_range(bodies), [&](Function *body) {
    return llvm::any_of(body->locals,
                        [](const Variable *local) { return local->space == StateSpace::Local; }) ||
           llvm::any_of(CallSite::collect(*body), [&](const CallSite &call) {
             return bodies.contains(call.callee.plain<Function>()) &&
                    !isTailCall(call.instruction(), mailboxes);
           });
  });
}

uint64_t buildStackMachine(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                           LoopOptions options, AnalysisManager &analyses) {
  return StackMachine(call, bodies, mailboxes, options, analyses).build();
}

} // namespace ptxopt
