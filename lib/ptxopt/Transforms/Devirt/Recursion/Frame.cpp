#include "ptxopt/Transforms/Devirt/Recursion/Frame.h"

#include "ptxopt/Analysis/LiveRegisters.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt {

static constexpr int32_t wordSize = 4;

static unsigned wordsOf(const Register &reg) { return bitWidth(reg.type()) == 64 ? 2 : 1; }

namespace {

/// Adds the instructions that compute the register, if a few do that from constants alone.
bool findRecipe(const Register &reg, const DefUse &defUse, const Variable *fixed,
                llvm::SetVector<Instruction *> &recipe, unsigned depth = 5) {
  Instruction *source = depth ? defUse.definition(reg) : nullptr;
  if (source && fixed && source->is(Opcode::Ld) && source->operand(1).symbol() == fixed) {
    recipe.insert(source);
    return true;
  }
  if (!source || !source->operand(0).plain<Register>() || !source->mnemonic().isPure() ||
      !llvm::is_contained({Opcode::Mov, Opcode::Cvta, Opcode::Add}, source->opcode()))
    return false;
  for (const Operand &operand : source->operands().drop_front()) {
    auto *other = dyn_cast_if_present<Register>(operand.symbol());
    if (other
            ? !findRecipe(*other, defUse, fixed, recipe, depth - 1)
            : !operand.isLiteral() && !llvm::isa_and_present<Variable, Function>(operand.symbol()))
      return false;
  }
  recipe.insert(source);
  return true;
}

/// The 32-bit value of which the register is only a wider form, as a `.local` address is.
Register *extendedFrom(const Register &reg, const DefUse &defUse) {
  Instruction *source = defUse.definition(reg);
  auto *narrower = source && source->mnemonic().spelling() == "cvt.u64.u32"
                       ? source->operand(1).plain<Register>()
                       : nullptr;
  return narrower && defUse.definition(*narrower) && wordsOf(*narrower) == 1 ? narrower : nullptr;
}

/// Whether every way to the call has an access which shows the pointer to be so aligned.
bool isAlignedAt(const Register &pointer, uint64_t alignment, Instruction &call,
                 const ControlFlow &flow, const DefUse &defUse) {
  return defUse.definition(pointer) &&
         llvm::any_of(defUse.reads(pointer), [&](const Instruction *access) {
           if (access->guard() || !(access->is(Opcode::Ld) || access->is(Opcode::St)))
             return false;
           const Operand &address = addressOf(*access);
           const Mnemonic &mnemonic = access->mnemonic();
           return address.symbol() == &pointer && address.offset() % int64_t(alignment) == 0 &&
                  uint64_t(byteSize(mnemonic.type())) * mnemonic.vectorWidth() >= alignment &&
                  (access->parent() == call.parent()
                       ? llvm::any_of(llvm::make_range(call.parent()->begin(), call.getIterator()),
                                      [&](const Instruction &other) { return &other == access; })
                       : flow.dominates(*access->parent(), *call.parent()));
         });
}

} // namespace

Frame::Frame(Function &body, ArrayRef<Instruction *> calls, Register *link, uint64_t linkLimit,
             const Variable *fixed, AnalysisManager &analyses)
    : body_(body), link_(link), linkLimit_(linkLimit) {
  const auto &flow = analyses.get<ControlFlow>(body);
  const auto &defUse = analyses.get<DefUse>(body);
  LiveRegisters live(body, flow);
  llvm::DenseMap<const Instruction *, llvm::BitVector> afterCalls;
  live.forEachInstruction([&](const Instruction &instruction, const llvm::BitVector &after) {
    if (instruction.is(Opcode::Call))
      afterCalls[&instruction] = after;
  });
  for (unsigned id : live.atStart(body.entry()).set_bits())
    undefined_.push_back(body.registers()[id]);

  for (Instruction *call : calls) {
    Site &site = sites_[call];
    if (link)
      site.loaded.push_back(link);
    llvm::SetVector<Instruction *> recipe;
    for (unsigned id : afterCalls[call].set_bits()) {
      Register *reg = body.registers()[id];
      if (defUse.writes(*reg).empty() || findRecipe(*reg, defUse, fixed, recipe))
        continue;
      if (Register *narrower = extendedFrom(*reg, defUse)) {
        recipe.insert(defUse.definition(*reg));
        reg = narrower;
      }
      if (!llvm::is_contained(site.loaded, reg))
        site.loaded.push_back(reg);
    }
    site.repeated.assign(recipe.begin(), recipe.end());
  }
  layOut(calls);
  if (link)
    chooseCarrier(calls, flow, defUse);

  // `calls` are in reverse post-order, so each comes after those that dominate it.
  for (auto [index, call] : llvm::enumerate(calls)) {
    Site &site = sites_[call];
    // A value is still in the frame if a call on every way here has put it there.
    site.stored = site.loaded;
    for (const Instruction *earlier : calls.take_front(index))
      if (flow.dominates(*earlier->parent(), *call->parent()))
        llvm::erase_if(site.stored, [&](Register *reg) {
          return (reg == link || defUse.definition(*reg)) &&
                 llvm::is_contained(sites_[earlier].loaded, reg);
        });
  }
}

/// The link keeps its own word, which must last from one call that has no carrier to the next.
void Frame::chooseCarrier(ArrayRef<Instruction *> calls, const ControlFlow &flow,
                          const DefUse &defUse) {
  llvm::MapVector<Register *, SmallVector<Instruction *>> saves;
  for (Instruction *call : calls)
    for (Register *reg : sites_[call].loaded)
      if (wordsOf(*reg) == 2)
        saves[reg].push_back(call);
  ArrayRef<Instruction *> served;
  for (const auto &[reg, where] : saves)
    if (where.size() > served.size() && llvm::all_of(where, [&](Instruction *call) {
          return isAlignedAt(*reg, linkLimit_, *call, flow, defUse);
        })) {
      carrier_ = reg;
      served = where;
    }
  for (Instruction *call : served)
    llvm::erase(sites_[call].loaded, link_);
}

/// Two registers share a word unless some call needs both.
void Frame::layOut(ArrayRef<Instruction *> calls) {
  llvm::MapVector<Register *, llvm::BitVector> needs;
  for (auto [index, call] : llvm::enumerate(calls))
    for (Register *reg : sites_[call].loaded)
      needs.try_emplace(reg, calls.size()).first->second.set(index);

  std::vector<llvm::BitVector> busy;
  for (unsigned words : {2, 1})
    for (const auto &[reg, when] : needs) {
      if (wordsOf(*reg) != words)
        continue;
      size_t first = 0;
      while (first < busy.size() && busy[first].anyCommon(when))
        first += words;
      busy.resize(std::max(busy.size(), first + words));
      for (llvm::BitVector &word : MutableArrayRef(busy).slice(first, words))
        word |= when;
      offsets_[reg] = first * wordSize;
    }

  size_ = busy.size() * wordSize;
  SmallVector<Variable *> variables(llvm::make_filter_range(
      body_.locals, [](const Variable *local) { return local->space == StateSpace::Local; }));
  hasVariables_ = !variables.empty();
  std::ranges::stable_sort(variables, {}, &Variable::effectiveAlignment);
  for (Variable *variable : variables) {
    alignment_ = std::max(alignment_, variable->effectiveAlignment());
    size_ = llvm::alignTo(size_, variable->effectiveAlignment());
    offsets_[variable] = size_;
    size_ += variable->size().value_or(0);
  }
}

/// A register of 32 or 64 bits that holds `reg`, or that it will be taken from.
static Register *widen(Builder &builder, Register &reg, Opcode opcode) {
  if (opcode == Opcode::Ld)
    return builder.function().createRegister(wordsOf(reg) == 2 ? Type::B64 : Type::B32);
  if (reg.type() == Type::Pred)
    return builder.compute(Opcode::Selp, Type::B32,
                           {Operand::integer(1), Operand::integer(0), &reg});
  unsigned width = bitWidth(reg.type());
  return resize(builder, *builder.compute(Opcode::Mov, bitsType(width), Operand(&reg)), width,
                std::max(width, 32U));
}

static void narrow(Builder &builder, Register &wide, Register &reg) {
  builder.move(reg, reg.type() == Type::Pred
                        ? builder.compare(Modifier::Ne, Type::B32, &wide, Operand::integer(0))
                        : resize(builder, wide, bitWidth(wide.type()), bitWidth(reg.type())));
}

void Frame::transfer(Builder &builder, Opcode opcode, ArrayRef<Register *> registers,
                     Register &top) const {
  SmallVector<Register *> sorted(registers);
  std::ranges::sort(sorted, {}, [&](const Register *reg) { return offsets_.at(reg); });
  for (ArrayRef<Register *> rest = sorted; !rest.empty();) {
    int32_t offset = offsets_.at(rest[0]);
    bool isPair = rest.size() > 1 && offset % (2 * wordSize) == 0 &&
                  offsets_.at(rest[1]) == offset + wordSize;
    ArrayRef<Register *> moved = rest.take_front(1 + isPair);
    rest = rest.drop_front(moved.size());

    SmallVector<Operand, 2> words;
    for (Register *reg : moved)
      words.emplace_back(widen(builder, *reg, opcode));
    SmallVector<Operand, 2> operands{Operand::address(&top, offset),
                                     isPair ? builder.vector(words) : words[0]};
    if (opcode == Opcode::Ld)
      std::swap(operands[0], operands[1]);
    builder.create(Mnemonic::get(spelling(opcode) + (isPair ? ".local.v2" : ".local") +
                                 spelling(words[0].plain<Register>()->type())),
                   operands);
    if (opcode == Opcode::Ld)
      for (auto [word, reg] : llvm::zip(words, moved))
        narrow(builder, *word.plain<Register>(), *reg);
  }
}

void Frame::save(Builder &builder, const Instruction &call, Register &top) const {
  const Site &site = sites_.at(&call);
  if (llvm::is_contained(site.stored, carrier_))
    builder.create(Mnemonic::get("or.b64"), {carrier_, carrier_, resize(builder, *link_, 32, 64)});
  transfer(builder, Opcode::St, site.stored, top);
}

void Frame::restore(Builder &builder, const Instruction &call, Register &top) const {
  const Site &site = sites_.at(&call);
  transfer(builder, Opcode::Ld, site.loaded, top);
  if (llvm::is_contained(site.loaded, carrier_)) {
    builder.create(Mnemonic::get("and.b32"),
                   {link_, resize(builder, *carrier_, 64, 32), Operand::integer(linkLimit_ - 1)});
    builder.create(Mnemonic::get("and.b64"), {carrier_, carrier_, Operand::integer(-linkLimit_)});
  }
  for (const Instruction *instruction : site.repeated)
    builder.insert(builder.module().clone(*instruction));
}

void Frame::placeVariables(Register &top) const {
  body_.forEachInstruction([&](Instruction &instruction) {
    instruction.forEachSymbol([&](Operand &operand) {
      auto place = offsets_.find(dyn_cast<Variable>(operand.symbol()));
      if (place == offsets_.end())
        return;
      Builder builder(instruction);
      int32_t offset = place->second + operand.offset();
      bool isAddress = operand.is(Operand::Kind::Address);
      if (isAddress && instruction.mnemonic().space() == StateSpace::Local) {
        operand = Operand::address(&top, offset);
        return;
      }
      bool isNarrow = !isAddress && bitWidth(instruction.mnemonic().type()) == 32;
      Register *address = resize(
          builder, *builder.compute(Opcode::Add, Type::U32, {&top, Operand::integer(offset)}), 32,
          isNarrow ? 32 : 64);
      operand = isAddress ? Operand::address(builder.compute(Mnemonic::get("cvta.local.u64"),
                                                             Type::U64, Operand(address)))
                          : Operand(address);
    });
  });
}

void Frame::clearUndefined(Builder &builder) const {
  for (Register *reg : undefined_)
    builder.move(*reg, Operand::integer(0));
}

} // namespace ptxopt
