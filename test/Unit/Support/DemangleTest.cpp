#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

#include <gtest/gtest.h>

namespace ptxopt {
namespace {

TEST(Demangle, ShortensOnlyLongNames) {
  EXPECT_EQ(shortName("f<a<b<c<d<e>>>>>(int)"), "f<a<b<c<d<e>>>>>(int)");
  std::string filler(200, 'x');
  EXPECT_EQ(shortName("f<a<" + filler + ">, b>(int)"), "f<a<...>, b>(int)");
  EXPECT_EQ(shortName("a<" + filler + ">::operator<<(b<c>)"), "a<...>::operator<<(b<...>)");
  EXPECT_EQ(shortName("a<" + filler + ">::operator->()"), "a<...>::operator->()");
}

TEST(Demangle, FindsWhatIsLocalToAUnit) {
  for (const char *name : {
           "_ZL4fillPii",                     // static
           "_ZN2nsL4fillEv",                  // in a namespace
           "_ZZL4fillPiiENUliE_4_FUNEi",      // a lambda in it
           "_Z3viaIXadL_ZL2stiEEEii",         // a template argument
           "_Z3runIN12_GLOBAL__N_14AnonEEvv", // an unnamed namespace
           "_ZTVZN13_INTERNAL_abc2mkEvE2Lo",  // nvcc's namespace
           "_ZN3$_08__invokeEi",              // Clang's name for a type with none
           "__nv_static_7__a_cu_x__Z1fv",     // under -rdc
           "_Z99cutShort",
       })
    EXPECT_TRUE(isLocalToUnit(name)) << name;
  for (const char *name :
       {"plain", "_Z4LongIiLi3EEvv", "_ZZ4pickvENUliE_4_FUNEi", "_Z14not_INTERNAL_xv",
        "_Z12my_GLOBAL__Nv", "_ZTV1L", "_Z3conIiEN2enIXsr2isIT_E5valueES2_E4typeES2_"})
    EXPECT_FALSE(isLocalToUnit(name)) << name;
}

TEST(Demangle, SpellsNamesAsTheSourceDoes) {
  EXPECT_EQ(sourceName("_ZN13_INTERNAL_abc3viaIXadL_ZNS_2stEiEEEEii"), "int via<&st(int)>(int)");
  EXPECT_EQ(sourceName("_ZN14not_INTERNAL_x1fEv"), "not_INTERNAL_x::f()");
  EXPECT_EQ(sourceName("_ZZ2mkvEN2LoD1E_0v"), "mk()::Lo::~Lo()");
  EXPECT_EQ(sourceName("_Z1fv$1"), "f()");
  EXPECT_EQ(sourceName("__nv_static_7__a_cu_x_plain"), "plain");
}

TEST(Demangle, CountsParameters) {
  EXPECT_EQ(parameterCount("_Z1fv"), 0U);
  EXPECT_EQ(parameterCount("_Z1fIiEPFiiiET_"), 1U);
  EXPECT_EQ(parameterCount("_Z1fIJiffEEvcDpPT_"), 4U);
  EXPECT_EQ(parameterCount("_Z1fIJEEvcDpT_"), 1U);
  EXPECT_EQ(parameterCount("_ZTV1A"), std::nullopt);
}

TEST(MangledName, KeepsWhatTellsLocalClassesApart) {
  MangledName name("_ZZ2mkvEN2Lo2In1gE_0v");
  const NamePart *local = name.root()->scope()->scope();
  EXPECT_EQ(local->kind, NamePart::Local);
  EXPECT_EQ(local->text, "_0");
  EXPECT_EQ(name.spell(*local), "mk()::Lo");
}

TEST(MangledName, ReadsThunks) {
  MangledName name("_ZTcv0_n24_h8_N4Cell4nextEv");
  EXPECT_EQ(name.thunkTarget(), "_ZN4Cell4nextEv");
  ASSERT_EQ(name.adjustments().size(), 2U);
  EXPECT_EQ(name.adjustments()[0].vtableOffset, -24);
  EXPECT_EQ(name.adjustments()[1].bytes, 8);
}

} // namespace
} // namespace ptxopt
