// Runs the start-up code that goes into users' programs, on tables such as ptxopt writes.

#include "ptxopt/Analysis/HostProgram.h"

// NOLINTBEGIN(bugprone-suspicious-include,bugprone-reserved-identifier)
#include "ptxopt/Host/Emit/Startup/Patcher.cpp"

#include <gtest/gtest.h>

#include "ptxopt/Host/Emit/Startup/Joiner.cpp"

namespace start = __ptxopt;
using ptxopt::HostValue;

static_assert(start::symbolAddress == int(HostValue::Kind::Address) &&
              start::uniqueAddress == int(HostValue::Kind::Unique) &&
              start::rangeBegin == int(HostValue::Kind::RangeBegin) &&
              start::rangeSize == int(HostValue::Kind::RangeSize));
static_assert(start::ownFile == int(HostValue::OwnFile) &&
              start::lowMemory == int(HostValue::LowMemory) &&
              start::libraries == int(HostValue::Libraries) &&
              start::firstFile == int(HostValue::FirstFile) &&
              start::rangeCount == int(HostValue::RangeCount));

namespace {

int variable;
void *const addresses[] = {&variable, nullptr, &variable};
const start::Target *seen[5];
start::Word unique[4], copy[8];

TEST(Patcher, WritesEachKindOfValue) {
  const start::Patch patches[] = {{8, false, start::symbolAddress, 4, 0, addresses},
                                  {16, false, start::symbolAddress, 1, 16, addresses + 1},
                                  {24, false, start::rangeBegin, start::ownFile, 0, nullptr},
                                  {32, false, start::rangeSize, start::ownFile, 0, nullptr},
                                  {40, true, start::uniqueAddress, 8, 0, nullptr},
                                  {}};
  const start::Target none[] = {{}};
  const start::Word fatbin[8] = {42};
  start::FatbinWrapper *wrapper =
      start::patchedCopy({patches, none, seen, 5, unique, copy, sizeof fatbin}, fatbin, nullptr);
  EXPECT_EQ(wrapper->data, copy);
  EXPECT_EQ(copy[0], 42U);
  EXPECT_EQ(copy[1], start::Word(&variable) + 4);
  EXPECT_EQ(copy[2], start::Word(unique) + 17);
  EXPECT_LT(start::Word(&variable) - copy[3], copy[4]);
  EXPECT_EQ(std::stoull(reinterpret_cast<char *>(copy + 5), nullptr, 0), start::Word(unique) + 8);
}

TEST(PatcherDeathTest, NamesTargetsThatShareAnAddress) {
  const start::Target targets[] = {{addresses, "f()", 1}, {addresses + 2, "g()", 2}, {}};
  EXPECT_DEATH(start::checkTargets({nullptr, targets, seen, 5, unique, copy, 0}),
               "ptxopt: 'f\\(\\)' and 'g\\(\\)' have the same address");
}

/// The calls of the CUDA runtime and of the units. It outlives the handlers of atexit.
std::string &calls = *new std::string;
void *handle;

void registerFirst(void **) { calls += "first,"; }
void registerSecond(void **) { calls += "second,"; }

const char *const renames[] = {"a", "a$1", "k", "k$1", "z", "z$1"};
__ptxopt_link::Module module = {4, 0, nullptr, nullptr, {}, {}, nullptr, nullptr, false};

TEST(Joiner, RegistersAllUnitsOfAModuleOnce) {
  EXPECT_FALSE(__ptxopt_link::__ptxopt_join("stranger"));
  EXPECT_TRUE(__ptxopt_link::__ptxopt_join("second"));
  EXPECT_TRUE(__ptxopt_link::__ptxopt_join("first"));
  EXPECT_EQ(calls, "joint,first,second,places,end");
}

TEST(Joiner, RenamesOnlyWhatIsListed) {
  for (std::string name : {"a", "k", "z"})
    EXPECT_EQ(__ptxopt_link::__ptxopt_joint_name("second", name.c_str()), name + "$1");
  EXPECT_STREQ(__ptxopt_link::__ptxopt_joint_name("second", "b"), "b");
  EXPECT_STREQ(__ptxopt_link::__ptxopt_joint_name("first", "k"), "k");
}

} // namespace

const __ptxopt_link::Unit __ptxopt_link::units[] = {{"first", &module, registerFirst, nullptr, 0},
                                                    {"second", &module, registerSecond, renames, 3},
                                                    {}};

const char *__ptxopt_link::patchedFatbins() { return "....joint,"; }

void __ptxopt_library::registerPlaces(const __ptxopt_link::Module &) { calls += "places,"; }
void __ptxopt_library::finish() {}

void **__cudaRegisterFatBinary(void *wrapper) {
  calls += static_cast<__ptxopt_link::Wrapper *>(wrapper)->data;
  return &handle;
}
void __cudaRegisterFatBinaryEnd(void **) { calls += "end"; }
void __cudaUnregisterFatBinary(void **) {}
// NOLINTEND(bugprone-suspicious-include,bugprone-reserved-identifier)
