#include "ptxopt/Transforms/Devirt/Recursion/FixedArguments.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

#include "llvm/ADT/IntEqClasses.h"

namespace ptxopt {
namespace {

/// A part of a mailbox that is read and written as a whole.
struct Field {
  Variable *mailbox;
  int32_t offset;
  unsigned size;
  /// Whether a body may put another value there than one that it has read from a field.
  bool varies = false;
  bool isSetFromOutside = false;
  SmallVector<Instruction *> accesses = {};

  bool overlaps(const Instruction &access) const {
    Operand address = addressOf(access);
    int32_t bytes = byteSize(access.mnemonic().type()) * access.mnemonic().vectorWidth();
    return address.symbol() == mailbox && offset < address.offset() + bytes &&
           address.offset() < offset + int32_t(size);
  }
};

/// Fields between which values are copied form a class. It is fixed if nothing but the call from
/// outside brings a value into it, and that call brings only one.
class FieldClasses {
public:
  FieldClasses(Instruction &call, const Bodies &bodies, const Mailboxes &mailboxes,
               AnalysisManager &analyses)
      : mailboxes_(mailboxes) {
    SmallVector<const Instruction *> otherStores;
    for (Instruction &earlier : llvm::make_range(call.parent()->begin(), call.getIterator())) {
      if (!earlier.is(Opcode::St) || !isPlainAccess(earlier))
        continue;
      if (std::optional<unsigned> index = fieldOf(earlier))
        fields_[*index].isSetFromOutside = true;
      else
        otherStores.push_back(&earlier);
    }
    for (Function *body : llvm::make_second_range(bodies))
      body->forEachInstruction([&](Instruction &each) { add(each, analyses.get<DefUse>(*body)); });
    for (const Instruction *store : otherStores)
      for (Field &field : fields_)
        field.varies |= field.overlaps(*store);
    classes_.compress();
  }

  /// Each list starts with the field that is set from outside.
  std::vector<SmallVector<const Field *>> fixedClasses() const {
    std::vector<SmallVector<const Field *>> members(classes_.getNumClasses());
    for (auto [index, field] : llvm::enumerate(fields_)) {
      auto &list = members[classes_[index]];
      list.insert(field.isSetFromOutside ? list.begin() : list.end(), &field);
    }
    llvm::erase_if(members, [&](ArrayRef<const Field *> list) {
      return llvm::count_if(list, std::mem_fn(&Field::isSetFromOutside)) != 1 ||
             llvm::any_of(list, [&](const Field *field) {
               return field->varies || irregular_.contains(field->mailbox);
             });
    });
    return members;
  }

private:
  /// Only for an access that moves all of one register or literal.
  std::optional<unsigned> fieldOf(const Instruction &access) {
    if (!isPlainAccess(access) || access.guard() || dataOf(access).size() != 1)
      return std::nullopt;
    Operand address = addressOf(access), data = dataOf(access).front();
    auto *mailbox = dyn_cast_if_present<Variable>(address.symbol());
    unsigned size = byteSize(access.mnemonic().type());
    auto *reg = data.plain<Register>();
    if (!mailboxes_.holdsArguments(mailbox) || access.mnemonic().vectorWidth() != 1 ||
        (reg ? bitWidth(reg->type()) != 8 * size : !data.isLiteral()))
      return std::nullopt;
    for (auto [index, field] : llvm::enumerate(fields_)) {
      if (!field.overlaps(access))
        continue;
      return field.offset == address.offset() && field.size == size ? std::optional<unsigned>(index)
                                                                    : std::nullopt;
    }
    fields_.push_back({mailbox, address.offset(), size});
    classes_.grow(fields_.size());
    return fields_.size() - 1;
  }

  void add(Instruction &instruction, const DefUse &defUse) {
    std::optional<unsigned> index = fieldOf(instruction);
    if (!index)
      return instruction.forEachSymbol([&](Operand &each) { irregular_.insert(each.symbol()); });
    fields_[*index].accesses.push_back(&instruction);
    if (instruction.is(Opcode::St) && !joinWithSources(*index, dataOf(instruction)[0], defUse))
      fields_[*index].varies = true;
  }

  bool joinWithSources(unsigned index, const Operand &stored, const DefUse &defUse) {
    llvm::SmallSetVector<Register *, 8> copies;
    copies.insert(stored.plain<Register>());
    for (size_t next = 0; next != copies.size(); ++next) {
      if (!copies[next] || defUse.writes(*copies[next]).empty())
        return false;
      for (Instruction *write : defUse.writes(*copies[next]))
        if (write->is(Opcode::Mov) && write->operand(0).plain<Register>())
          copies.insert(write->operand(1).plain<Register>());
        else if (std::optional<unsigned> source = fieldOf(*write))
          classes_.join(index, *source);
        else
          return false;
    }
    return true;
  }

  const Mailboxes &mailboxes_;
  std::vector<Field> fields_;
  llvm::IntEqClasses classes_;
  /// What is used in any other way than by fields.
  llvm::DenseSet<const Symbol *> irregular_;
};

} // namespace

void separateFixedArguments(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                            PassContext &context) {
  FieldClasses classes(call, bodies, mailboxes, context.analyses());
  std::vector<SmallVector<const Field *>> fixed = classes.fixedClasses();
  if (fixed.empty())
    return;
  Variable &place = mailboxes.createFixed(fixed.size() * sizeof(uint64_t));
  Builder outside(call);
  for (auto [index, fields] : llvm::enumerate(fixed)) {
    const Field &given = *fields.front();
    Type type = bitsType(8 * given.size);
    Operand address = Operand::address(&place, index * sizeof(uint64_t));
    outside.store(
        StateSpace::Local, type, address,
        outside.load(StateSpace::Local, type, Operand::address(given.mailbox, given.offset)));

    // With one load for each body, its copies fold into one value.
    llvm::DenseMap<Function *, Register *> values;
    for (const Field *field : fields)
      for (Instruction *access : field->accesses) {
        Function &body = access->parent()->parent();
        if (access->is(Opcode::Ld)) {
          Register *&value = values[&body];
          if (!value)
            value = Builder(body.entry(), body.entry().begin(), &call)
                        .load(StateSpace::Local, type, address);
          Builder(*access).move(*dataOf(*access)[0].plain<Register>(), value);
        }
        access->erase();
      }
  }
  for (Function *body : llvm::make_second_range(bodies)) {
    context.analyses().invalidate(*body, Changed::Instructions);
    runOn(simplify, *body, context);
  }
}

} // namespace ptxopt
