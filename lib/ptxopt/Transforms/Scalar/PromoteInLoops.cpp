// promote-in-loops: keeps in a register a place in memory that a loop updates, and
// stores it when the loop ends.
//
//   for (...) { object->x += step; }   =>   x = object->x; for (...) x += step; object->x = x;
//
// nvcc does this itself for direct calls, and ptxas does not. It is legal if the loop
// does not synchronize, if nothing else in it may touch the place, and if the loop
// always stores there, so that no thread writes what it would not have written.

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Builder.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

/// Bounds both the registers that this costs and the search, which is quadratic.
constexpr size_t maxPlaces = 16;
constexpr size_t maxElements = 512;

/// One scalar that a load or a store moves.
struct Element {
  Instruction *access;
  unsigned index;
  MemoryLocation location;

  Operand &value() const { return dataOf(*access)[index]; }
};

struct Place {
  /// A store that runs whenever the loop does.
  Element model;
  Register *holder = nullptr;
};

class LoopPromoter {
public:
  LoopPromoter(const Loop &loop, Function &function, PassContext &context)
      : loop_(loop), loops_(context.get<Loops>(function)),
        flow_(context.get<ControlFlow>(function)), defUse_(context.get<DefUse>(function)),
        values_(context.get<Values>(function)) {}

  bool plan() {
    if (!collect())
      return false;
    for (const Element &element : elements_)
      if (places_.size() != maxPlaces && !placeOf(element) && isPromotable(element))
        places_.push_back({element});

    // A vector access goes as a whole or not at all.
    for (bool dropped = true; std::exchange(dropped, false);)
      for (const Element &element : elements_) {
        ArrayRef<Element> siblings(&element - element.index, dataOf(*element.access).size());
        if (Place *place = placeOf(element);
            place &&
            !llvm::all_of(siblings, [&](const Element &other) { return placeOf(other); })) {
          places_.erase(place);
          dropped = true;
        }
      }
    return !places_.empty();
  }

  void apply() {
    Function &function = loop_.header->parent();
    for (Place &place : places_)
      place.holder = function.createRegister(bitsType(8 * place.model.location.size));

    // The header keeps the edges from outside, and loads the places.
    BasicBlock &preheader = *loop_.header, &start = preheader.split(preheader.begin());
    Builder entry(preheader, places_.front().model.access);
    transfer(entry, Opcode::Ld);
    llvm::DenseSet<BasicBlock *> members(loop_.blocks.begin(), loop_.blocks.end());
    llvm::DenseMap<BasicBlock *, BasicBlock *> exits;
    for (BasicBlock *member : loop_.blocks) {
      BasicBlock &block = member == &preheader ? start : *member;
      block.redirectEdges([&](BasicBlock *target) {
        if (members.contains(target))
          return target == &preheader ? &start : target;
        BasicBlock *&exit = exits[target];
        if (!exit) {
          exit = &function.createBlock(&block);
          exit->setFallthrough(target);
          Builder builder(*exit, places_.front().model.access);
          transfer(builder, Opcode::St);
        }
        return exit;
      });
    }

    llvm::SetVector<Instruction *> replaced;
    for (const Element &element : elements_)
      if (const Place *place = placeOf(element)) {
        if (element.access->is(Opcode::St))
          Builder(*element.access).move(*place->holder, element.value());
        else if (auto *result = element.value().plain<Register>())
          Builder(*element.access).move(*result, place->holder);
        replaced.insert(element.access);
      }
    for (Instruction *access : replaced)
      access->erase();
  }

private:
  /// Fails if the loop does anything to memory but plain loads and stores, or can end in place.
  bool collect() {
    for (BasicBlock *block : loop_.blocks) {
      for (Instruction &instruction : *block) {
        if (isPlainAccess(instruction)) {
          MemoryLocation location = locationOf(instruction, values_);
          location.size = byteSize(instruction.mnemonic().type());
          for (unsigned index = 0; index != dataOf(instruction).size(); ++index) {
            elements_.push_back({&instruction, index, location});
            location.offset += location.size;
          }
        } else if (!instruction.isMarker() && !instruction.mnemonic().isPure() &&
                   !instruction.is(Opcode::Bra) && !instruction.is(Opcode::Brx)) {
          return false;
        }
      }
    }
    return elements_.size() <= maxElements;
  }

  bool isPromotable(const Element &store) const {
    if (!store.access->is(Opcode::St) || !store.location.base || store.location.size < 2 ||
        store.location.size > 8 || store.location.space == StateSpace::Param ||
        !loops_.isInvariant(loop_, *addressOf(*store.access).symbol(), defUse_) ||
        !loops_.alwaysRuns(loop_, *store.access->parent(), flow_))
      return false;
    return llvm::all_of(elements_, [&](const Element &other) {
      if (!other.location.mayOverlap(store.location) || other.location.space == StateSpace::Param)
        return true;
      auto *reg = dyn_cast_if_present<Register>(other.value().symbol());
      return other.location.isSameAs(store.location) && !other.access->guard() &&
             (!reg || byteSize(reg->type()) == store.location.size);
    });
  }

  Place *placeOf(const Element &element) {
    auto *place = llvm::find_if(places_, [&](const Place &candidate) {
      return candidate.model.location.isSameAs(element.location);
    });
    return place == places_.end() ? nullptr : place;
  }

  void transfer(Builder &builder, Opcode opcode) const {
    for (const Place &place : places_) {
      Operand address = addressOf(*place.model.access);
      address.setOffset(address.offset() + place.model.index * place.model.location.size);
      StateSpace space = place.model.access->mnemonic().space();
      if (opcode == Opcode::St)
        builder.store(space, place.holder->type(), address, place.holder);
      else
        builder.move(*place.holder, builder.load(space, place.holder->type(), address));
    }
  }

  const Loop &loop_;
  const Loops &loops_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  std::vector<Element> elements_;
  SmallVector<Place> places_;
};

Changed promoteInLoops(Function &function, PassContext &context) {
  // Outer loops come first. All are planned before any edit outdates the analyses.
  const auto &loops = context.get<Loops>(function);
  std::vector<LoopPromoter> planned;
  llvm::DenseSet<BasicBlock *> claimed;
  for (BasicBlock *block : context.get<ControlFlow>(function).order()) {
    const Loop *loop = loops.innermost(*block);
    if (!loop || loop->header != block || claimed.contains(block))
      continue;
    if (LoopPromoter promoter(*loop, function, context); promoter.plan()) {
      claimed.insert(loop->blocks.begin(), loop->blocks.end());
      planned.push_back(std::move(promoter));
    }
  }
  for (LoopPromoter &promoter : planned)
    promoter.apply();
  return changedIf(!planned.empty());
}

} // namespace

std::unique_ptr<Pass> createPromoteInLoopsPass(PassOptions &options) {
  return makeFunctionPass(options, promoteInLoops);
}

} // namespace ptxopt
