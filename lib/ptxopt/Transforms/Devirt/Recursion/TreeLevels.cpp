#include "ptxopt/Transforms/Devirt/Recursion/TreeLevels.h"

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Likeness.h"
#include "ptxopt/Analysis/Liveness.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Devirt/Recursion/Frame.h"
#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"
#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"
#include "ptxopt/Transforms/Devirt/Recursion/TailCalls.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"
#include "ptxopt/Transforms/Utils/RegisterLimits.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {
namespace {

/// Each holds one or two of the dozen convergence barriers of a warp, and ptxas spills the rest.
constexpr uint64_t maxLevels = 5;
/// For all levels together.
constexpr uint64_t maxSize = 2400;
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

SmallVector<Instruction *> findCalls(Function &caller, const Function &wanted,
                                     PassContext &context) {
  return findCalls(caller, [&](Function *callee) { return callee == &wanted; }, context);
}

/// A simplified copy that is not part of the module.
Function &copyOf(Function &body, const Instruction &origin, CallInliner &inliner,
                 PassContext &context) {
  Function &copy = body.module().createFunction(body.name());
  copy.isNormalized = true;
  Builder builder(copy.createBlock(), &origin);
  Instruction &call = builder.call(body, {});
  builder.create(Mnemonic::get(Opcode::Ret), {});
  inliner.inlineCall(call, body);
  runOn(simplify, copy, context);
  return copy;
}

/// A function that runs one node, and calls itself in one place.
class Level {
public:
  Level(const Instruction &call, const Bodies &bodies, Mailboxes &mailboxes, CallInliner &inliner,
        PassContext &context)
      : origin_(call), root_(*CallSite::calleeOf(call).plain<Function>()), bodies_(bodies),
        mailboxes_(mailboxes), inliner_(inliner), context_(context),
        code_(copyOf(*bodies.lookup(&root_), call, inliner, context)) {}

  Function &code() const { return code_; }
  /// How many registers it holds while the next level runs.
  uint64_t words() const { return words_; }
  /// The names of each two functions that share their code.
  ArrayRef<std::string> twins() const { return twins_; }

  /// Fails unless every cycle leads through the root, and no object stays in memory.
  bool build() {
    auto isOtherMember = [&](Function *callee) {
      return callee != &root_ && bodies_.contains(callee);
    };
    inlineMembers(findCalls(code_, isOtherMember, context_));
    simplifyCode();
    if (localBytes(code_) || !findCalls(code_, isOtherMember, context_).empty())
      return false;

    SmallVector<Instruction *> calls = findCalls(code_, root_, context_);
    if (calls.empty())
      return false;
    shareCall(calls);
    simplifyCode();
    return findCalls(code_, code_, context_).size() == 1;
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

  struct Member {
    Instruction *call;
    Function *body;
  };

  void inlineMembers(ArrayRef<Instruction *> calls) {
    SmallVector<Member> members;
    for (Instruction *call : calls)
      members.push_back({call, &copyOf(*bodies_.lookup(CallSite(*call).directCallee()), *call,
                                       inliner_, context_)});
    while (!members.empty()) {
      Member member = members.pop_back_val();
      for (auto *other = members.begin(); other != members.end(); ++other)
        if (mergeInto(member, *other)) {
          members.erase(other);
          break;
        }
      inliner_.inlineCall(*member.call, *member.body);
    }
  }

  /// Two classes that differ in a number, as "all of" and "any of" do, can share their code. That
  /// spares the test of the link after each child.
  bool mergeInto(const Member &kept, const Member &other) {
    constexpr size_t maxNumbers = 2;
    auto differences = findDifferences(*kept.body, *other.body, context_.analyses());
    if (!differences || !isTailCall(*kept.call, mailboxes_) || !isTailCall(*other.call, mailboxes_))
      return false;
    llvm::MapVector<std::tuple<unsigned, int64_t, int64_t>, SmallVector<Operand *>> numbers;
    for (const auto &[operand, width, own, others] : differences->numbers)
      numbers[{width, own, others}].push_back(operand);
    if (numbers.size() > maxNumbers)
      return false;

    Builder ownWay(*kept.call), otherWay(*other.call);
    auto pass = [&](Type type, Operand own, Operand others) {
      Operand place = Operand::address(&mailboxes_.createMailbox(byteSize(type)));
      ownWay.store(StateSpace::Local, type, place, own);
      otherWay.store(StateSpace::Local, type, place, others);
      return place;
    };
    for (auto [own, others] : differences->inputs) {
      Type type = own->mnemonic().type();
      addressOf(*own) = pass(type, ownWay.load(StateSpace::Local, type, addressOf(*own)),
                             otherWay.load(StateSpace::Local, type, addressOf(*others)));
    }
    BasicBlock &start = kept.body->entry();
    for (const auto &[number, operands] : numbers) {
      auto [width, own, others] = number;
      Type type = bitsType(width);
      Operand place = pass(type, Operand::integer(own), Operand::integer(others));
      Register *given =
          Builder(start, start.begin(), &origin_).load(StateSpace::Local, type, place);
      for (Operand *operand : operands)
        *operand = given;
    }
    twins_.push_back(quotedName(*kept.body) + " and " + quotedName(*other.body));
    jumpInsteadOf(*other.call, kept.call->parent()->split(kept.call->getIterator()));
    return true;
  }

  /// promote-slots will turn the frame into registers.
  Register &addFrame(uint64_t size) {
    Variable model;
    model.space = StateSpace::Local;
    model.type = Type::B8;
    model.alignment = sizeof(uint64_t);
    model.dimensions = code_.module().copy<uint64_t>(llvm::alignTo(size + 1, sizeof(uint64_t)));
    Builder builder(code_.entry(), code_.entry().begin(), &origin_);
    Register *top = builder.compute(Opcode::Mov, Type::U32, Operand(&code_.createLocalLike(model)));
    // See Mailboxes::clearAll.
    for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t))
      builder.store(StateSpace::Local, Type::B64, Operand::address(top, offset),
                    Operand::integer(0));
    return *top;
  }

  void shareCall(ArrayRef<Instruction *> calls) {
    Frame frame(code_, calls, /*link=*/nullptr, 0, mailboxes_.fixed(), context_.analyses());
    words_ = frame.size() / sizeof(uint32_t) + 1;
    Register &top = addFrame(frame.size()), &link = *code_.createRegister(Type::B32);
    Builder entry(code_.entry(), code_.entry().begin(), &origin_);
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
    Builder(head, &origin_).call(code_, {});
    emitSwitch(head, link, SmallVector<Operand>(resumptions.begin(), resumptions.end()), origin_);
    enterOnlyAtHeader(start, latch, context_.analyses());
  }

  const Instruction &origin_;
  Function &root_;
  const Bodies &bodies_;
  Mailboxes &mailboxes_;
  CallInliner &inliner_;
  PassContext &context_;
  Function &code_;
  uint64_t words_ = 0;
  std::vector<std::string> twins_;
};

/// A copy of the dispatcher that tests only for the leaves. For the rest it calls itself, as a
/// Level does. Null if it does anything ahead of its tests that must not be done twice.
Function *copyLeaves(const Instruction &call, const Bodies &bodies, CallInliner &inliner,
                     PassContext &context) {
  Function &root = *CallSite::calleeOf(call).plain<Function>();
  Function &code = copyOf(*bodies.lookup(&root), call, inliner, context);
  const auto &flow = context.get<ControlFlow>(code);
  std::vector<Dispatch> dispatches = findDispatches(flow, context.get<Values>(code));
  auto isRepeatable = [](const AddressTest &test) {
    return llvm::all_of(*test.block, [](const Instruction &each) {
      return each.mnemonic().isPure() || each.is(Opcode::Bra) ||
             (each.is(Opcode::Ld) && isPlainAccess(each));
    });
  };
  if (dispatches.empty() || &dispatches.front().head() != &code.entry() ||
      !llvm::all_of(dispatches.front().tests, isRepeatable))
    return nullptr;

  auto isMember = [&](Function *callee) { return bodies.contains(callee); };
  auto descents = blocksOnWays(
      code.entry(),
      llvm::map_to_vector(findCalls(code, isMember, context), std::mem_fn(&Instruction::parent)),
      flow);
  Builder rest(code.createBlock(), &call);
  rest.call(root, {});
  rest.create(Mnemonic::get(Opcode::Ret), {});
  ArrayRef<AddressTest> tests = dispatches.front().tests;
  BasicBlock *unknown = tests.back().successor(false);
  tests.back().block->redirectEdges(
      [&](BasicBlock *to) { return to == unknown ? &rest.block() : to; });
  for (const AddressTest &test : tests)
    if (descents.contains(test.successor(true)))
      resolveGuard(*test.block->terminator(), !test.branchesIfEqual);
  context.analyses().invalidate(code, Changed::Everything);
  runOn(simplify, code, context);

  SmallVector<Instruction *> calls = findCalls(code, isMember, context);
  if (calls.size() != 1 || CallSite(*calls.front()).directCallee() != &root || localBytes(code))
    return nullptr;
  CallSite::calleeOf(*calls.front()) = &code;
  return &code;
}

/// With the roots, which ptxas treats alike.
size_t countDivisions(const Function &function) {
  size_t count = 0;
  for (const BasicBlock &block : function)
    count += llvm::count_if(block, isCostlyArithmetic);
  return count;
}

} // namespace

Instruction &unrollLevels(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                          uint64_t &room, CallInliner &inliner, PassContext &context) {
  Function &root = *CallSite(call).directCallee(), &caller = call.parent()->parent();
  // The levels of an earlier call may have shown that it never returns.
  context.analyses().invalidate(caller, Changed::Everything);
  if (!context.get<ControlFlow>(caller).isReachable(*call.parent()))
    return call;
  Level level(call, bodies, mailboxes, inliner, context);
  if (!level.build()) {
    context.remark(call, "the levels of this tree are not unrolled: a node keeps an object on the "
                         "stack, or recurses other than through the virtual call");
    return call;
  }
  uint64_t size = codeSize(level.code());
  uint64_t busy = context.get<Liveness>(caller).pressureAcross(call) +
                  context.get<Liveness>(level.code()).peakPressure() + uncountedRegisters;
  uint64_t limit = std::min(registerLimitOf(caller), maxRegisters);
  auto [count, scarce] = std::min<std::pair<uint64_t, StringRef>>(
      {{maxLevels, "convergence barriers"},
       {(limit - std::min(busy, limit)) / level.words(), "registers"},
       {std::min(maxSize, room) / size, "instructions"}},
      llvm::less_first());
  for (const std::string &names : count ? level.twins() : ArrayRef<std::string>())
    context.remark(call, names + " differ only in numbers, and share their code");
  context.remark(call, Twine(count) +
                           " levels of this tree are unrolled; more would take too many " + scarce +
                           ", and so use the stack");
  room -= count * size;

  SmallVector<Function *> levels(count, &level.code());
  // Half of the nodes below the last level are leaves, which need not enter the loop. That takes
  // one more barrier, and the last ones are gone if an inner node divides.
  if (Function *leaves = count ? copyLeaves(call, bodies, inliner, context) : nullptr;
      leaves && codeSize(*leaves) <= room &&
      (count < maxLevels || countDivisions(level.code()) <= countDivisions(*leaves))) {
    room -= codeSize(*leaves);
    levels.push_back(leaves);
    context.remark(call, "the leaves below those levels do without the stack too");
  }
  Instruction *deeper = &call;
  for (Function *code : levels) {
    inliner.inlineCall(*deeper, *code);
    context.analyses().invalidate(caller, Changed::Everything);
    deeper = findCalls(caller, *code, context).front();
    CallSite::calleeOf(*deeper) = &root;
  }
  return *deeper;
}

} // namespace ptxopt
