#include "ptxopt/Transforms/Utils/Inlining.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {

static bool isOwnParameter(const Function &function, const Symbol *symbol) {
  return llvm::is_contained(function.signature.parameters, symbol) ||
         llvm::is_contained(function.signature.results, symbol);
}

static std::optional<StringRef> whyNotInlinable(const Instruction &instruction,
                                                const Function &callee) {
  if (instruction.is(Opcode::Unknown))
    return "it has an instruction that ptxopt does not know";
  if (instruction.is(Opcode::Alloca) || instruction.is(Opcode::Stacksave))
    return "it allocates on the stack";
  if (instruction.is(Opcode::Call) && !CallSite(const_cast<Instruction &>(instruction)).isKnown())
    return "it makes a call that passes its values in an unusual way";
  if (instruction.mnemonic().space() != StateSpace::Param)
    return std::nullopt;
  bool isLoad = instruction.is(Opcode::Ld);
  if ((isLoad || instruction.is(Opcode::St)) && instruction.mnemonic().isDescribed() &&
      instruction.operand(isLoad).is(Operand::Kind::Address) &&
      isOwnParameter(callee, instruction.operand(isLoad).symbol()))
    return std::nullopt;
  return "it reaches parameters through a pointer";
}

std::optional<StringRef> whyNotInlinable(Function &callee) {
  if (callee.signature.isVariadic())
    return "it is variadic";
  for (ArrayRef<Variable *> own : {callee.signature.parameters, callee.signature.results})
    for (const Variable *variable : own)
      if (!variable->reg && variable->type == Type::None)
        return "it passes a type that ptxopt does not know";
  for (const Variable *local : callee.locals)
    if (local->space != StateSpace::Reg &&
        (local->isRange() || local->linkage != Linkage::Internal))
      return "it declares a variable that cannot be moved";
  std::optional<StringRef> reason;
  callee.forEachInstruction([&](Instruction &instruction) {
    if (!reason)
      reason = whyNotInlinable(instruction, callee);
  });
  return reason;
}

/// Moves `.shared`, `.global` and `.const` variables out, so that all copies of the body share
/// them.
static void hoistStaticVariables(Function &function) {
  Module &module = function.module();
  std::erase_if(function.locals, [&](Variable *local) {
    using enum StateSpace;
    if (!llvm::is_contained({Shared, Global, Const}, local->space))
      return false;
    local->setName(module.uniqueName("__ptxopt_static_" + local->name().ltrim('%')));
    local->isLocal = false;
    module.add(*local);
    return true;
  });
}

/// Copies one body to one call.
class CallInliner::Copier {
public:
  Copier(CallInliner &inliner, Instruction &call, Function &callee)
      : inliner_(inliner), module_(inliner.module_), call_(call), caller_(call.parent()->parent()),
        callee_(callee) {}

  void run() {
    CallSite site(call_);
    BasicBlock &before = *call_.parent();
    BasicBlock &after = before.split(call_.getIterator());
    Builder entry(before, &call_), exit(call_);
    for (auto [value, parameter] : llvm::zip(site.arguments, callee_.signature.parameters))
      pass(entry, value, *parameter);
    for (auto [value, result] : llvm::zip(site.results, callee_.signature.results))
      receive(exit, value, *result);

    BasicBlock *last = &before;
    for (BasicBlock &block : callee_)
      copies_[&block] = last = &caller_.createBlock(last);
    for (BasicBlock &block : callee_)
      copy(block, after);
    before.setFallthrough(cast<BasicBlock>(map(&callee_.entry())));
    call_.erase();
  }

private:
  Symbol *map(Symbol *symbol) {
    auto *variable = dyn_cast<Variable>(symbol);
    if (!isa<Register, BasicBlock>(symbol) && !(variable && variable->isLocal))
      return symbol;
    Symbol *&copy = copies_[symbol];
    if (copy)
      return copy;
    if (!variable)
      return copy = caller_.createRegisterLike(cast<Register>(*symbol));
    Variable &local = caller_.createLocalLike(*variable);
    // Those of a parameter describe what it points to.
    if (std::exchange(local.space, StateSpace::Local) == StateSpace::Param)
      local.qualifiers = {};
    return copy = &local;
  }

  /// The type in which a whole parameter passes between a register and memory.
  static Type transferType(const CallValue::Piece &piece, const Variable &declared) {
    return piece.type != Type::None ? piece.type : bitsType(8 * *declared.size());
  }

  void pass(Builder &builder, const CallValue &value, Variable &parameter) {
    for (const CallValue::Piece &piece : value.pieces) {
      if (parameter.reg)
        builder.move(cast<Register>(*map(parameter.reg)), piece.value);
      else
        builder.store(StateSpace::Local, transferType(piece, parameter),
                      Operand::address(map(&parameter), piece.offset), piece.value);
    }
  }

  void receive(Builder &builder, const CallValue &value, Variable &result) {
    for (const CallValue::Piece &piece : value.pieces) {
      auto *destination = piece.value.plain<Register>();
      if (!destination)
        continue;
      if (result.reg)
        builder.move(*destination, map(result.reg));
      else
        builder.create(
            Mnemonic::get(Opcode::Ld, {}, StateSpace::Local, transferType(piece, result)),
            {destination, Operand::address(map(&result), piece.offset)});
    }
  }

  /// The same place, as seen inlined at the call.
  const DebugLoc *map(const DebugLoc *loc) {
    if (!loc || !call_.loc() || module_.version < PtxVersion{7, 2})
      return loc ? loc : call_.loc();
    if (const DebugLoc *known = locs_.lookup(loc))
      return known;
    auto &copy = module_.create<DebugLoc>(*loc);
    copy.inlinedAt = loc->inlinedAt ? map(loc->inlinedAt) : call_.loc();
    if (!loc->inlinedAt)
      copy.functionName = &inliner_.debugName(callee_);
    return locs_[loc] = &copy;
  }

  void remap(Operand &operand) {
    // The variable that opens a Packed operand only gives its shape.
    for (Operand &element : operand.elements().drop_front(operand.is(Operand::Kind::Packed)))
      remap(element);
    if (operand.symbol())
      operand.setSymbol(map(operand.symbol()));
  }

  void copy(const BasicBlock &original, BasicBlock &after) {
    auto &block = cast<BasicBlock>(*copies_.lookup(&original));
    copyStatements(original, block);
    if (block.fallthrough())
      block.setFallthrough(cast<BasicBlock>(map(block.fallthrough())));
    for (Instruction &instruction : block) {
      for (Operand &operand : instruction.operandsAndGuard())
        remap(operand);
      if (instruction.mnemonic().space() == StateSpace::Param)
        instruction.setMnemonic(instruction.mnemonic().withSpace(StateSpace::Local));
      instruction.setOrigin(map(instruction.loc()), instruction.sourceOffset());
    }

    Instruction *ret = block.terminator();
    if (!ret || !ret->is(Opcode::Ret))
      return;
    ret->erase();
    if (ret->guard())
      Builder(block, ret).branchIf(*ret->guard(), after, *block.fallthrough());
    else
      block.setFallthrough(&after);
  }

  CallInliner &inliner_;
  Module &module_;
  Instruction &call_;
  Function &caller_;
  Function &callee_;
  llvm::DenseMap<const Symbol *, Symbol *> copies_;
  llvm::DenseMap<const DebugLoc *, const DebugLoc *> locs_;
};

SmallVector<Variable *> CallInliner::inlineCall(Instruction &call, Function &callee) {
  hoistStaticVariables(callee);
  const std::vector<Variable *> &locals = call.parent()->parent().locals;
  size_t earlier = locals.size();
  Copier(*this, call, callee).run();
  return SmallVector<Variable *>(
      llvm::make_filter_range(ArrayRef(locals).drop_front(earlier), [](const Variable *local) {
        return local->space == StateSpace::Local;
      }));
}

bool shareStackSpace(Function &caller, ArrayRef<SmallVector<Variable *>> ofCalls) {
  llvm::DenseMap<const Symbol *, int32_t> offsets;
  uint64_t size = 0, alignment = 1, users = 0;
  for (ArrayRef<Variable *> variables : ofCalls) {
    uint64_t end = 0;
    for (const Variable *variable : variables) {
      alignment = std::max(alignment, variable->effectiveAlignment());
      offsets[variable] = int32_t(end = llvm::alignTo(end, variable->effectiveAlignment()));
      end += variable->size().value_or(0);
    }
    size = std::max(size, end);
    users += end != 0;
  }
  if (users < 2)
    return false;

  Variable model;
  model.space = StateSpace::Local;
  model.type = Type::B8;
  model.alignment = alignment;
  model.dimensions = caller.module().copy<uint64_t>(size);
  model.isNeverReentered = llvm::all_of(llvm::make_first_range(offsets), [](const Symbol *each) {
    return cast<Variable>(each)->isNeverReentered;
  });
  Variable &shared = caller.createLocalLike(model);
  Module::forEachReference(caller, [&](Operand &operand) {
    if (auto place = offsets.find(operand.symbol()); place != offsets.end()) {
      operand.setSymbol(&shared);
      operand.setOffset(operand.offset() + place->second);
    }
  });
  std::erase_if(caller.locals, [&](const Variable *local) { return offsets.contains(local); });
  return true;
}

Symbol &CallInliner::debugName(Function &function) {
  Symbol *&label = debugNames_[&function];
  if (label)
    return *label;

  auto item = llvm::find_if(module_.items, [&](const Item &other) {
    return other.kind == Item::Kind::Section && other.section->name == debugStringSection;
  });
  DataList *strings = item != module_.items.end() ? item->section->data : nullptr;
  if (!strings) {
    strings = &module_.createDataList();
    module_.items.emplace_back(module_.create<Section>(debugStringSection, strings));
  }

  // Each label in the section adds to this count, so it also differs from those of earlier runs.
  size_t number = strings->symbolicValues().size();
  label = &module_.create<SectionLabel>(module_.save("$L__ptxopt_name" + Twine(number)));
  strings->defineLabel(*label);
  strings->startLine(Type::B8);
  for (char c : function.name())
    strings->append(Operand::integer(c));
  strings->append(Operand::integer(0));
  return *label;
}

} // namespace ptxopt
