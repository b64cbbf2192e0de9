#include "ptxopt/Transforms/Utils/AbiSignatures.h"

#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Each result has a slot of its own, which holds the widest vector.
static constexpr int32_t slotSize = 16;

static bool isPredicate(const Variable *variable) { return variable->type == Type::Pred; }

static bool packsResults(const Function &function) {
  ArrayRef<Variable *> results = function.signature.results;
  return results.size() > 1 || llvm::any_of(results, isPredicate);
}

bool needsNewSignature(const Function &function) {
  return !function.isKernel &&
         (packsResults(function) || llvm::any_of(function.signature.parameters, isPredicate));
}

static bool canRewrite(const CallSite &call) {
  auto inRegister = [](const CallValue &value) {
    return !value.shape && value.pieces[0].value.plain<Register>();
  };
  const Function &callee = *call.directCallee();
  return callee.isDefined() && (!packsResults(callee) || llvm::all_of(call.results, inRegister));
}

static Register *widen(Builder &builder, Operand predicate) {
  return builder.compute(Opcode::Selp, Type::U32,
                         {Operand::integer(1), Operand::integer(0), predicate});
}

static void narrow(Builder &builder, Register &predicate, Register &word) {
  builder.create(Mnemonic::get(Opcode::Setp, Modifier::Ne, StateSpace::Generic, Type::U32),
                 {&predicate, &word, Operand::integer(0)});
}

/// `ld.param` or `st.param` of a whole register.
static const Mnemonic &transferOf(Opcode opcode, const Variable &declaration) {
  std::string vector =
      declaration.vectorWidth > 1 ? ".v" + std::to_string(declaration.vectorWidth) : "";
  return Mnemonic::get(spelling(opcode) + ".param" + vector +
                       spelling(bitsType(bitWidth(declaration.type))));
}

static Variable &createResultArea(Module &module, size_t resultCount) {
  auto &area = module.create<Variable>(module.uniqueLocalName());
  area.isLocal = true;
  area.space = StateSpace::Param;
  area.type = Type::B8;
  area.alignment = slotSize;
  area.dimensions = module.copy<uint64_t>(resultCount * slotSize);
  return area;
}

static void rewriteCall(const CallSite &call) {
  Instruction &instruction = call.instruction();
  const Function &callee = *call.directCallee();
  Builder before(instruction);
  Module &module = before.module();

  if (!call.arguments.empty()) {
    MutableArrayRef<Operand> arguments = instruction.operands().back().elements();
    for (auto [argument, parameter] : llvm::zip(arguments, callee.signature.parameters))
      if (isPredicate(parameter))
        argument = widen(before, argument);
  }
  if (!packsResults(callee))
    return;

  Variable &area = createResultArea(module, call.results.size());
  before.function().locals.push_back(&area);
  instruction.operand(0) = module.composite(Operand::Kind::List, Operand(&area));

  BasicBlock &block = *instruction.parent();
  auto next = std::next(instruction.getIterator());
  // ptxas takes no guard on a transfer, so a guarded call gets a block of its own.
  BasicBlock *callBlock = &block;
  if (Operand *guard = instruction.guard()) {
    BasicBlock &rest = block.split(next);
    callBlock = &block.split(instruction.getIterator());
    Builder(block, &instruction).branchIf(guard->negated(), rest, *callBlock);
    instruction.dropGuard();
    next = callBlock->end();
  }
  Builder after(*callBlock, next, &instruction);
  SmallVector<std::pair<Register *, Register *>> predicates;
  for (auto [index, result] : llvm::enumerate(call.results)) {
    auto *target = result.pieces[0].value.plain<Register>();
    if (target->type() == Type::Pred)
      target = predicates.emplace_back(target, after.function().createRegister(Type::U32)).second;
    after.create(transferOf(Opcode::Ld, target->declaration()),
                 {target, Operand::address(&area, index * slotSize)});
  }
  for (auto [predicate, word] : predicates)
    narrow(after, *predicate, *word);
}

/// Makes every way out of the function lead to one new, empty block.
static BasicBlock &funnelReturns(Function &function) {
  BasicBlock &exit = function.createBlock();
  for (BasicBlock &block : function) {
    Instruction *terminator = block.terminator();
    if (&block != &exit && !block.fallthrough() && (!terminator || terminator->guard()))
      block.setFallthrough(&exit);
    if (terminator && terminator->is(Opcode::Ret)) {
      Builder(*terminator).create(Mnemonic::get(Opcode::Bra), Operand(&exit), terminator->guard());
      terminator->erase();
    }
  }
  return exit;
}

static void packResults(Function &function) {
  Module &module = function.module();
  Variable &area = createResultArea(module, function.signature.results.size());
  Builder builder(funnelReturns(function));
  for (auto [index, result] : llvm::enumerate(function.signature.results)) {
    function.locals.push_back(result);
    Register *value = isPredicate(result) ? widen(builder, result->reg) : result->reg;
    builder.create(transferOf(Opcode::St, value->declaration()),
                   {Operand::address(&area, index * slotSize), value});
  }
  builder.create(Mnemonic::get(Opcode::Ret), {});
  function.signature.results = module.copy<Variable *>(&area);
}

static void widenPredicateParameters(Function &function) {
  Module &module = function.module();
  BasicBlock &body = function.entry();
  // A branch back to the first block must not set the predicates again.
  BasicBlock &prologue = function.createBlock(&body);
  function.moveBlockAfter(body, prologue);
  prologue.setFallthrough(&body);
  Builder builder(prologue);

  MutableArrayRef<Variable *> parameters = module.copy(function.signature.parameters);
  for (Variable *&parameter : parameters) {
    if (!isPredicate(parameter))
      continue;
    auto &word = module.create<Variable>(module.uniqueLocalName());
    word.isLocal = true;
    word.space = StateSpace::Reg;
    word.type = Type::U32;
    word.reg = &function.addRegister(word.name(), word);
    narrow(builder, *parameter->reg, *word.reg);
    function.locals.push_back(std::exchange(parameter, &word));
  }
  function.signature.parameters = parameters;
}

static void dropNarrowSignedness(ArrayRef<Variable *> variables) {
  for (Variable *variable : variables)
    if (isInteger(variable->type) && bitWidth(variable->type) < 32 &&
        variable->dimensions.empty() && variable->vectorWidth == 1)
      variable->type = bitsType(bitWidth(variable->type));
}

bool conformSignaturesToAbi(Module &module) {
  std::vector<Function *> functions = module.definedFunctions();
  std::vector<CallSite> calls;
  if (llvm::any_of(module.functions(), [](Function *each) { return needsNewSignature(*each); }))
    for (Function *function : functions)
      for (CallSite &call : CallSite::collect(*function))
        if (call.directCallee() && needsNewSignature(*call.directCallee()))
          calls.push_back(std::move(call));

  auto hasOddResult = [](const Function *function) {
    return packsResults(*function) &&
           llvm::any_of(function->signature.results, [](const Variable *result) {
             return !result->reg || result->elementSize() > slotSize;
           });
  };
  auto hasOddPredicate = [](const Function *function) {
    ArrayRef<Variable *> parameters = function->signature.parameters;
    return !function->isKernel && llvm::any_of(parameters, [](const Variable *parameter) {
      return isPredicate(parameter) && (!parameter->reg || parameter->reg->isVector());
    });
  };
  if (!llvm::all_of(calls, canRewrite) || llvm::any_of(functions, hasOddResult) ||
      llvm::any_of(functions, hasOddPredicate))
    return false;

  for (const CallSite &call : calls)
    rewriteCall(call);
  for (Function *function : functions) {
    if (function->isKernel)
      continue;
    if (packsResults(*function))
      packResults(*function);
    if (llvm::any_of(function->signature.parameters, isPredicate))
      widenPredicateParameters(*function);
    dropNarrowSignedness(function->signature.results);
    dropNarrowSignedness(function->signature.parameters);
  }
  return true;
}

} // namespace ptxopt
