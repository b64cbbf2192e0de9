#include "ptxopt/ISA/Mnemonic.h"
#include "ptxopt/ISA/SpecialRegisters.h"
#include "ptxopt/ISA/Target.h"

#include <gtest/gtest.h>

using namespace ptxopt;

namespace {

/// A letter for each Effect, in order.
std::string effectsOf(StringRef text) {
  std::string letters;
  for (unsigned index = 0; index != static_cast<unsigned>(Effect::Count); ++index)
    if (Mnemonic::get(text).has(static_cast<Effect>(index)))
      letters += "rwsce<>t"[index];
  return letters;
}

TEST(Mnemonic, SplitsItsModifiers) {
  const Mnemonic &load = Mnemonic::get("ld.volatile.shared::cta.v4.f32");
  EXPECT_EQ(load.opcode(), Opcode::Ld);
  EXPECT_TRUE(load.has(Modifier::Volatile));
  EXPECT_EQ(load.space(), StateSpace::Shared);
  EXPECT_EQ(load.vectorWidth(), 4U);
  EXPECT_EQ(load.type(), Type::F32);
  EXPECT_FALSE(load.hasOnly({Modifier::Volatile}));
  EXPECT_TRUE(Mnemonic::get("ld.global.nc.v2.u8").hasOnly({Modifier::Nc}));
  EXPECT_EQ(&Mnemonic::get(Opcode::Cvta, {Modifier::To}, StateSpace::Global, {Type::U64}),
            &Mnemonic::get("cvta.to.global.u64"));
}

TEST(Mnemonic, EffectsFollowTheForm) {
  EXPECT_EQ(effectsOf("add.s32"), "");
  EXPECT_EQ(effectsOf("add.cc.s32"), ">");
  EXPECT_EQ(effectsOf("madc.hi.cc.u32"), "<>");
  EXPECT_EQ(effectsOf("ld.global.nc.L2::128B.u32"), "r");
  EXPECT_EQ(effectsOf("ld.acquire.gpu.u32"), "rse");
  EXPECT_EQ(effectsOf("st.volatile.u32"), "wse");
  EXPECT_EQ(effectsOf("atom.global.add.u32"), "rwse");
  EXPECT_EQ(effectsOf("activemask.b32"), "c");
  EXPECT_EQ(effectsOf("bar.sync"), "rwsce");
  EXPECT_EQ(effectsOf("bra.uni"), "t");
  EXPECT_EQ(effectsOf(""), "");
}

TEST(Mnemonic, RolesFollowTheForm) {
  EXPECT_EQ(Mnemonic::get("bar.sync").role(0), OperandRole::Use);
  EXPECT_EQ(Mnemonic::get("bar.red.popc.u32").role(0), OperandRole::Def);
  EXPECT_EQ(Mnemonic::get("mbarrier.expect_tx.b64").role(0), OperandRole::Address);
  EXPECT_EQ(Mnemonic::get("mbarrier.arrive.expect_tx.b64").role(0), OperandRole::Def);
  EXPECT_EQ(Mnemonic::get("tcgen05.ld.red.sync.aligned.32x32b.x2.min.f32").role(1),
            OperandRole::Def);
  EXPECT_EQ(Mnemonic::get("tcgen05.wait::ld.sync.aligned").maxOperands(), 0U);
  EXPECT_EQ(Mnemonic::get("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16").role(0),
            OperandRole::UseDef);
}

TEST(Mnemonic, WhatIsUnknownGetsTheWorstCase) {
  for (StringRef text : {"future.b32", "mbarrier.b64", "tcgen05.future", "add.future.s32"}) {
    const Mnemonic &mnemonic = Mnemonic::get(text);
    EXPECT_FALSE(mnemonic.isDescribed()) << text.str();
    EXPECT_EQ(effectsOf(text), "rwsce<>") << text.str();
    EXPECT_EQ(mnemonic.role(1), OperandRole::UseDef) << text.str();
    EXPECT_EQ(mnemonic.minOperands(), 0U) << text.str();
    EXPECT_EQ(mnemonic.maxOperands(), ~0U) << text.str();
  }
  EXPECT_EQ(effectsOf("bra.future"), "rwsce<>t");
  EXPECT_EQ(Mnemonic::get("bra.future").role(0), OperandRole::Label);
}

TEST(Mnemonic, ChangesItsSpace) {
  auto change = [](StringRef text, StateSpace space) {
    return Mnemonic::get(text).withSpace(space).spelling().str();
  };
  EXPECT_EQ(change("ld.v2.f32", StateSpace::Global), "ld.global.v2.f32");
  EXPECT_EQ(change("atom.relaxed.gpu.add.u32", StateSpace::Shared),
            "atom.relaxed.gpu.shared.add.u32");
  EXPECT_EQ(change("st.shared::cta.u8", StateSpace::Generic), "st.u8");
  EXPECT_EQ(change("cvta.to.local.u64", StateSpace::Const), "cvta.to.const.u64");
}

TEST(SpecialRegisters, SayWhetherTheyChange) {
  EXPECT_FALSE(lookUpSpecialRegister("%tid")->isVolatile);
  EXPECT_TRUE(lookUpSpecialRegister("%smid")->isVolatile);
  EXPECT_EQ(lookUpSpecialRegister("%pm7_64")->type, Type::U64);
  EXPECT_FALSE(lookUpSpecialRegister("%envreg32"));
}

TEST(Architecture, IsAnOpenSet) {
  EXPECT_EQ(Architecture::parse("compute_990f")->name(), "sm_990f");
  EXPECT_FALSE(Architecture::parse("sm_90x"));
  EXPECT_FALSE(Architecture::parse("sm_"));
}

} // namespace
