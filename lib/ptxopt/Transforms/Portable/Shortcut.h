// Jumps straight to the likely case of a long dispatch on host addresses.
//
//   brx.idx hash(key - first address), {check1, tests, check2, ...};
//   check1: if (key == address1) goto case1; else goto tests;
//
// The addresses are known only at run time, but the distances between them are known from a trial
// link. If one has changed since, the tests still find the right case.

#pragma once

#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"
#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

class Shortcut {
public:
  /// Fewer tests are as fast, and take half the code.
  static constexpr size_t fewestCases = 8;

  /// `valueOf` gives what a test's constant will be replaced with. Nothing if the dispatch is
  /// short, or has more between its tests than can be repeated.
  static std::optional<Shortcut>
  plan(const Dispatch &dispatch, const DefUse &defUse, const HostProgram &host,
       function_ref<std::optional<HostValue>(const SymbolicValue &)> valueOf);

  /// Edits since the plan may have changed only the tests' comparisons.
  void insert(HostConstants &constants, bool comparesLowHalves) const;

  const BasicBlock &head() const { return *firstBranch_->parent(); }

private:
  struct Case {
    HostValue value;
    uint32_t address;
    BasicBlock *target;
    /// How many of `skipped_` lie before its test.
    size_t skippedCount;
  };

  uint32_t slotOf(const Case &each) const {
    return (each.address - cases_.front().address) * multiplier_ >> (32 - bits_);
  }
  void chooseHash();

  Instruction *firstBranch_ = nullptr;
  /// Null if it cannot wait until the shortcut has failed.
  Instruction *firstComparison_ = nullptr;
  Register *key_ = nullptr;
  std::vector<Case> cases_;
  /// What the tests do besides testing.
  std::vector<Instruction *> skipped_;
  uint32_t multiplier_ = 0;
  unsigned bits_ = 0;
};

} // namespace ptxopt
