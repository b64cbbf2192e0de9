#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"

#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Edits.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"

namespace ptxopt {

Mailboxes::Mailboxes(ArrayRef<Function *> members, const PointerPassing &passing,
                     PointerPassing::Ways ways)
    : module_(members.front()->module()), members_(members.begin(), members.end()),
      passing_(passing), ways_(std::move(ways)) {
  uint64_t largest = sizeof(uint32_t);
  for (Function *member : members)
    for (Variable *result : member->signature.results)
      largest = std::max(largest, *result->size());
  result_ = &createMailbox(largest);
}

Variable &Mailboxes::createMailbox(uint64_t size) {
  // Until declareIn it belongs to no function, so no pass takes it for the one that it sees.
  auto &mailbox = module_.create<Variable>(module_.uniqueLocalName());
  mailbox.space = StateSpace::Local;
  mailbox.type = Type::B8;
  mailbox.alignment = 8;
  mailbox.dimensions = module_.copy<uint64_t>(size);
  all_.push_back(&mailbox);
  return mailbox;
}

Variable &Mailboxes::mailboxOf(const Variable &parameter) {
  Variable *&mailbox = ofParameters_[&parameter];
  return *(mailbox ? mailbox : mailbox = &createMailbox(*parameter.size()));
}

Variable &Mailboxes::mailboxOf(unsigned group) {
  Variable *&mailbox = ofGroups_[group];
  if (!mailbox) {
    SmallVector<int32_t> words = passing_.wordsOf(group);
    mailbox = &createMailbox((words.empty() ? 0 : words.back()) + sizeof(uint32_t));
    // The callee may read its copy with the widest vector loads.
    mailbox->alignment = 16;
  }
  return *mailbox;
}

bool Mailboxes::isParameterOf(const Function &member, const Symbol *mailbox) const {
  return mailbox && llvm::any_of(member.signature.parameters, [&](const Variable *parameter) {
           return ofParameters_.lookup(parameter) == mailbox;
         });
}

void Mailboxes::takeSharedVariables(Function &body, AnalysisManager &analyses) {
  const auto &flow = analyses.get<ControlFlow>(body);
  auto callsMember = [&](const Instruction &each) {
    return each.is(Opcode::Call) && members_.contains(CallSite::calleeOf(each).plain<Function>());
  };
  llvm::SetVector<const BasicBlock *> laterBlocks;
  for (BasicBlock &block : body)
    if (llvm::any_of(block, callsMember))
      laterBlocks.insert(flow.successors(block).begin(), flow.successors(block).end());
  for (size_t next = 0; next != laterBlocks.size(); ++next)
    laterBlocks.insert(flow.successors(*laterBlocks[next]).begin(),
                       flow.successors(*laterBlocks[next]).end());
  auto followsCall = [&](const Instruction *access) {
    const BasicBlock &block = *access->parent();
    return laterBlocks.contains(&block) ||
           std::any_of(block.begin(), access->getIterator(), callsMember);
  };

  std::erase_if(body.locals, [&](Variable *local) {
    if (local->space != StateSpace::Local || local->size().value_or(~0ULL) > sharedRoom_)
      return false;
    if (!local->isNeverReentered) {
      PointerTrace trace = tracePointer(body, *local, analyses);
      if (trace.use.isCaptured || !trace.loans.empty() || llvm::any_of(trace.accesses, followsCall))
        return false;
    }
    sharedRoom_ -= *local->size();
    // It is now as foreign to the body as a mailbox is.
    local->isLocal = false;
    shared_.push_back(local);
    return true;
  });
  analyses.invalidate(body, Changed::Instructions);
}

void Mailboxes::declareIn(Function &function) {
  for (Variable *mailbox : llvm::concat<Variable *>(all_, shared_)) {
    mailbox->isLocal = mailbox->isNeverReentered = true;
    function.locals.push_back(mailbox);
  }
}

static CallValue zeroFor(Function &function, Variable &variable) {
  CallValue value = valueInRegisters(function, variable);
  for (CallValue::Piece &piece : value.pieces)
    piece.value = Operand::integer(0);
  return value;
}

static void clearWord(Builder &builder, Variable &mailbox, int32_t offset) {
  builder.store(StateSpace::Local, Type::B32, Operand::address(&mailbox, offset),
                Operand::integer(0));
}

void Mailboxes::clearArguments(Builder &builder, Function &member) {
  for (auto [index, parameter] : llvm::enumerate(member.signature.parameters))
    if (Way way = ways_[passing_.groupOf(member, index)]; way == Way::AsItIs)
      storeValue(builder, mailboxOf(*parameter), zeroFor(builder.function(), *parameter));
    else if (way == Way::AsLocal)
      clearWord(builder, mailboxOf(*parameter), 0);
}

void Mailboxes::clearResult(Builder &builder) {
  storeValue(builder, *result_, zeroFor(builder.function(), *result_));
}

void Mailboxes::clearAll(Builder &builder) {
  clearResult(builder);
  for (Function *member : members_) {
    clearArguments(builder, *member);
    for (unsigned index = 0; index != member->signature.parameters.size(); ++index)
      if (unsigned group = passing_.groupOf(*member, index); ways_[group] == Way::ByValue)
        for (int32_t offset : passing_.wordsOf(group))
          clearWord(builder, mailboxOf(group), offset);
  }
}

void Mailboxes::transfer(Builder &builder, unsigned group, Register &pointer, bool toMailbox) {
  Register *local =
      builder.compute(Mnemonic::get("cvta.to.local.u64"), Type::U64, Operand(&pointer));
  for (int32_t offset : passing_.wordsOf(group)) {
    Operand from = Operand::address(local, offset),
            to = Operand::address(&mailboxOf(group), offset);
    if (!toMailbox)
      std::swap(from, to);
    builder.store(StateSpace::Local, Type::B32, to,
                  builder.load(StateSpace::Local, Type::B32, from));
  }
}

Instruction &Mailboxes::rewrite(Instruction &instruction, bool isFromOutside) {
  CallSite call(instruction);
  Function &callee = call.directCallee()->resolveAlias();
  Builder builder(instruction);
  SmallVector<std::pair<unsigned, Register *>> lent;
  for (auto [index, argument, parameter] :
       llvm::enumerate(call.arguments, callee.signature.parameters)) {
    unsigned group = passing_.groupOf(callee, index);
    if (ways_[group] == Way::AsItIs) {
      storeValue(builder, mailboxOf(*parameter), argument);
      continue;
    }
    Register *pointer = builder.compute(Opcode::Mov, Type::B64, argument.pieces[0].value);
    if (ways_[group] == Way::AsLocal) {
      Register *local =
          builder.compute(Mnemonic::get("cvta.to.local.u64"), Type::U64, Operand(pointer));
      builder.store(StateSpace::Local, Type::B32, Operand::address(&mailboxOf(*parameter)),
                    resize(builder, *local, 64, 32));
      continue;
    }
    transfer(builder, group, *pointer, /*toMailbox=*/true);
    // What comes back need not be saved over the call.
    if (!isFromOutside || passing_.isWritten(group))
      lent.emplace_back(group, pointer);
  }
  Instruction &bare = builder.call(callee, {});
  for (auto [group, pointer] : lent)
    transfer(builder, group, *pointer, /*toMailbox=*/false);
  for (const CallValue &result : call.results)
    loadValue(builder, *result_, result);
  instruction.erase();
  return bare;
}

Function &Mailboxes::copyBody(Function &member, CallInliner &inliner, PassContext &context) {
  Function &body = module_.createFunction(member.name());
  body.isNormalized = true;
  Builder builder(body.createBlock());
  SmallVector<CallValue> arguments, results;
  SmallVector<std::pair<unsigned, Register *>> borrowed;
  for (auto [index, parameter] : llvm::enumerate(member.signature.parameters)) {
    unsigned group = passing_.groupOf(member, index);
    CallValue &argument = arguments.emplace_back(valueInRegisters(body, *parameter));
    Operand &pointer = argument.pieces[0].value;
    if (ways_[group] == Way::ByValue) {
      Register *own = emitGenericAddress(builder, body.createLocalLike(mailboxOf(group)));
      transfer(builder, group, *own, /*toMailbox=*/false);
      borrowed.emplace_back(group, own);
      pointer = own;
      continue;
    }
    if (ways_[group] == Way::AsItIs) {
      loadValue(builder, mailboxOf(*parameter), argument);
      continue;
    }
    Register *local =
        builder.load(StateSpace::Local, Type::B32, Operand::address(&mailboxOf(*parameter)));
    pointer = builder.compute(Mnemonic::get("cvta.local.u64"), Type::U64,
                              Operand(resize(builder, *local, 32, 64)));
  }
  for (Variable *result : member.signature.results)
    results.push_back(valueInRegisters(body, *result));
  Instruction &call = builder.call(member, arguments, results);
  for (const CallValue &result : results)
    storeValue(builder, *result_, result);
  for (auto [group, own] : borrowed)
    transfer(builder, group, *own, /*toMailbox=*/true);
  builder.create(Mnemonic::get(Opcode::Ret), {});

  inliner.inlineCall(call, member);
  for (const CallSite &inner : CallSite::collect(body))
    if (!inner.isIndirect() && members_.contains(&inner.directCallee()->resolveAlias()))
      rewrite(inner.instruction(), /*isFromOutside=*/false);
  for (auto *transform : {simplify, inferAddressSpaces, simplify})
    runOn(transform, body, context);
  return body;
}

} // namespace ptxopt
