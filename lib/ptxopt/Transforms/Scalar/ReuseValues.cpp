// reuse-values: replaces a load with the value that an earlier load or store of the
// same place had, and address arithmetic with an earlier result.
//
// A call forces nvcc to load an object's pointer and vtable pointer again. Once the
// callee is inlined the second loads often go, and both calls dispatch on one value.
// Of floating-point arithmetic only divisions and roots are replaced, since ptxas shares the rest,
// and chooses which products to fuse.

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

#include <map>

namespace ptxopt {
namespace {

/// A register or a literal that holds what is in a place.
struct Content {
  MemoryLocation location;
  Operand value;
  /// The type of the load, if it extended the value. Otherwise Type::None.
  Type extendedFrom;
  /// Whether it is the generic address of a variable, in a stack object.
  bool isLink = false;
  /// Whether it holds only for a load that is sure to get a pointer, since data may have replaced
  /// it (see mayChangeLink).
  bool isOnlyAsPointer = false;
};

using Contents = SmallVector<Content, 0>;

/// Bounds the work for each instruction.
constexpr size_t maxContents = 48;

class Reuser {
public:
  Reuser(Function &function, PassContext &context)
      : flow_(context.get<ControlFlow>(function)), loops_(context.get<Loops>(function)),
        defUse_(context.get<DefUse>(function)), values_(context.get<Values>(function)),
        atEnd_(function.blockIdLimit()),
        hasCostlyArithmetic_(llvm::any_of(function, [](const BasicBlock &block) {
          return llvm::any_of(block, isCostlyArithmetic);
        })) {}

  bool run() {
    for (BasicBlock *block : flow_.order()) {
      contents_ = atStart(*block);
      for (Instruction &instruction : llvm::make_early_inc_range(*block))
        visit(instruction);
      atEnd_[block->id()] = std::move(contents_);
    }
    return changed_;
  }

private:
  Contents atStart(BasicBlock &block) {
    std::optional<Contents> common;
    bool isHeader = false;
    for (BasicBlock *before : flow_.predecessors(block)) {
      if (flow_.position(*before) >= flow_.position(block)) {
        if (!flow_.dominates(block, *before))
          return {};
        isHeader = true;
        continue;
      }
      const Contents &others = atEnd_[before->id()];
      if (!common)
        common = others;
      Contents both;
      for (const Content &content : *common) {
        const auto *same = llvm::find_if(others, [&](const Content &other) {
          return other.value == content.value && other.extendedFrom == content.extendedFrom &&
                 other.location.isSameAs(content.location);
        });
        if (same != others.end())
          both.emplace_back(content).isOnlyAsPointer |= same->isOnlyAsPointer;
      }
      common = std::move(both);
    }
    Contents contents = common.value_or(Contents());
    if (isHeader)
      for (BasicBlock *member : loops_.innermost(block)->blocks)
        for (auto next = member->begin(); next != member->end() && !contents.empty(); ++next)
          forget(contents, *next);
    return contents;
  }

  void forget(Contents &contents, const Instruction &instruction) const {
    if (!instruction.has(Effect::WritesMemory) && !instruction.has(Effect::Synchronizes))
      return;
    llvm::erase_if(contents, [&](const Content &content) {
      return (content.isLink ? mayChangeLink : mayClobber)(instruction, content.location, values_);
    });
    for (Content &content : contents)
      content.isOnlyAsPointer |=
          content.isLink && mayClobber(instruction, content.location, values_);
  }

  bool isLink(const Content &content) const {
    auto *object = dyn_cast<Variable>(content.location.base);
    std::optional<SymbolicValue> value = values_.of(content.value);
    return object && object->space == StateSpace::Local && value &&
           llvm::isa_and_present<Variable>(value->base) &&
           value->conversion == SymbolicValue::Conversion::ToGeneric;
  }

  /// Whether the load's own block goes on to read through the result, or to compare it with the
  /// address that it had.
  bool isUsedAsPointer(const Instruction &load, const Operand &result, const Content &link) const {
    auto *reg = result.plain<Register>();
    if (!reg || !load.is(Opcode::Ld))
      return false;
    auto isLinked = [&](const Operand &side) { return values_.of(side) == values_.of(link.value); };
    return llvm::any_of(defUse_.reads(*reg), [&](const Instruction *user) {
      return user->parent() == load.parent() && !user->guard() &&
             (isPlainAccess(*user) ? addressOf(*user).symbol() == reg
                                   : user->is(Opcode::Setp) &&
                                         llvm::any_of(user->operands().drop_front(), isLinked));
    });
  }

  void visit(Instruction &instruction) {
    forget(contents_, instruction);
    if (instruction.isMarker() || instruction.guard())
      return;
    if (isPlainAccess(instruction))
      visitAccess(instruction);
    else if (isAddressArithmetic(instruction) ||
             (hasCostlyArithmetic_ && isFloatArithmetic(instruction)))
      visitArithmetic(instruction);
  }

  void visitAccess(Instruction &access) {
    MemoryLocation location = locationOf(access, values_);
    if (!location.base || location.space == StateSpace::Param)
      return;
    Type type = access.mnemonic().type();
    location.size = byteSize(type);

    Contents moved, found;
    for (const Operand &value : dataOf(access)) {
      auto *reg = value.plain<Register>();
      unsigned width = reg ? bitWidth(reg->type()) : bitWidth(type);
      Content content{location, value, width == bitWidth(type) ? Type::None : type};
      location.offset += location.size;
      bool isValue = reg ? values_.of(value).has_value() : value.is(Operand::Kind::Integer);
      if (!isValue || width < 16 || (access.is(Opcode::St) && content.extendedFrom != Type::None))
        continue;
      content.isLink = isLink(content);
      moved.push_back(content);
      const auto *earlier = llvm::find_if(contents_, [&](const Content &other) {
        auto *holder = other.value.plain<Register>();
        return other.location.isSameAs(content.location) &&
               other.extendedFrom == content.extendedFrom &&
               (!holder || bitWidth(holder->type()) == width) &&
               (!other.isOnlyAsPointer || isUsedAsPointer(access, value, other));
      });
      if (earlier != contents_.end())
        found.push_back(*earlier);
    }

    if (access.is(Opcode::Ld) && found.size() == dataOf(access).size()) {
      for (auto [result, earlier] : llvm::zip(dataOf(access), found))
        Builder(access).move(*result.plain<Register>(), earlier.value);
      access.erase();
      changed_ = true;
      return;
    }
    contents_.append(moved);
    while (contents_.size() > maxContents) {
      auto *oldest = llvm::find_if_not(contents_, std::mem_fn(&Content::isLink));
      contents_.erase(oldest == contents_.end() ? contents_.begin() : oldest);
    }
  }

  static bool isAddressArithmetic(const Instruction &instruction) {
    using enum Opcode;
    const Mnemonic &mnemonic = instruction.mnemonic();
    return llvm::is_contained({Add, Sub, Mul, Mad, Shl, Shr, And, Or, Xor, Cvt, Cvta},
                              instruction.opcode()) &&
           mnemonic.isPure() && llvm::all_of(mnemonic.types(), isInteger);
  }

  static bool isFloatArithmetic(const Instruction &instruction) {
    using enum Opcode;
    return llvm::is_contained({Mov, Add, Sub, Mul, Fma, Neg, Abs, Div, Sqrt, Rcp},
                              instruction.opcode()) &&
           instruction.mnemonic().isPure() &&
           typeClass(instruction.mnemonic().type()) == TypeClass::Float;
  }

  void visitArithmetic(Instruction &instruction) {
    // Computing a constant again is cheaper than keeping it.
    auto *result = instruction.operand(0).plain<Register>();
    std::optional<SymbolicValue> own = result ? values_.of(result) : std::nullopt;
    if (!own || own->isConstant() || bitWidth(result->type()) < 16)
      return;

    Key key{&instruction.mnemonic(), result->type(), {}};
    for (const Operand &operand : instruction.operands().drop_front()) {
      std::optional<SymbolicValue> value = operand.isLiteral()
                                               ? SymbolicValue{nullptr, int64_t(operand.bits())}
                                               : values_.of(operand);
      if (!value)
        return;
      // A copy that this run made stands for its source.
      if (Register *leader = leaders_.lookup(value->base))
        value->base = leader;
      std::get<2>(key).emplace_back(value->base, value->offset, value->conversion, value->space,
                                    operand.isLiteral() ? operand.kind() : Operand::Kind::Integer);
    }

    auto &[earlier, block] = computed_[key];
    if (!earlier || !flow_.dominates(*block, *instruction.parent())) {
      earlier = result;
      block = instruction.parent();
      return;
    }
    leaders_[result] = earlier;
    if (isFloatArithmetic(instruction) && !isCostlyArithmetic(instruction))
      return;
    Builder(instruction).move(*result, earlier);
    instruction.erase();
    changed_ = true;
  }

  using Term = std::tuple<Symbol *, int64_t, SymbolicValue::Conversion, StateSpace, Operand::Kind>;
  using Key = std::tuple<const Mnemonic *, Type, std::vector<Term>>;

  const ControlFlow &flow_;
  const Loops &loops_;
  const DefUse &defUse_;
  const Values &values_;
  std::vector<Contents> atEnd_;
  bool hasCostlyArithmetic_;
  Contents contents_;
  std::map<Key, std::pair<Register *, BasicBlock *>> computed_;
  llvm::DenseMap<Symbol *, Register *> leaders_;
  bool changed_ = false;
};

} // namespace

Changed reuseValues(Function &function, PassContext &context) {
  return changedIf(Reuser(function, context).run(), Changed::Instructions);
}

std::unique_ptr<Pass> createReuseValuesPass(PassOptions &options) {
  return makeFunctionPass(options, reuseValues);
}

} // namespace ptxopt
