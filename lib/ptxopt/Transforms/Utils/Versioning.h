// Copies a region of code once for each value of a pointer, so that the pointer is
// tested once at the region's start, and not at all inside it.
//
// The pointer is known by its register, or by the place in memory that it comes
// from. A later load from that place counts as the same pointer in each copy in
// which nothing can have overwritten it. Where that is a vtable pointer, the object's
// other vtable pointers are known too.

#pragma once

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

struct Region {
  /// In reverse post-order. The first is the only one that is entered from outside.
  std::vector<BasicBlock *> blocks;
  /// A loop is copied whole. Any other region starts at its first block's terminator.
  bool isLoop = false;
  /// Whether it holds every test of a pointer that all threads share, and so may be large.
  bool isWhole = false;
  /// What holds the pointer at the start. At least one is set.
  Register *key = nullptr;
  std::optional<MemoryLocation> home;
  /// The values that get a copy each. One more serves all other values.
  SmallVector<SymbolicValue, 4> constants;
  /// The most cases that any one dispatch has for them.
  unsigned mostCases = 0;

  /// Adds those of the dispatch that are not there yet.
  void addConstants(const Dispatch &dispatch);
};

class Versioning {
public:
  Versioning(Region region, const ControlFlow &flow, const Values &values, const CallGraph &graph,
             bool isClosedWorld);

  const Region &region() const { return region_; }
  /// Whether the block's test is known in the copy of some constant.
  bool resolves(const BasicBlock &block) const;
  /// The size of all the copies.
  unsigned totalSize() const { return totalSize_; }
  /// The part of that which is new: a case of a dispatch just moves to its own version.
  unsigned growth() const { return growth_; }
  /// The size of the code that threads with different constants no longer run together.
  unsigned sharedSize() const { return sharedSize_; }
  /// The same, for each constant after the first that runs it.
  unsigned repeatedSize() const { return repeatedSize_; }
  /// Whether such code has a barrier or the like, so that all threads must have one value.
  bool needsUniformKey() const { return needsUniformKey_; }

  /// Makes the copies. `provideKey` adds what it takes to get the pointer at the start.
  void apply(function_ref<Register *(Builder &)> provideKey) const;

private:
  /// What one value of the pointer does to the region.
  struct Version {
    /// Nothing for the version that serves all other values.
    std::optional<SymbolicValue> constant;
    /// The object's other vtable pointers, and their values.
    SmallVector<std::pair<MemoryLocation, SymbolicValue>, 0> siblings;
    /// The blocks that it reaches, and whether the pointer's home is intact at their start.
    llvm::DenseMap<const BasicBlock *, bool> reached;
    /// Whether each test that is known finds the two equal.
    llvm::DenseMap<const BasicBlock *, bool> outcomes;
    /// The blocks that lead to such a test. The others need no copy.
    llvm::DenseSet<const BasicBlock *> copied;
  };

  /// What one walk through the region has found.
  struct Keys {
    /// The registers that hold the pointer, and those that hold a sibling.
    llvm::DenseSet<Symbol *> own;
    llvm::DenseMap<Symbol *, SymbolicValue> ofSiblings;
    /// The first test of the pointer. Only from a call on is the object known to be alive.
    const BasicBlock *firstTest = nullptr;
  };

  void findSiblings(Version &version, bool isClosedWorld) const;
  bool staysIntact(const Version &version, const Instruction &instruction, Keys &keys) const;
  bool isInside(const BasicBlock &target) const;
  SmallVector<BasicBlock *, 2> successorsIn(const Version &version, BasicBlock &block) const;
  bool flowThrough(Version &version, BasicBlock &block, Keys &keys) const;
  void explore(Version &version) const;
  void measure(const CallGraph &graph);
  BasicBlock &copy(const Version &version, BasicBlock &start, BasicBlock *&last) const;

  Region region_;
  const ControlFlow *flow_;
  const Values *values_;
  llvm::DenseSet<const BasicBlock *> members_;
  llvm::DenseMap<const BasicBlock *, AddressTest> tests_;
  std::vector<Version> versions_;
  unsigned totalSize_ = 0;
  unsigned growth_ = 0;
  unsigned sharedSize_ = 0;
  unsigned repeatedSize_ = 0;
  bool needsUniformKey_ = false;
};

/// The place that a plain scalar load read the register from, if one did.
std::optional<MemoryLocation> homeOf(Register &key, const Values &values);

} // namespace ptxopt
