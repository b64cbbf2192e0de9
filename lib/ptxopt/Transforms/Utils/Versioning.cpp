#include "ptxopt/Transforms/Utils/Versioning.h"

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Vtables.h"

namespace ptxopt {

static std::optional<MemoryLocation> placeReadBy(const Instruction *load, const Values &values) {
  if (!load || !load->is(Opcode::Ld) || !isPlainAccess(*load) || load->guard() ||
      !load->operand(0).plain<Register>() || load->mnemonic().space() == StateSpace::Param ||
      bitWidth(load->operand(0).plain<Register>()->type()) != bitWidth(load->mnemonic().type()))
    return std::nullopt;
  MemoryLocation location = locationOf(*load, values);
  return location.base ? std::optional(location) : std::nullopt;
}

std::optional<MemoryLocation> homeOf(Register &key, const Values &values) {
  return placeReadBy(values.origin(&key), values);
}

void Region::addConstants(const Dispatch &dispatch) {
  mostCases = std::max(mostCases, dispatch.countCases());
  for (const AddressTest &test : dispatch.tests)
    if (!llvm::is_contained(constants, test.constant))
      constants.push_back(test.constant);
}

Versioning::Versioning(Region region, const ControlFlow &flow, const Values &values,
                       const CallGraph &graph, bool isClosedWorld)
    : region_(std::move(region)), flow_(&flow), values_(&values),
      members_(region_.blocks.begin(), region_.blocks.end()) {
  for (BasicBlock *block : region_.blocks)
    if (auto test = matchAddressTest(*block, values))
      tests_.try_emplace(block, *test);
  versions_.resize(region_.constants.size() + 1);
  for (auto [constant, version] : llvm::zip(region_.constants, versions_))
    version.constant = constant;
  for (Version &version : versions_) {
    findSiblings(version, isClosedWorld);
    explore(version);
  }
  measure(graph);
}

bool Versioning::isInside(const BasicBlock &target) const {
  return members_.contains(&target) && (region_.isLoop || &target != region_.blocks.front());
}

SmallVector<BasicBlock *, 2> Versioning::successorsIn(const Version &version,
                                                      BasicBlock &block) const {
  if (auto outcome = version.outcomes.find(&block); outcome != version.outcomes.end())
    return {tests_.at(&block).successor(outcome->second)};
  return SmallVector<BasicBlock *, 2>(flow_->successors(block));
}

void Versioning::findSiblings(Version &version, bool isClosedWorld) const {
  auto *vtable = version.constant ? dyn_cast<Variable>(version.constant->base) : nullptr;
  if (!vtable || !region_.home)
    return;
  const Module &module = region_.blocks.front()->parent().module();
  for (auto [distance, point] :
       siblingAddressPoints(*vtable, version.constant->offset, module, isClosedWorld)) {
    auto &[place, value] = version.siblings.emplace_back(*region_.home, *version.constant);
    place.offset += distance;
    value.offset = point;
  }
}

bool Versioning::staysIntact(const Version &version, const Instruction &instruction,
                             Keys &keys) const {
  bool isOfClass = version.constant && isa<Variable>(version.constant->base);
  std::optional<MemoryLocation> read = placeReadBy(&instruction, *values_);
  if (read && read->isSameAs(*region_.home))
    keys.own.insert(instruction.operand(0).symbol());
  for (const auto &[place, value] : version.siblings) {
    if (mayChangeClass(instruction, place, *values_))
      return false;
    if (read && read->isSameAs(place) && keys.firstTest &&
        flow_->dominates(*keys.firstTest, *instruction.parent()))
      keys.ofSiblings[instruction.operand(0).symbol()] = value;
  }
  return !(isOfClass ? mayChangeClass : mayClobber)(instruction, *region_.home, *values_);
}

/// Returns whether what is known at the start of some earlier block has changed.
bool Versioning::flowThrough(Version &version, BasicBlock &block, Keys &keys) const {
  bool isIntact = version.reached.at(&block);
  if (region_.isLoop || &block != region_.blocks.front())
    for (auto next = block.begin(); isIntact && next != block.end(); ++next)
      isIntact = staysIntact(version, *next, keys);

  version.outcomes.erase(&block);
  if (auto test = tests_.find(&block); test != tests_.end()) {
    const SymbolicValue &constant = test->second.constant;
    std::optional<bool> equal;
    if (auto sibling = keys.ofSiblings.find(test->second.key); sibling != keys.ofSiblings.end()) {
      equal = areEqual(sibling->second, constant);
    } else if (keys.own.contains(test->second.key)) {
      keys.firstTest = keys.firstTest ? keys.firstTest : &block;
      if (version.constant)
        equal = areEqual(*version.constant, constant);
      else if (llvm::is_contained(region_.constants, constant))
        equal = false;
    }
    if (equal)
      version.outcomes[&block] = *equal;
  }

  bool mustRepeat = false;
  for (BasicBlock *next : successorsIn(version, block)) {
    if (!isInside(*next))
      continue;
    auto [entry, isNew] = version.reached.try_emplace(next, isIntact);
    bool isChanged = isNew || (entry->second && !isIntact);
    entry->second &= isIntact;
    mustRepeat |= isChanged && flow_->position(*next) <= flow_->position(block);
  }
  return mustRepeat;
}

void Versioning::explore(Version &version) const {
  // Start from the most hopeful guess, and give up on it edge by edge.
  version.reached[region_.blocks.front()] = region_.home.has_value();
  for (bool mustRepeat = true; std::exchange(mustRepeat, false);) {
    Keys keys;
    keys.own.insert(region_.key);
    for (BasicBlock *block : region_.blocks)
      if (version.reached.contains(block))
        mustRepeat |= flowThrough(version, *block, keys);
  }

  for (bool grew = true; std::exchange(grew, false);)
    for (BasicBlock *block : llvm::reverse(region_.blocks)) {
      if (!version.reached.contains(block) || version.copied.contains(block))
        continue;
      if (version.outcomes.contains(block) ||
          llvm::any_of(successorsIn(version, *block), [&](BasicBlock *next) {
            return isInside(*next) && version.copied.contains(next);
          }))
        grew = version.copied.insert(block).second;
    }
}

bool Versioning::resolves(const BasicBlock &block) const {
  return llvm::any_of(versions_, [&](const Version &version) {
    return version.constant && version.outcomes.contains(&block);
  });
}

void Versioning::measure(const CallGraph &graph) {
  for (BasicBlock *block : ArrayRef(region_.blocks).drop_front(!region_.isLoop)) {
    unsigned visits = 0, constantVisits = 0, copies = 0, constantCopies = 0;
    for (const Version &version : versions_) {
      visits += version.reached.contains(block);
      constantVisits += version.constant && version.reached.contains(block);
      copies += version.copied.contains(block);
      constantCopies += version.constant && version.copied.contains(block);
    }
    // A known test leaves nothing behind: the constant, the comparison and the branch.
    constexpr unsigned testSize = 3;
    unsigned size = codeSize(*block);
    size -= resolves(*block) ? std::min(size, testSize) : 0;
    totalSize_ += copies * size;
    growth_ += copies && visits > 1 ? copies * size : 0;
    sharedSize_ += constantCopies && constantVisits > 1 ? size : 0;
    repeatedSize_ += constantCopies ? (constantVisits - 1) * size : 0;
    needsUniformKey_ |=
        copies && visits > 1 &&
        llvm::any_of(*block, [&](const Instruction &member) { return graph.isConvergent(member); });
  }
}

/// Returns the copy of the region's start, whose statements are in `start` by now.
BasicBlock &Versioning::copy(const Version &version, BasicBlock &start, BasicBlock *&last) const {
  BasicBlock *first = region_.blocks.front();
  llvm::DenseMap<BasicBlock *, BasicBlock *> copies;
  for (BasicBlock *block : region_.blocks)
    if (version.copied.contains(block))
      copies[block == first ? &start : block] = last = &start.parent().createBlock(last);

  for (BasicBlock *block : region_.blocks) {
    BasicBlock *source = block == first ? &start : block;
    BasicBlock *copy = copies.lookup(source);
    if (!copy)
      continue;
    copyStatements(*source, *copy);
    copy->redirectEdges([&](BasicBlock *target) {
      BasicBlock *copied = copies.lookup(target);
      return copied ? copied : target;
    });
    if (auto outcome = version.outcomes.find(block); outcome != version.outcomes.end())
      resolveGuard(*copy->terminator(), outcome->second == tests_.at(block).branchesIfEqual);
  }
  return copies.empty() ? start : *copies.lookup(&start);
}

void Versioning::apply(function_ref<Register *(Builder &)> provideKey) const {
  // The first block keeps its incoming edges, and becomes the one place that tests.
  BasicBlock &gate = *region_.blocks.front();
  const Instruction *origin = gate.empty() ? nullptr : &*std::prev(gate.end());
  BasicBlock &start = gate.split(region_.isLoop ? gate.begin() : gate.terminator()->getIterator());
  if (region_.isLoop)
    for (BasicBlock *block : region_.blocks)
      (block == &gate ? start : *block).redirectEdges([&](BasicBlock *target) {
        return target == &gate ? &start : target;
      });

  Builder builder(gate, origin);
  Register *key = provideKey(builder);
  BasicBlock *test = &gate, *last = &gate;
  for (const Version &version : versions_) {
    BasicBlock &entry = copy(version, start, last);
    if (version.constant)
      test = &appendAddressTest(*test, key, *version.constant, entry, origin);
    else
      test->setFallthrough(&entry);
  }
}

} // namespace ptxopt
