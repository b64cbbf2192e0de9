#include "ptxopt/Driver/Limits/FrameBackOff.h"

#include "ptxopt/Parse/Parser.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace ptxopt {
namespace {

class BackOff : public testing::Test {
protected:
  static constexpr unsigned stockBytes = 32;

  std::unique_ptr<Module> module = cantFail(parseModule(R"(
    .version 8.0 .target sm_90
    .func leaf() {}
    .func tree() { call leaf; call tree; }
    .func list() { call leaf; call list; }
    .entry build() { call tree; }
    .entry render() { call list; })",
                                                        "test"));
  AnalysisManager analyses;
  CallPaths paths{*module, analyses, true};
  FrameBackOff backOff;

  Function &function(StringRef name) { return cast<Function>(*module->lookUp(name)); }

  /// Given the frames of the two recursions, returns the functions that are to be small.
  std::string step(unsigned tree, unsigned list) {
    std::vector<FrameBackOff::Growth> growths;
    if (tree > stockBytes)
      growths.push_back({&function("build"), {"tree", stockBytes, tree}});
    if (list > stockBytes)
      growths.push_back({&function("render"), {"list", stockBytes, list}});
    backOff.step(growths, paths, [](const Twine &) {});
    std::vector<std::string> names = backOff.functions();
    llvm::sort(names);
    return llvm::join(names, " ");
  }
};

TEST_F(BackOff, TakesTheRecursionAndThenItsKernel) {
  EXPECT_EQ(step(64, 32), "tree");
  EXPECT_EQ(step(64, 32), "build leaf tree");
  EXPECT_EQ(step(48, 32), "build leaf tree");
}

TEST_F(BackOff, ReleasesAKernelThatIsNoBetterOff) {
  EXPECT_EQ(step(64, 64), "list tree");
  EXPECT_EQ(step(64, 64), "build leaf list render tree");
  EXPECT_EQ(step(32, 64), "build leaf tree");
}

TEST_F(BackOff, DoesNotChargeAKernelForTheRecursionsOfOthers) {
  auto changed = cantFail(parseModule(R"(
    .version 8.0 .target sm_90
    .func list() { call list; }
    .entry build() { call list; }
    .entry render() {})",
                                      "changed"));
  CallPaths changedPaths(*changed, analyses, true);
  Resources before, after;
  before["render"] = after["render"] = {};
  before["list"].frameBytes = stockBytes;
  after["list"].frameBytes = 2 * stockBytes;
  auto growthsOf = [&](StringRef kernel) {
    return compareStacks({function("render"), paths, before},
                         {cast<Function>(*changed->lookUp(kernel)), changedPaths, after})
        .grownFrames.size();
  };
  after["build"] = {};
  EXPECT_EQ(growthsOf("build"), 1U);
  EXPECT_EQ(growthsOf("render"), 0U);
}

} // namespace
} // namespace ptxopt
