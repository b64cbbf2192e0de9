#include "ptxopt/Host/Match/EntityKeys.h"

#include <gtest/gtest.h>

namespace ptxopt {
namespace {

void expectSame(const std::string &onHost, const std::string &onDevice) {
  EXPECT_NE(onHost, "");
  EXPECT_EQ(onHost, onDevice);
}

TEST(EntityKeys, IgnoreWhatOnlyTheHostMangles) {
  EntityKeys keys({});
  // GCC 15 and Clang 21 write constraints, and the types of template parameters.
  expectSame(keys.of("_Z3reqIiQ5SmallIT_EES0_S0_"), keys.of("_Z3reqIiET_S0_"));
  expectSame(keys.of("_Z4req2ITk5SmalliET_S0_"), keys.of("_Z4req2IiET_S0_"));
  expectSame(keys.of("_Z4req3IiET_S0_QltstS0_Li8E"), keys.of("_Z4req3IiET_S0_"));
  expectSame(keys.of("_ZN1CIiE1mEiQ5SmallIT_E"), keys.of("_ZN1CIiE1mEi"));
  expectSame(keys.of("_Z2auITnDaLi3EEii"), keys.of("_Z2auILi3EEii"));
  // GCC has its own way with `is<T>::value`.
  expectSame(keys.of("_Z4con2IiLi0EET_S0_N2enIXsr2isIS0_E5valueES0_E4typeE"),
             keys.of("_Z4con2IiLi0EET_S0_N2enIXsr2isIS0_EE5valueES0_E4typeE"));
  expectSame(keys.of("_Z3viaIXadL_ZL2stiEEEii"),
             keys.of("_ZN13_INTERNAL_abc3viaIXadL_ZNS_2stEiEEEEii"));

  EXPECT_NE(keys.of("_Z2auILi3EEii"), keys.of("_Z2auILi4EEii"));
  EXPECT_NE(keys.of("_ZN1A1fEv"), keys.of("_ZNK1A1fEv"));
  EXPECT_NE(keys.of("_ZN1AD0Ev"), keys.of("_ZN1AD1Ev"));
}

TEST(EntityKeys, TrustNoNumber) {
  EntityKeys keys({"_ZZ2mkvEN2Lo1fE_0v"});
  EXPECT_EQ(keys.of("_ZZ4pickvENUliE_4_FUNEi"), "");
  EXPECT_EQ(keys.of("_ZZ2mkvENUt_1fEv"), "");
  EXPECT_EQ(keys.of("_ZZ2mkvEN2Lo1fE_0v"), "");
  EXPECT_EQ(keys.of("_ZZ2mkvEN2Lo1fEv"), "");
  EXPECT_NE(keys.of("_ZZ2mkvEN4Only1fEv"), "");
}

TEST(EntityKeys, FollowLabels) {
  EntityKeys host({"_ZZZ4pickvENK3$_0clEiEN17__ptxopt_lambda_B4hereEv"});
  EntityKeys device({"_ZZZ4pickvENKUliE_clEiEN17__ptxopt_lambda_A4hereEv",
                     "_ZZZ4pickvENKUliE0_clEiEN17__ptxopt_lambda_B4hereEv"});
  std::string second = device.of("_ZZ4pickvENUliE0_4_FUNEi");
  expectSame(host.of("_ZZ4pickvEN3$_08__invokeEi"), second);
  EXPECT_NE(device.of("_ZZ4pickvENUliE_4_FUNEi"), second);

  const char *name = "_ZZ4pickvENUliE_4_FUNEi", *released = "__ptxopt_lambda_B::_FUN(int)";
  EXPECT_TRUE(EntityKeys::isOfFirstRelease(released));
  EXPECT_FALSE(EntityKeys::isOfFirstRelease(second));
  expectSame(EntityKeys::fromFirstRelease(name, released).of(name), second);
}

} // namespace
} // namespace ptxopt
