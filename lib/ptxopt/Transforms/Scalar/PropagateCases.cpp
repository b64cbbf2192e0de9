// propagate-cases: uses, inside each case of a dispatch, what the test has proved.
//
// The pointer is a constant there. So a load through a vtable pointer, such as the
// offset of a virtual base, has a known result, as has that of the object's other vtable pointers.
// And if the pointer was chosen together with another value, as a callback is with its context,
// that choice is known too:
//
//   selp %f, a, b, %p;  selp %context, &x, &y, %p;
//   if (%f == a) { use %context; }                    =>   { use &x; }

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {
namespace {

/// How many selects in a row are looked through.
constexpr unsigned maxDepth = 8;

/// Finds the readers of a register that a block dominates, without trying all the others.
class Readers {
public:
  Readers(const ControlFlow &flow, const DefUse &defUse) : flow_(flow), defUse_(defUse) {}

  ArrayRef<Instruction *> under(const BasicBlock &block, const Register &reg) {
    auto position = [&](const Instruction *reader) {
      return flow_.treePosition(*reader->parent());
    };
    auto [entry, isNew] = sorted_.try_emplace(&reg);
    if (isNew) {
      llvm::append_range(entry->second, defUse_.reads(reg));
      llvm::erase_if(entry->second,
                     [&](Instruction *reader) { return !flow_.isReachable(*reader->parent()); });
      std::ranges::stable_sort(entry->second, {}, position);
    }
    auto *first = std::ranges::lower_bound(entry->second, flow_.treePosition(block), {}, position);
    return ArrayRef(first, entry->second.end()).take_while([&](const Instruction *reader) {
      return flow_.dominates(block, *reader->parent());
    });
  }

private:
  const ControlFlow &flow_;
  const DefUse &defUse_;
  llvm::DenseMap<const Register *, SmallVector<Instruction *>> sorted_;
};

/// What is known in the blocks that one successful test dominates.
class Case {
public:
  Case(const AddressTest &test, const ControlFlow &flow, const DefUse &defUse, const Values &values)
      : test_(test), flow_(flow), defUse_(defUse), values_(values) {}

  struct Substitution {
    Instruction *reader;
    Register *reg;
    SymbolicValue constant;
  };

  void findSubstitutions(Readers &readers, std::vector<Substitution> &found) {
    auto add = [&](Register &reg, const SymbolicValue &constant, auto isWanted) {
      for (Instruction *reader : readers.under(*test_.successor(true), reg))
        if (isWanted(*reader))
          found.push_back({reader, &reg, constant});
    };
    // Elsewhere the register is cheaper than the constant.
    add(*test_.key, test_.constant, [&](const Instruction &reader) {
      return reader.is(Opcode::Setp) ||
             (reader.is(Opcode::Ld) && isa<Variable>(test_.constant.base));
    });

    deduce(test_.key, maxDepth);
    for (auto [reg, source] : chosen_)
      if (auto value = resolve(source);
          reg != test_.key && value && value->base && value->isConstant())
        add(*reg, *value, [](const Instruction &) { return true; });
  }

  /// The loads of the object's other vtable pointers that the case begins with, as a thunk does.
  void findSiblings(std::vector<std::pair<Instruction *, SymbolicValue>> &found,
                    bool isClosedWorld) const {
    auto *vtable = dyn_cast<Variable>(test_.constant.base);
    Instruction *keyLoad = values_.origin(test_.key);
    if (!vtable || !isVtable(*vtable) || !isPointerLoad(keyLoad))
      return;
    MemoryLocation object = locationOf(*keyLoad, values_);
    for (Instruction &load : *test_.successor(true)) {
      MemoryLocation place = isPointerLoad(&load) ? locationOf(load, values_) : MemoryLocation();
      if (!place.base || place.base != object.base || place.offset == object.offset ||
          !isOnlyFollowed(*load.operand(0).plain<Register>()))
        continue;
      for (auto [distance, point] : siblingAddressPoints(
               *vtable, test_.constant.offset, load.parent()->parent().module(), isClosedWorld))
        if (place.offset == object.offset + distance && keepsClass(*keyLoad, load, place)) {
          found.emplace_back(&load, test_.constant).second.offset = point;
          break;
        }
    }
  }

private:
  static bool isPointerLoad(const Instruction *load) {
    return load && load->is(Opcode::Ld) && isPlainAccess(*load) && !load->guard() &&
           load->operand(0).plain<Register>() && bitWidth(load->mnemonic().type()) == 64;
  }

  /// A copy of the pointer must stay as it is, since the constant may stand for the host's vtable.
  bool isOnlyFollowed(const Register &pointer) const {
    return defUse_.definition(pointer) && llvm::all_of(defUse_.reads(pointer), [](auto *reader) {
             return reader->is(Opcode::Ld) || reader->is(Opcode::Setp);
           });
  }

  /// Whether one way leads from `first` to `last`, and nothing on it makes another object there.
  bool keepsClass(const Instruction &first, const Instruction &last,
                  const MemoryLocation &place) const {
    const BasicBlock *block = last.parent();
    for (auto end = last.getIterator();; end = block->end()) {
      for (const Instruction &each : llvm::reverse(llvm::make_range(block->begin(), end))) {
        if (&each == &first)
          return true;
        if (mayChangeClass(each, place, values_))
          return false;
      }
      if (flow_.predecessors(*block).size() != 1)
        return false;
      block = flow_.predecessors(*block).front();
    }
  }

  /// The select that makes the operand, if one does.
  Instruction *selectOf(const Operand &operand) const {
    Instruction *select = values_.origin(operand);
    return select && select->is(Opcode::Selp) && select->mnemonic().isPure() ? select : nullptr;
  }

  bool mayBeConstant(const Operand &operand, unsigned depth) const {
    if (Instruction *select = depth ? selectOf(operand) : nullptr)
      return mayBeConstant(select->operand(1), depth - 1) ||
             mayBeConstant(select->operand(2), depth - 1);
    std::optional<SymbolicValue> value = values_.of(operand);
    return !value || areEqual(*value, test_.constant).value_or(true);
  }

  /// Draws what follows from `operand` being the constant.
  void deduce(const Operand &operand, unsigned depth) {
    Instruction *select = depth ? selectOf(operand) : nullptr;
    if (!select)
      return deduceEdge(values_.origin(operand));
    bool holds = mayBeConstant(select->operand(1), depth - 1);
    auto *predicate = select->operand(3).plain<Register>();
    if (holds == mayBeConstant(select->operand(2), depth - 1) || !predicate ||
        !defUse_.definition(*predicate))
      return;
    for (Instruction *other : defUse_.reads(*predicate))
      if (other->is(Opcode::Selp) && selectOf(other->operand(0)) == other &&
          other->operand(3) == Operand(predicate))
        chosen_[other->operand(0).plain<Register>()] = other->operand(holds ? 1 : 2);
    deduce(select->operand(holds ? 1 : 2), depth - 1);
  }

  /// The phi that the instruction reads, if each predecessor of its block copies into it.
  Register *phiOf(const Instruction &read) const {
    auto *phi = read.is(Opcode::Mov) ? read.operand(1).plain<Register>() : nullptr;
    bool isWhole = phi && isPhi(*phi, defUse_, flow_) &&
                   defUse_.writes(*phi).size() == flow_.predecessors(*read.parent()).size();
    return isWhole && values_.origin(read.operand(0)) == &read ? phi : nullptr;
  }

  void deduceEdge(const Instruction *read) {
    Register *phi = read ? phiOf(*read) : nullptr;
    if (!phi)
      return;
    SmallVector<BasicBlock *> sources;
    for (Instruction *write : defUse_.writes(*phi))
      if (mayBeConstant(write->operand(1), maxDepth))
        sources.push_back(write->parent());
    if (sources.size() != 1)
      return;
    // What an edge brought may since have been computed anew, unless it is a constant.
    for (const Instruction &sibling : *read->parent())
      if (Register *other = phiOf(sibling))
        for (Instruction *write : defUse_.writes(*other))
          if (auto value = values_.of(write->operand(1));
              write->parent() == sources[0] && value && value->isConstant())
            chosen_[sibling.operand(0).plain<Register>()] = write->operand(1);
  }

  std::optional<SymbolicValue> resolve(const Operand &operand) const {
    std::optional<SymbolicValue> value = values_.of(operand);
    for (unsigned depth = 0; value && depth != maxDepth; ++depth) {
      const auto *choice = chosen_.find(value->plain<Register>());
      if (choice == chosen_.end())
        break;
      value = values_.of(choice->second);
    }
    return value;
  }

  const AddressTest &test_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  /// The operand that each select or phi is known to have taken.
  llvm::MapVector<Register *, Operand> chosen_;
};

} // namespace

Changed propagateCases(Function &function, PassContext &context) {
  const auto &flow = context.get<ControlFlow>(function);
  const auto &defUse = context.get<DefUse>(function);
  const auto &values = context.get<Values>(function);
  std::vector<Case::Substitution> substitutions;
  std::vector<std::pair<Instruction *, SymbolicValue>> siblings;
  Readers readers(flow, defUse);
  for (BasicBlock *block : flow.order())
    if (auto test = matchAddressTest(*block, values);
        test && flow.predecessors(*test->successor(true)).size() == 1 &&
        test->successor(true) != test->successor(false)) {
      Case known(*test, flow, defUse, values);
      known.findSubstitutions(readers, substitutions);
      known.findSiblings(siblings, context.world().isClosed);
    }

  bool changed = !siblings.empty();
  for (const auto &[reader, reg, constant] : substitutions) {
    // An address that a select took may be in any form, but only these can be made again.
    if (bitWidth(reg->type()) != function.module().pointerWidth() ||
        constant.conversion == SymbolicValue::Conversion::FromGeneric)
      continue;
    Builder builder(*reader);
    Register *copy = function.createRegisterLike(*reg);
    builder.move(*copy, materialize(builder, constant));
    reader->forEachRegister([&](Operand &operand, Register &mentioned, Access) {
      if (&mentioned == reg)
        operand.setSymbol(copy);
    });
    changed = true;
  }
  for (const auto &[load, constant] : siblings) {
    Builder builder(*load);
    builder.move(*load->operand(0).plain<Register>(), materialize(builder, constant));
    load->erase();
  }
  return changedIf(changed, Changed::Instructions);
}

std::unique_ptr<Pass> createPropagateCasesPass(PassOptions &options) {
  return makeFunctionPass(options, propagateCases);
}

} // namespace ptxopt
