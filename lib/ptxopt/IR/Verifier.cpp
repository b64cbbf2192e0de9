#include "ptxopt/IR/Verifier.h"

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Intrinsics.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {
namespace {

using Kind = Operand::Kind;

/// The checks return whether all is well, and leave the first fault in `problem_`.
class Verifier {
public:
  explicit Verifier(const Module &module) : module_(module) {}

  Error run() {
    for (Symbol *symbol : module_.symbols()) {
      const auto *function = dyn_cast<Function>(symbol);
      if (!(function ? checkFunction(*function) : checkVariable(cast<Variable>(*symbol))))
        return makeError(module_.locate(place_), problem_);
    }
    return Error::success();
  }

private:
  bool fail(const Twine &message) {
    problem_ = message.str();
    return false;
  }

  static std::string count(size_t number, StringRef noun) {
    return (Twine(number) + " " + noun + (number == 1 ? "" : "s")).str();
  }

  // Declarations

  bool checkVariable(const Variable &variable) {
    place_ = variable.sourceOffset;
    return !variable.initializer || checkInitializer(variable);
  }

  bool checkInitializer(const Variable &variable) {
    if (variable.linkage == Linkage::Extern ||
        (variable.space != StateSpace::Global && variable.space != StateSpace::Const))
      return fail("'" + variable.name() + "' cannot have an initializer: only a .global or " +
                  ".const variable that is not .extern can");
    bool isSound = true;
    for (const Operand &value : variable.initializer->symbolicValues())
      value.forEachLeaf([&](const Operand &leaf) {
        if (const Symbol *symbol = leaf.symbol(); symbol && isSound)
          isSound = isa<Function, Variable, BasicBlock>(symbol)
                        ? checkSymbol(*symbol)
                        : fail("'" + symbol->name() + "' has no address to initialize '" +
                               variable.name() + "' with");
      });

    uint64_t end = 0;
    forEachInitialValue(variable, [&](uint64_t offset, const Operand &) { end = offset + 1; });
    if (std::optional<uint64_t> size = variable.size(); isSound && size && end > *size)
      return fail("'" + variable.name() + "' has more initial values than elements");
    return isSound;
  }

  bool checkFunction(const Function &function) {
    place_ = function.sourceOffset;
    if (function.isKernel && !function.signature.results.empty())
      return fail("a kernel cannot return a value");
    if (const Function *aliasee = function.aliasee) {
      if (!checkSymbol(*aliasee))
        return false;
      if (aliasee->aliasee)
        return fail("'" + function.name() + "' is an alias of an alias");
    }

    function_ = &function;
    isLinked_.assign(function.blockIdLimit(), false);
    for (const BasicBlock &block : function)
      isLinked_[block.id()] = true;
    return llvm::all_of(function.locals, [&](Variable *local) { return checkVariable(*local); }) &&
           llvm::all_of(function, [&](const BasicBlock &block) { return checkBlock(block); });
  }

  // What only a faulty pass can get wrong

  bool checkBlock(const BasicBlock &block) {
    bool isOver = false;
    for (const Instruction &instruction : block) {
      place_ = instruction.sourceOffset();
      if (isOver)
        return fail("a statement follows the terminator of its block");
      if (!(instruction.isMarker() ? checkMarker(instruction) : checkInstruction(instruction)))
        return false;
      isOver = instruction.isTerminator();
    }
    if (isOver && !block.terminator()->guard() && block.fallthrough())
      return fail("a block falls through after a terminator that has no guard");
    return !block.fallthrough() || checkSymbol(*block.fallthrough());
  }

  bool checkSymbol(const Symbol &symbol) {
    if (const auto *reg = dyn_cast<Register>(&symbol)) {
      ArrayRef<Register *> registers = function_->registers();
      return (reg->id() < registers.size() && registers[reg->id()] == reg) ||
             fail("'" + reg->name() + "' is a register of another function");
    }
    if (const auto *block = dyn_cast<BasicBlock>(&symbol))
      return (&block->parent() == function_ && isLinked_[block->id()]) ||
             fail("an edge leads to a block that is not in the function");
    const auto *variable = dyn_cast<Variable>(&symbol);
    if (isa<Function>(symbol) || (variable && !variable->isLocal && !variable->range))
      return module_.lookUp(symbol.name()) == &symbol ||
             fail("'" + symbol.name() + "' is not in the module");
    return true;
  }

  bool checkSymbols(const Operand &operand) {
    if (const Symbol *symbol = operand.symbol())
      return checkSymbol(*symbol);
    return llvm::all_of(operand.elements(), [&](const Operand &one) { return checkSymbols(one); });
  }

  // Statements

  bool checkMarker(const Instruction &marker) {
    if (marker.marker() != Marker::Declare)
      return true;
    const Symbol *declared = marker.operand(0).symbol();
    if (const auto *list = dyn_cast<TargetList>(declared))
      return checkTargets(list->targets, list->isForBranches);
    return !isa<Variable>(declared) || checkVariable(cast<Variable>(*declared));
  }

  bool checkTargets(ArrayRef<Operand> targets, bool areLabels) {
    return llvm::all_of(targets, [&](const Operand &target) {
      if (areLabels ? !target.plain<BasicBlock>() : !target.plain<Function>())
        return fail(areLabels ? "each branch target must be a label"
                              : "each call target must be a function");
      return checkSymbols(target);
    });
  }

  bool checkInstruction(const Instruction &instruction) {
    // What an unknown instruction names matters only once a pass edits its function.
    if (instruction.is(Opcode::Unknown) && function_->isNormalized &&
        !(checkLists(instruction) && checkLabels(instruction)))
      return false;
    for (const Operand &operand : instruction.operandsAndGuard())
      if (!checkSymbols(operand))
        return false;
    if (const Operand *guard = instruction.guard(); guard && !isPredicate(*guard))
      return fail("a guard must be a .pred register");
    if (instruction.is(Opcode::Call))
      return checkCall(instruction) && checkLists(instruction) && checkLabels(instruction);
    if (!checkOperandCount(instruction))
      return false;
    for (unsigned index = 0; index != instruction.operands().size(); ++index)
      if (const char *wanted = whatIsLacking(instruction, index))
        return fail("operand " + Twine(index + 1) + " of '" + instruction.mnemonic().spelling() +
                    "' must be " + wanted);
    if (instruction.is(Opcode::Brx) && !checkTargets(instruction.operand(1).elements(), true))
      return false;
    return instruction.is(Opcode::Unknown) || (checkLists(instruction) && checkLabels(instruction));
  }

  /// Only a terminator makes an edge, so passes would not see where another instruction jumps.
  bool checkLabels(const Instruction &instruction) {
    if (instruction.isTerminator())
      return true;
    bool namesLabel = false;
    for (const Operand &operand : instruction.operands())
      operand.forEachLeaf([&](const Operand &leaf) {
        namesLabel |= llvm::isa_and_present<BasicBlock>(leaf.symbol());
      });
    return !namesLabel || fail("'" + instruction.mnemonic().spelling() +
                               "' names a label, but is not a branch that passes can follow");
  }

  /// Normalizing moves prototypes and lists of targets into the calls and branches that name them.
  bool checkLists(const Instruction &instruction) {
    bool takesList = instruction.is(Opcode::Call) || instruction.is(Opcode::Brx);
    const Symbol *stray = nullptr;
    for (const Operand &operand : instruction.operands())
      operand.forEachLeaf([&](const Operand &leaf) {
        if (llvm::isa_and_present<CallPrototype, TargetList>(leaf.symbol()) &&
            !(takesList && &leaf == &instruction.operands().back()))
          stray = leaf.symbol();
      });
    return !stray ||
           fail("'" + stray->name() + "' can only be the last operand of a call or a brx");
  }

  bool checkOperandCount(const Instruction &instruction) {
    const Mnemonic &mnemonic = instruction.mnemonic();
    size_t given = instruction.operands().size();
    size_t least = mnemonic.minOperands(), most = mnemonic.maxOperands();
    // Newer PTX may have added operands.
    if (given >= least && (given <= most || module_.version > describedPtxVersion))
      return true;
    StringRef bound = least == most ? "" : given < least ? "at least " : "at most ";
    return fail("'" + mnemonic.spelling() + "' takes " + bound +
                count(given < least ? least : most, "operand") + ", not " + Twine(given));
  }

  /// The type of the register that the operand names. Old PTX declares some in the module.
  static std::optional<Type> registerType(const Operand &operand) {
    if (!operand.is(Kind::Symbol) || operand.offset())
      return std::nullopt;
    if (const auto *reg = dyn_cast<Register>(operand.symbol()))
      return reg->type();
    const auto *variable = dyn_cast<Variable>(operand.symbol());
    if (variable && variable->space == StateSpace::Reg)
      return variable->type;
    return std::nullopt;
  }

  static bool isPredicate(const Operand &operand) {
    return registerType(operand) == Type::Pred ||
           llvm::isa_and_present<SpecialRegister>(operand.symbol());
  }

  static bool isDestination(const Operand &operand) {
    if (operand.is(Kind::Vector) || operand.is(Kind::Pair))
      return llvm::all_of(operand.elements(), isDestination);
    if (operand.is(Kind::Select) || operand.is(Kind::Field))
      return isDestination(operand.elements()[0]);
    return operand.is(Kind::Sink) || (registerType(operand) && !operand.flags());
  }

  static bool isAddress(const Operand &operand) {
    if (operand.is(Kind::Select))
      return isAddress(operand.elements()[0]);
    return operand.is(Kind::Address) || operand.is(Kind::Brackets) || operand.is(Kind::Index);
  }

  /// What the operand should be, or null if it is.
  static const char *whatIsLacking(const Instruction &instruction, unsigned index) {
    const Operand &operand = instruction.operand(index);
    switch (instruction.mnemonic().role(index)) {
    case OperandRole::Def:
      return isDestination(operand) ? nullptr : "a register that can be written";
    case OperandRole::Address:
      if (operand.is(Kind::Address) && !isa<Register, Variable, SpecialRegister>(operand.symbol()))
        return "the address of a variable, or one in a register";
      return isAddress(operand) ? nullptr : "an address in brackets";
    case OperandRole::Label:
      if (instruction.is(Opcode::Bra))
        return operand.plain<BasicBlock>() ? nullptr : "a label";
      if (const auto *list = operand.plain<TargetList>())
        return list->isForBranches ? nullptr : "a .branchtargets list";
      return operand.is(Kind::List) ? nullptr : "a .branchtargets list";
    case OperandRole::Use:
      return isValue(operand) || (isAddress(operand) && mayTakeAddress(instruction)) ? nullptr
                                                                                     : "a value";
    case OperandRole::UseDef:
      break;
    }
    return nullptr;
  }

  /// Whether an operand that is only read can be in brackets: a texture, a barrier or a matrix.
  static bool mayTakeAddress(const Instruction &instruction) {
    return !instruction.mnemonic().isPure() && !instruction.is(Opcode::St);
  }

  static bool isValue(const Operand &operand) {
    if (operand.is(Kind::Symbol))
      return !isa<BasicBlock, CallPrototype, TargetList>(operand.symbol());
    return !operand.is(Kind::Address) && !operand.is(Kind::Brackets) && !operand.is(Kind::List) &&
           !operand.is(Kind::Sink);
  }

  // Calls

  /// Whether the operands are `[(results),] callee [, (arguments)] [, targets]`.
  static bool isShapedLikeCall(ArrayRef<Operand> operands) {
    auto skip = [&](Kind kind) {
      bool isThere = !operands.empty() && operands.front().is(kind);
      operands = operands.drop_front(isThere);
      return isThere;
    };
    skip(Kind::List);
    bool hasCallee = skip(Kind::Symbol);
    skip(Kind::List);
    skip(Kind::Symbol);
    return hasCallee && operands.empty();
  }

  bool checkCall(const Instruction &instruction) {
    if (!isShapedLikeCall(instruction.operands()))
      return fail("expected 'call (results), callee, (arguments)'");
    CallSite call(const_cast<Instruction &>(instruction));
    if (!checkCallee(call))
      return false;
    for (const CallValue &result : call.results)
      for (const CallValue::Piece &piece : result.pieces)
        if (!isDestination(piece.value))
          return fail("a call's result must be a register or a .param variable");
    for (const CallValue &argument : call.arguments)
      for (const CallValue::Piece &piece : argument.pieces)
        if (!isValue(piece.value))
          return fail("a call's argument must be a value or a .param variable");
    if (const auto *list = dyn_cast_if_present<TargetList>(call.targets))
      return llvm::all_of(list->targets, [&](const Operand &target) {
        return checkArity(call, *target.symbol(), target.plain<Function>()->signature);
      });
    if (call.directCallee() && isImplicitlyDeclared(*call.directCallee()))
      return true;
    const Signature *signature = call.signature();
    return !signature ||
           checkArity(call, call.targets ? *call.targets : *call.callee.symbol(), *signature);
  }

  bool checkCallee(const CallSite &call) {
    if (const Function *callee = call.directCallee()) {
      if (callee->isKernel)
        return fail("'" + callee->name() + "' is a kernel, and cannot be called");
      return !call.targets || fail("a direct call takes no prototype or list of targets");
    }
    if (!registerType(call.callee))
      return fail("the callee must be a function or a register");
    if (const auto *list = dyn_cast_if_present<TargetList>(call.targets))
      return checkTargets(list->targets, false);
    return llvm::isa_and_present<CallPrototype, Variable>(call.targets) ||
           fail("an indirect call needs a .callprototype or a list of targets");
  }

  bool checkArity(const CallSite &call, const Symbol &named, const Signature &signature) {
    auto mismatch = [&](StringRef verb, const Twine &wanted, size_t given) {
      return fail("'" + named.name() + "' " + verb + " " + wanted + ", but the call has " +
                  Twine(given));
    };
    if (call.results.size() != signature.results.size())
      return mismatch("returns", count(signature.results.size(), "value"), call.results.size());
    // A final array of no stated size may be left out.
    size_t most = signature.parameters.size(), given = call.arguments.size();
    size_t least = most - (signature.isVariadic() && !signature.hasEllipsis);
    if (given < least || (given > most && !signature.hasEllipsis))
      return mismatch("takes", count(most, "argument"), given);
    return checkSizes(call.results, signature.results, "result", named) &&
           checkSizes(call.arguments, signature.parameters, "argument", named);
  }

  bool checkSizes(ArrayRef<CallValue> values, ArrayRef<Variable *> formals, StringRef noun,
                  const Symbol &named) {
    for (size_t index = 0; index != std::min(values.size(), formals.size()); ++index) {
      std::optional<uint64_t> wanted = formals[index]->size();
      std::optional<uint64_t> given = values[index].shape ? values[index].shape->size() : wanted;
      if (wanted && given && wanted != given)
        return fail(noun + " " + Twine(index + 1) + " has " + count(*given, "byte") + ", but '" +
                    named.name() + "' declares " + Twine(*wanted));
    }
    return true;
  }

  const Module &module_;
  const Function *function_ = nullptr;
  /// By id, whether a block of `function_` is still in it.
  std::vector<bool> isLinked_;
  uint32_t place_ = 0;
  std::string problem_;
};

} // namespace

Error verify(const Module &module) { return Verifier(module).run(); }

} // namespace ptxopt
