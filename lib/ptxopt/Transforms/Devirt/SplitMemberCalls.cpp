// split-member-calls: calls a pointer to a member on the object itself, where it is a plain one.
//
//   self = object + offset;                  if (offset == 0 && pointer is even)
//   f = pointer is odd                         pointer(object, x);
//     ? self->vptr[pointer - 1]       =>     else
//     : pointer;                               rare(object, x, pointer, offset);
//   f(self, x);
//
// The offset is zero unless the pointer was converted between classes. Yet to the other passes it
// puts each field of the object at an unknown place, so that a stack object stays in memory. The
// rare function, which holds the code on the left, only borrows a copy (see copy-for-calls).

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

namespace ptxopt {
namespace {

struct MemberCall {
  Instruction *call;
  /// The place of `this` among the arguments.
  unsigned argument;
  Register *object, *offset, *pointer;
};

class Matcher {
public:
  Matcher(const CallSite &call, PassContext &context)
      : call_(call), function_(call.instruction().parent()->parent()),
        flow_(context.get<ControlFlow>(function_)), defUse_(context.get<DefUse>(function_)),
        values_(context.get<Values>(function_)) {}

  std::optional<MemberCall> match() const {
    const Instruction *read = values_.origin(call_.callee);
    auto *phi = read && read->is(Opcode::Mov) ? read->operand(1).plain<Register>() : nullptr;
    BasicBlock &join = *call_.instruction().parent();
    if (!phi || read->parent() != &join || !isPhi(*phi, defUse_, flow_) ||
        defUse_.writes(*phi).size() != 2 || flow_.predecessors(join).size() != 2)
      return std::nullopt;
    // The test comes first in reverse post-order.
    const Instruction &ifEven = *defUse_.writes(*phi)[0], &ifOdd = *defUse_.writes(*phi)[1];
    Register *pointer = values_.registerIn(ifEven.operand(1));
    const Instruction *vtableLoad =
        pointer && branchesIfOdd(*ifEven.parent(), *pointer, *ifOdd.parent())
            ? vtableLoadBehind(ifOdd, *pointer)
            : nullptr;
    if (!vtableLoad || !onlyReads(*ifOdd.parent()) || !onlyReads(join))
      return std::nullopt;
    for (auto [index, argument] : llvm::enumerate(call_.arguments)) {
      bool isPointer = argument.shape->dimensions.empty() && argument.pieces.size() == 1 &&
                       bitWidth(argument.pieces[0].type) == 64;
      for (auto [object, offset] :
           termsOf(isPointer ? values_.registerIn(argument.pieces[0].value) : nullptr))
        if (values_.registerIn(offset) && mayBeOnStack(*object) &&
            readsAt(*vtableLoad, *object, *offset))
          return MemberCall{&call_.instruction(), unsigned(index), object, offset, pointer};
    }
    return std::nullopt;
  }

private:
  /// In both orders, if the symbol is the sum of two values.
  SmallVector<std::pair<Register *, Register *>, 2> termsOf(Symbol *symbol) const {
    const Instruction *sum = symbol ? values_.origin(symbol) : nullptr;
    if (!sum || sum->mnemonic().spelling() != "add.s64")
      return {};
    auto *a = sum->operand(1).plain<Register>(), *b = sum->operand(2).plain<Register>();
    if (!a || !b || !values_.of(a) || !values_.of(b))
      return {};
    return {{a, b}, {b, a}};
  }

  const Instruction *pointerLoadIn(const BasicBlock &block, const Operand &result) const {
    const Instruction *load = values_.origin(result);
    if (!load || load->parent() != &block || !load->is(Opcode::Ld) || !isPlainAccess(*load))
      return nullptr;
    std::optional<SymbolicValue> address = values_.of(addressOf(*load));
    return load->mnemonic().type() == Type::U64 && dataOf(*load).size() == 1 && address &&
                   address->conversion == SymbolicValue::Conversion::None
               ? load
               : nullptr;
  }

  /// The load of `vptr`, if the copy brings `vptr[pointer - 1]`.
  const Instruction *vtableLoadBehind(const Instruction &copy, const Register &pointer) const {
    const Instruction *slotLoad = pointerLoadIn(*copy.parent(), copy.operand(1));
    if (!slotLoad || slotLoad->mnemonic().space() != StateSpace::Generic ||
        values_.of(addressOf(*slotLoad))->offset != -1)
      return nullptr;
    for (auto [vtable, index] : termsOf(values_.of(addressOf(*slotLoad))->base))
      if (values_.registerIn(index) == &pointer)
        return pointerLoadIn(*copy.parent(), vtable);
    return nullptr;
  }

  /// Whether the load reads at the generic address `object + offset`, perhaps by a local one.
  bool readsAt(const Instruction &load, Register &object, Register &offset) const {
    SymbolicValue address = *values_.of(addressOf(load)), wanted = *values_.of(&object);
    if (wanted.conversion == SymbolicValue::Conversion::ToGeneric &&
        wanted.space == load.mnemonic().space())
      wanted = {wanted.base, wanted.offset};
    else if (load.mnemonic().space() != StateSpace::Generic)
      return false;
    wanted.offset -= address.offset;
    return llvm::any_of(termsOf(address.base), [&](auto terms) {
      return values_.of(terms.first) == wanted &&
             values_.registerIn(terms.second) == values_.registerIn(&offset);
    });
  }

  /// What the operand is if the pointer has this lowest bit, where nothing else matters.
  std::optional<SymbolicValue> givenBit(const Operand &operand, const Register &pointer, bool bit,
                                        unsigned depth = 6) const {
    const Instruction *source = depth ? values_.origin(operand) : nullptr;
    if (!source)
      return values_.of(operand);
    if (source->mnemonic().spelling() == "and.b64" &&
        values_.registerIn(source->operand(1)) == &pointer &&
        source->operand(2) == Operand::integer(1))
      return SymbolicValue{nullptr, bit};
    return evaluate(*source,
                    [&](const Operand &each) { return givenBit(each, pointer, bit, depth - 1); });
  }

  bool branchesIfOdd(const BasicBlock &test, const Register &pointer,
                     const BasicBlock &lookUp) const {
    const Instruction *branch = test.terminator();
    if (!branch || !branch->is(Opcode::Bra) || !branch->guard() || lookUp.terminator() ||
        flow_.predecessors(lookUp).size() != 1 || flow_.predecessors(lookUp).front() != &test)
      return false;
    const Operand &guard = *branch->guard();
    bool holdsIfOdd = (test.fallthrough() != &lookUp) != guard.has(Operand::Not);
    return llvm::all_of(ArrayRef{false, true}, [&](bool bit) {
      return givenBit(guard.symbol(), pointer, bit) == SymbolicValue{nullptr, bit == holdsIfOdd};
    });
  }

  /// Whether the block changes no memory up to the call, so that the look-up can wait until then.
  bool onlyReads(const BasicBlock &block) const {
    return llvm::find_if(block,
                         [](const Instruction &each) {
                           return each.has(Effect::WritesMemory) || each.has(Effect::Synchronizes);
                         }) == (&block == call_.instruction().parent()
                                    ? std::as_const(call_.instruction()).getIterator()
                                    : block.end());
  }

  /// Whether it is the address of a stack object, or a pointer that a caller has passed.
  bool mayBeOnStack(Register &pointer) const {
    std::optional<SymbolicValue> value = values_.of(&pointer);
    if (auto *variable = value ? dyn_cast_if_present<Variable>(value->base) : nullptr)
      return variable->space == StateSpace::Local;
    const Instruction *load = value && value->base ? values_.origin(value->base) : nullptr;
    auto *parameter = load && load->is(Opcode::Ld) && isPlainAccess(*load)
                          ? dyn_cast<Variable>(addressOf(*load).symbol())
                          : nullptr;
    return !function_.isKernel && llvm::is_contained(function_.signature.parameters, parameter) &&
           parameter->dimensions.empty();
  }

  const CallSite &call_;
  Function &function_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
};

Register *lowestBit(Builder &builder, Register *pointer) {
  return builder.compute(Opcode::And, Type::B64, {pointer, Operand::integer(1)});
}

Register *isNonZero(Builder &builder, Register *value) {
  return builder.compare(Modifier::Ne, Type::B64, value, Operand::integer(0));
}

Function &addRareFunction(const MemberCall &member) {
  Forwarder rare = addForwarder(rarePrefix, CallSite(*member.call), /*extraCount=*/2);
  Register *pointer = rare.extras[0], *offset = rare.extras[1];
  Builder builder(rare.call);
  Operand &argument = pointerArgument(rare.call, member.argument);
  Register *self = builder.compute(Opcode::Add, Type::S64, {argument, offset});
  Register *callee = builder.compute(Opcode::Mov, Type::B64, Operand(pointer));
  argument = self;
  CallSite::calleeOf(rare.call) = callee;

  Builder lookUp(insertColdBlock(rare.call, isNonZero(builder, lowestBit(builder, pointer))),
                 &rare.call);
  Register *vtable = lookUp.load(StateSpace::Generic, Type::U64, Operand::address(self));
  Register *slot = lookUp.compute(Opcode::Add, Type::S64, {vtable, pointer});
  lookUp.move(*callee, lookUp.load(StateSpace::Generic, Type::U64, Operand::address(slot, -1)));
  return rare.function;
}

/// Whether one rare function can serve both.
bool areAlike(const MemberCall &a, const MemberCall &b) {
  auto *first = cast<CallPrototype>(CallSite(*a.call).targets),
       *second = cast<CallPrototype>(CallSite(*b.call).targets);
  auto alignAlike = [](ArrayRef<Variable *> x, ArrayRef<Variable *> y) {
    return std::ranges::equal(x, y, {}, &Variable::effectiveAlignment,
                              &Variable::effectiveAlignment);
  };
  return a.argument == b.argument && first->hierarchies == second->hierarchies &&
         passSameValues(first->signature, second->signature) &&
         alignAlike(first->signature.parameters, second->signature.parameters) &&
         alignAlike(first->signature.results, second->signature.results);
}

void split(const MemberCall &member, Function &rare) {
  Instruction &plain = *member.call;
  pointerArgument(plain, member.argument) = member.object;
  CallSite::calleeOf(plain) = member.pointer;
  CallSite call(plain);
  for (Register *extra : {member.pointer, member.offset})
    call.arguments.push_back(CallValue::scalar(rare.module(), Type::B64, extra));

  Builder builder(plain);
  Register *either =
      builder.compute(Opcode::Or, Type::B64, {lowestBit(builder, member.pointer), member.offset});
  BasicBlock &other = insertColdBlock(plain, isNonZero(builder, either));
  other.setFallthrough(&plain.parent()->split(std::next(plain.getIterator())));
  Builder(other, &plain).call(rare, call.arguments, call.results);
}

bool choosesItsCallee(const CallSite &call, PassContext &context) {
  Function &caller = call.instruction().parent()->parent();
  if (!canPromote(call) || !canForward(call) || !isa<CallPrototype>(call.targets) ||
      context.world().keepsFrameSmall(caller))
    return false;
  const Instruction *source = context.get<Values>(caller).origin(call.callee);
  return !source || source->is(Opcode::Mov);
}

/// Whether some target is not virtual, and all may be called apart from the other threads.
bool hasPlainTargets(const CallSite &call, PassContext &context) {
  Module &module = call.instruction().parent()->parent().module();
  const auto &graph = context.get<CallGraph>(module);
  std::vector<Function *> targets =
      context.get<CalleeSets>(module).of(call, /*isClosedWorld=*/true).functions;
  return llvm::any_of(targets, [&](Function *each) { return !graph.isOnlyVirtual(*each); }) &&
         llvm::none_of(targets, [&](Function *each) { return graph.isConvergent(*each); });
}

class SplitMemberCalls final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.world().isClosed || !context.get<CallGraph>(module).hasIndirectCalls() ||
        module.pointerWidth() != 64)
      return Changed::Nothing;
    llvm::SetVector<Function *> callers;
    for (const CallSite *call : prepareIndirectCalls(module, context.analyses()))
      if (choosesItsCallee(*call, context))
        callers.insert(&call->instruction().parent()->parent());
    callers.remove_if([&](Function *caller) { return !context.mayChange(*caller); });
    for (Function *caller : callers)
      runOn(simplify, *caller, context);

    std::vector<MemberCall> found;
    for (Function *caller : callers)
      for (const CallSite &call : CallSite::collect(*caller))
        if (call.isIndirect() && choosesItsCallee(call, context))
          if (auto member = Matcher(call, context).match();
              member && hasPlainTargets(call, context))
            found.push_back(*member);
    SmallVector<std::pair<MemberCall, Function *>> rare;
    for (const MemberCall &member : found) {
      auto *shared =
          llvm::find_if(rare, [&](const auto &each) { return areAlike(each.first, member); });
      if (shared == rare.end())
        shared = &rare.emplace_back(member, &addRareFunction(member));
      else if (HostProgram *host = context.world().host)
        host->noteFurtherCall(shared->second->sourceOffset, member.call->sourceOffset());
      context.remark(
          *member.call,
          "a pointer to a member that is virtual or has an offset is called out of line");
      split(member, *shared->second);
    }
    return Changed::Everything;
  }
};

} // namespace

std::unique_ptr<Pass> createSplitMemberCallsPass(PassOptions &) {
  return std::make_unique<SplitMemberCalls>();
}

} // namespace ptxopt
