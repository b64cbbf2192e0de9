#include "ptxopt/IR/CallSite.h"

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace ptxopt {

using Kind = Operand::Kind;

CallValue CallValue::scalar(Module &module, Type type, Operand value) {
  auto &shape = module.create<Variable>();
  shape.space = StateSpace::Param;
  shape.type = bitsType(bitWidth(type));
  shape.isLocal = true;
  return {&shape, {{0, type, value}}};
}

const CallValue::Piece *CallValue::pieceAt(int64_t offset, unsigned size) const {
  if (!isKnown)
    return nullptr;
  // A later store replaces an earlier one.
  for (const Piece &piece : llvm::reverse(pieces)) {
    unsigned pieceSize = shape ? byteSize(piece.type) : size;
    if (piece.offset < offset + size && offset < piece.offset + int64_t(pieceSize))
      return piece.offset == offset && pieceSize == size ? &piece : nullptr;
  }
  return nullptr;
}

static CallValue readValue(const Operand &operand) {
  if (auto *variable = operand.plain<Variable>(); variable && variable->space == StateSpace::Param)
    return {variable, {}, false};
  if (!operand.is(Kind::Packed))
    return {nullptr, {{0, Type::None, operand}}};
  CallValue value{operand.elements()[0].plain<Variable>()};
  for (const Operand &field : operand.elements().drop_front())
    value.pieces.push_back({field.offset(), field.fieldType(), field.elements()[0]});
  return value;
}

Operand &CallSite::calleeOf(const Instruction &call) {
  return call.operandsAndGuard()[call.operand(0).is(Kind::List)];
}

bool isIndirectCall(const Instruction &instruction) {
  return instruction.is(Opcode::Call) && !CallSite::calleeOf(instruction).plain<Function>();
}

CallSite::CallSite(Instruction &call) : callee(calleeOf(call)), instruction_(&call) {
  ArrayRef<Operand> rest = call.operands();
  if (rest.front().is(Kind::List)) {
    llvm::append_range(results, llvm::map_range(rest.front().elements(), readValue));
    rest = rest.drop_front();
  }
  for (const Operand &operand : rest.drop_front()) {
    if (operand.is(Kind::List))
      llvm::append_range(arguments, llvm::map_range(operand.elements(), readValue));
    else
      targets = operand.symbol();
  }
}

namespace {

/// Finds the transfers on one side of a call, by walking away from it.
class TransferFinder {
public:
  TransferFinder(MutableArrayRef<CallValue> values, Opcode opcode,
                 const llvm::DenseMap<Symbol *, unsigned> &mentions)
      : opcode_(opcode) {
    for (CallValue &value : values) {
      // The call is one mention. The function's own parameters have no count.
      unsigned count = value.isKnown ? 0 : mentions.lookup(value.shape);
      if (count && wanted_.try_emplace(value.shape, Wanted{&value, count - 1}).second)
        missing_ += count - 1;
    }
  }

  template <class Range> void search(Range statements, SmallVectorImpl<Instruction *> &transfers) {
    for (Instruction &statement : statements) {
      if (!missing_ || statement.is(Opcode::Call))
        break;
      if (!take(statement))
        statement.forEachRegister([&](Operand &, Register &reg, Access access) {
          if (opcode_ == Opcode::Ld || writes(access))
            blocked_.insert(&reg);
        });
    }
    for (auto &[shape, wanted] : wanted_) {
      wanted.value->isKnown = !wanted.missing;
      if (opcode_ == Opcode::St)
        std::reverse(wanted.value->pieces.begin(), wanted.value->pieces.end());
    }
    transfers.append(found_);
  }

private:
  struct Wanted {
    CallValue *value;
    unsigned missing;
  };

  bool take(Instruction &statement) {
    const Mnemonic &mnemonic = statement.mnemonic();
    if (!statement.is(opcode_) || mnemonic.space() != StateSpace::Param || statement.guard() ||
        statement.operands().size() != 2)
      return false;
    bool isStore = opcode_ == Opcode::St;
    const Operand &address = statement.operand(isStore ? 0 : 1);
    const Operand &data = statement.operand(isStore ? 1 : 0);
    auto wanted = wanted_.find(address.symbol());
    ArrayRef<Operand> scalars = data.is(Kind::Vector) ? data.elements() : ArrayRef(data);
    if (wanted == wanted_.end() || scalars.size() != mnemonic.vectorWidth() ||
        !llvm::all_of(scalars, [&](const Operand &scalar) {
          return !scalar.isComposite() && !blocked_.contains(scalar.symbol());
        }))
      return false;

    // Stores are met last first, and put in order afterwards.
    for (size_t step = 0; step != scalars.size(); ++step) {
      size_t index = isStore ? scalars.size() - 1 - step : step;
      auto offset = static_cast<int32_t>(address.offset() + index * byteSize(mnemonic.type()));
      if (!scalars[index].is(Kind::Sink))
        wanted->second.value->pieces.push_back({offset, mnemonic.type(), scalars[index]});
    }
    --wanted->second.missing;
    --missing_;
    found_.push_back(&statement);
    return true;
  }

  Opcode opcode_;
  llvm::SmallDenseMap<Symbol *, Wanted, 8> wanted_;
  unsigned missing_ = 0;
  /// Registers whose transfer cannot move past the statements seen so far.
  llvm::SmallPtrSet<Symbol *, 8> blocked_;
  SmallVector<Instruction *> found_;
};

} // namespace

std::vector<CallSite> CallSite::collect(Function &function) {
  std::vector<CallSite> calls;
  function.forEachInstruction([&](Instruction &instruction) {
    if (instruction.is(Opcode::Call))
      calls.emplace_back(instruction);
  });
  if (llvm::all_of(calls, [](const CallSite &call) { return call.isKnown(); }))
    return calls;

  llvm::DenseMap<Symbol *, unsigned> mentions;
  function.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      if (isa<Variable>(operand.symbol()))
        ++mentions[operand.symbol()];
    });
  });
  for (ArrayRef<Variable *> own : {function.signature.parameters, function.signature.results})
    for (Variable *variable : own)
      mentions.erase(variable);

  for (CallSite &call : calls) {
    BasicBlock &block = *call.instruction().parent();
    BasicBlock::iterator position = call.instruction().getIterator();
    TransferFinder(call.arguments, Opcode::St, mentions)
        .search(llvm::reverse(llvm::make_range(block.begin(), position)), call.transfers_);
    TransferFinder(call.results, Opcode::Ld, mentions)
        .search(llvm::make_range(std::next(position), block.end()), call.transfers_);
  }
  return calls;
}

const Signature *CallSite::signature() const {
  if (Function *function = directCallee())
    return &function->signature;
  if (auto *prototype = dyn_cast_if_present<CallPrototype>(targets))
    return &prototype->signature;

  ArrayRef<Operand> listed;
  if (auto *list = dyn_cast_if_present<TargetList>(targets))
    listed = list->targets;
  else if (auto *table = dyn_cast_if_present<Variable>(targets); table && table->initializer)
    listed = table->initializer->symbolicValues();
  for (const Operand &target : listed)
    if (auto *function = target.plain<Function>())
      return &function->signature;
  return nullptr;
}

bool CallSite::isKnown() const {
  auto known = [](const CallValue &value) { return value.isKnown; };
  return llvm::all_of(arguments, known) && llvm::all_of(results, known);
}

Instruction &CallSite::createFolded(Module &module) const {
  assert(isKnown());
  Instruction &call = createCall(module, instruction_->mnemonic(), callee, arguments, results,
                                 targets, instruction_->guard());
  call.setOrigin(instruction_->loc(), instruction_->sourceOffset());
  return call;
}

static Operand pack(Module &module, ArrayRef<CallValue> values) {
  SmallVector<Operand, 8> list;
  for (const CallValue &value : values) {
    if (!value.shape) {
      list.push_back(module.clone(value.pieces[0].value));
      continue;
    }
    SmallVector<Operand, 8> elements{value.shape};
    for (const CallValue::Piece &piece : value.pieces)
      elements.push_back(module.field(piece.offset, piece.type, piece.value));
    list.push_back(module.composite(Kind::Packed, elements));
  }
  return module.composite(Kind::List, list);
}

Instruction &createCall(Module &module, const Mnemonic &mnemonic, Operand callee,
                        ArrayRef<CallValue> arguments, ArrayRef<CallValue> results, Symbol *targets,
                        const Operand *guard) {
  SmallVector<Operand, 4> operands;
  if (!results.empty())
    operands.push_back(pack(module, results));
  operands.append({callee, pack(module, arguments)});
  if (targets)
    operands.emplace_back(targets);
  return module.createInstruction(mnemonic, operands, guard);
}

bool passSameValues(const Signature &a, const Signature &b) {
  auto same = [](const Variable *x, const Variable *y) {
    return x->size() == y->size() && x->dimensions.empty() == y->dimensions.empty();
  };
  auto allSame = [&](ArrayRef<Variable *> x, ArrayRef<Variable *> y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end(), same);
  };
  // nvcc leaves the array of extra arguments out of a call, and its prototype, if there are none.
  auto fixed = [](const Signature &signature) {
    return signature.parameters.drop_back(signature.isVariadic() && !signature.hasEllipsis);
  };
  return a.hasEllipsis == b.hasEllipsis && allSame(fixed(a), fixed(b)) &&
         allSame(a.results, b.results);
}

} // namespace ptxopt
