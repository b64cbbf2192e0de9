#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/raw_ostream.h"

#include <gtest/gtest.h>

namespace ptxopt {
namespace {

std::string printed(const Diagnostic &diagnostic) {
  std::string text;
  llvm::raw_string_ostream os(text);
  diagnostic.print(os, "tool");
  return text;
}

TEST(Diagnostics, PointsAtTheColumn) {
  Location location = Location::inText("a.ptx", "one\r\n\ttwo three\r\nfour", 10);
  EXPECT_EQ(printed({Severity::Error, location, "bad"}),
            "a.ptx:2:6: error: bad\n two three\n     ^\n");
}

TEST(Diagnostics, ShowsOnlyPartOfALongLine) {
  Location location = Location::inText("a.ptx", std::string(100000, 'x'), 50000);
  EXPECT_EQ(location.column, 50001U);
  EXPECT_EQ(location.excerpt.size(), 160U);
  EXPECT_EQ(location.caret, 80U);
}

TEST(Diagnostics, EscapesControlCharacters) {
  EXPECT_EQ(printed({Severity::Warning, {}, "a\x1b[2J", "name"}),
            "tool: warning: a\\x1B[2J [name]\n");
}

TEST(Diagnostics, MapsErrorsToExitStatuses) {
  DiagnosticEngine engine([](const Diagnostic &) {});
  EXPECT_EQ(engine.report(Error::success()), 0);
  EXPECT_EQ(engine.report(makeError("input")), 1);
  EXPECT_EQ(engine.report(makeUsageError("flag")), 2);
  EXPECT_EQ(engine.errorCount(), 2U);
}

} // namespace
} // namespace ptxopt
