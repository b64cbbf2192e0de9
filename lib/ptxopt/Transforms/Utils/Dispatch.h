// A dispatch is a chain of blocks, each of which compares one pointer with the
// address of a function or of a vtable:
//
//   setp.eq %p, %key, first;   @%p bra A;
//   setp.eq %q, %key, second;  @%q bra B;
//
// It is ordinary PTX, so it passes between runs of ptxopt, and a chain that the
// programmer wrote is treated like one that promotion made.

#pragma once

#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {

/// The branch at the end of a block, where it depends on whether `key` is `constant`.
struct AddressTest {
  BasicBlock *block;
  Register *key;
  SymbolicValue constant;
  /// Whether the branch is taken when they are equal.
  bool branchesIfEqual;

  BasicBlock *successor(bool areEqual) const;
};

std::optional<AddressTest> matchAddressTest(BasicBlock &block, const Values &values);

struct Dispatch {
  /// Each after the first is reached only from the one before, when that fails.
  SmallVector<AddressTest, 4> tests;

  BasicBlock &head() const { return *tests.front().block; }
  Register &key() const { return *tests.front().key; }
  /// Tests that lead to one block count once.
  unsigned countCases() const;
};

/// In reverse post-order.
std::vector<Dispatch> findDispatches(const ControlFlow &flow, const Values &values);

/// Ends `block` with a test, and returns the new block that runs if it fails.
BasicBlock &appendAddressTest(BasicBlock &block, Operand key, const SymbolicValue &constant,
                              BasicBlock &ifEqual, const Instruction *origin);

} // namespace ptxopt
