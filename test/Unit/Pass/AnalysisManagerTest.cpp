#include "ptxopt/Pass/AnalysisManager.h"

#include "ptxopt/Parse/Parser.h"

#include <gtest/gtest.h>

namespace ptxopt {
namespace {

/// Each result has a number of its own, so a test can tell whether it was computed again.
template <class Unit> struct Numbered {
  Numbered(Unit &, AnalysisManager &) {
    static int next = 0;
    number = ++next;
  }
  int number;
};

struct OfEdges : Numbered<Function> {
  using Numbered::Numbered;
  static constexpr bool dependsOnlyOnEdges = true;
};

class Analyses : public testing::Test {
protected:
  std::unique_ptr<Module> module =
      cantFail(parseModule(".version 8.0 .target sm_90 .func f() {} .func g() {}", "test"));
  Function &f = *module->functions()[0];
  Function &g = *module->functions()[1];
  AnalysisManager manager;

  /// Which of the analyses survive `change`, as the letters m(odule), e(dges), f and g.
  std::string survivors(function_ref<void()> change) {
    auto numbers = [&] {
      return std::array{manager.get<Numbered<Module>>(*module).number,
                        manager.get<OfEdges>(f).number, manager.get<Numbered<Function>>(f).number,
                        manager.get<Numbered<Function>>(g).number};
    };
    auto before = numbers();
    change();
    std::string letters;
    for (auto [letter, old, now] : llvm::zip(StringRef("mefg"), before, numbers()))
      if (old == now)
        letters += letter;
    return letters;
  }
};

TEST_F(Analyses, AreKeptUntilSomethingChanges) {
  EXPECT_EQ(survivors([&] { manager.invalidateAll(Changed::Nothing); }), "mefg");
  EXPECT_EQ(survivors([&] { manager.invalidate(f, Changed::Nothing); }), "mefg");
}

TEST_F(Analyses, OfOtherFunctionsSurviveAnEdit) {
  EXPECT_EQ(survivors([&] { manager.invalidate(f, Changed::Instructions); }), "eg");
  EXPECT_EQ(survivors([&] { manager.invalidate(f, Changed::Everything); }), "g");
}

TEST_F(Analyses, AreDroppedAfterAPass) {
  EXPECT_EQ(survivors([&] { manager.invalidateAll(Changed::Instructions); }), "e");
  EXPECT_EQ(survivors([&] { manager.invalidateAll(Changed::Everything); }), "");
}

} // namespace
} // namespace ptxopt
