// Scenarios: what can be called across libraries, and whose variables it uses.

#pragma once

#include "program.h"

static void libraryCallsProgram() {
  EXPECT(core::value(inManagedMemory<Steel>(), 3), 21);
  EXPECT(core::value(run(buildOwn<Steel, Model>), 4), 28);
  EXPECT(core::call(cube, 3), 27);
  EXPECT(core::value(core::makeLinear(2), 3), 11);
}

static void programCallsLibrary() {
  EXPECT(run(ownValue, core::makeLinear(2), 3), 11);
  EXPECT(run(ownValue, core::buildLinearOnDevice(3), 3), 14);
  EXPECT(run(ownValue, inManagedMemory<Linear>(4), 3), 17);
  EXPECT(run(ownCall, core::negation(), 3), -3);
  core::setOffset(50);
  EXPECT(run(ownValue, core::makeLinear(2), 3), 56);
}

static void latePlugin() {
  Model *steel = inManagedMemory<Steel>();
  EXPECT(run(ownValue, steel, 3), 21);
  EXPECT(core::value(steel, 3), 21);
  LoadedPlugin first("first");
  Model *material = first.makeMaterial();
  EXPECT(run(ownValue, material, 3), 130);
  EXPECT(core::value(material, 4), 140);
  EXPECT(run(ownCall, first.respond, 5), 150);
  EXPECT(core::call(first.respond, 6), 160);
  EXPECT(run(ownValue, steel, 3), 21);
  EXPECT(core::value(steel, 3), 21);
}

static void pluginCallsOthers() {
  LoadedPlugin first("first");
  EXPECT(first.value(inManagedMemory<Steel>(), 3), 21);
  EXPECT(first.value(core::makeLinear(2), 3), 11);
  EXPECT(first.call(cube, 3), 27);
  EXPECT(first.call(core::negation(), 3), -3);
}

static void sameNames() {
  LoadedPlugin first("first");
  Model *one = first.makeMaterial();
  EXPECT(core::value(one, 3), 130);
  LoadedPlugin second("second");
  Model *two = second.makeMaterial();
  EXPECT(core::value(two, 3), 209);
  EXPECT(core::value(one, 3), 130);
  EXPECT(core::value(second.buildMaterialOnDevice(), 4), 216);
  EXPECT(core::value(first.buildMaterialOnDevice(), 4), 140);
  second.setBias(500);
  EXPECT(core::call(first.respond, 3), 130);
  EXPECT(core::call(second.respond, 3), 509);
  EXPECT(first.value(two, 3), 509);
  EXPECT(second.value(one, 3), 130);
  EXPECT(first.call(second.respond, 3), 509);
  EXPECT(first.responses(), 5);
  EXPECT(second.responses(), 5);
}

static void deviceBuilt() {
  Model *early = run(buildOwn<Steel, Model>), *linear = core::buildLinearOnDevice(2);
  EXPECT(run(ownValue, early, 3), 21);
  LoadedPlugin first("first");
  Model *material = first.buildMaterialOnDevice(), *late = run(buildOwn<Steel, Model>);
  for (auto [model, wanted] : {std::pair(material, 130), {early, 21}, {late, 21}, {linear, 11}}) {
    EXPECT(run(ownValue, model, 3), wanted);
    EXPECT(core::value(model, 3), wanted);
    EXPECT(first.value(model, 3), wanted);
  }
}

static void deviceOnlyVirtuals() {
  Step *early = run(buildOwn<Walk, Step>);
  EXPECT(run(ownStep, early, 3), 4);
  EXPECT(core::advance(early, 3), 4);
  LoadedPlugin first("first"), second("second");
  for (auto [step, wanted] : {std::pair(first.buildStepOnDevice(), 1003),
                              {second.buildStepOnDevice(), 2003},
                              {first.makeStep(), 1003},
                              {early, 4},
                              {run(buildOwn<Walk, Step>), 4},
                              {inManagedMemory<Walk>(), 4}}) {
    EXPECT(run(ownStep, step, 3), wanted);
    EXPECT(core::advance(step, 3), wanted);
    EXPECT(first.advance(step, 3), wanted);
  }
}

static void factory() {
  LoadedPlugin first("first");
  EXPECT(core::valueOfTemporary(first.materialFactory, 3), 130);
  Model *one = core::manufacture(first.materialFactory);
  EXPECT(core::value(one, 3), 130);
  EXPECT(first.value(one, 3), 130);
  // The object outlives the linked code that made it.
  LoadedPlugin second("second");
  EXPECT(run(ownValue, core::manufacture(second.materialFactory), 3), 209);
  EXPECT(core::value(one, 3), 130);
  core::destroy(one);
  EXPECT(first.destructions(), 2);
  EXPECT(second.destructions(), 0);
}

static void inheritedMember() {
  LoadedPlugin second("second");
  Model *spring = second.makeSpring(4);
  EXPECT(core::kind(spring), 2);
  EXPECT(core::value(spring, 3), 17);
  core::setOffset(50);
  EXPECT(run(ownValue, spring, 3), 62);
  EXPECT(second.value(spring, 3), 62);
}

static void multipleBases() {
  EXPECT(core::name(inManagedMemory<Brass>()), 77);
  LoadedPlugin first("first");
  Model *alloy = first.makeAlloy();
  EXPECT(core::value(alloy, 3), 130);
  EXPECT(core::name(dynamic_cast<Named *>(alloy)), 41);
}

static void virtualBases() {
  EXPECT(core::inspect(inManagedMemory<Top>()), 90808);
  EXPECT(core::inspect(run(buildOwn<Top, Spinning>)), 90808);
  LoadedPlugin first("first"), second("second");
  EXPECT(core::inspect(first.makeIon()), 110603);
  EXPECT(core::inspect(second.makeIon()), 120603);
  EXPECT(core::inspect(first.buildIonOnDevice()), 110603);
}

static void dynamicCasts() {
  EXPECT(core::nameOfModel(inManagedMemory<Brass>()), 77);
  EXPECT(core::nameOfModel(inManagedMemory<Steel>()), -1);
  EXPECT(core::chargeOfBody(inManagedMemory<Top>()), -1);
  LoadedPlugin first("first");
  EXPECT(core::nameOfModel(first.makeAlloy()), 41);
  EXPECT(core::nameOfModel(first.buildMaterialOnDevice()), -1);
  EXPECT(core::slopeOfModel(first.makeSpring(4)), 4);
  EXPECT(core::slopeOfModel(first.makeAlloy()), -1);
  EXPECT(core::chargeOfBody(first.makeIon()), 1);
  EXPECT(first.nameOfModel(inManagedMemory<Brass>()), 77);
  EXPECT(first.nameOfModel(run(buildOwn<Brass, Model>)), 77);
  EXPECT(first.nameOfModel(core::makeLinear(2)), -1);
}

static void calleeVariables() {
  LoadedPlugin first("first");
  first.setShift(20);
  EXPECT(first.call(first.amplify, 3), 23);
  EXPECT(core::call(first.amplify, 3), 1023);
  EXPECT(first.lastAmplified(), 1023);
  first.setGain(2);
  first.setShift(40);
  EXPECT(core::call(first.amplify, 3), 2046);
  EXPECT(run(ownCall, first.amplify, 3), 3046);
  LoadedPlugin second("second");
  EXPECT(core::call(second.amplify, 3), 3);
  EXPECT(core::call(first.amplify, 3), 4046);
  EXPECT(first.call(first.amplify, 3), 5046);
  EXPECT(first.lastAmplified(), 5046);
  EXPECT(second.lastAmplified(), 3);
}

__constant__ int weight = 1;
__device__ int total = 1;
__managed__ int lastValue;

static __global__ void accumulate(int *turn, const Model *model) {
  static int turns;
  lastValue = model->value(1);
  total += weight * lastValue;
  *turn = ++turns;
}

static void kernelVariables() {
  Model *steel = inManagedMemory<Steel>();
  writeSymbol(weight, 2);
  EXPECT(run(accumulate, steel), 1);
  EXPECT(core::value(steel, 1), 7);
  LoadedPlugin first("first");
  Model *material = first.makeMaterial();
  EXPECT(run(accumulate, material), 2);
  EXPECT(readSymbol(total), 1 + 2 * 7 + 2 * 110);
  EXPECT(lastValue, 110);
  writeSymbol(weight, 3);
  writeSymbol(total, 1000);
  EXPECT(run(accumulate, material), 3);
  EXPECT(readSymbol(total), 1330);
  EXPECT(core::value(material, 1), 110);
  EXPECT(core::launches(), 2);
}

static __global__ void callIfPicked(int *out, Picker pick, Function wanted) {
  Function picked = pick();
  *out = picked == wanted ? picked(3) : -1;
}

static void comparisons() {
  LoadedPlugin first("first"), second("second");
  Function taken = first.takeRespondOnDevice();
  CHECK(taken == first.respond);
  CHECK(core::areEqual(taken, first.respond));
  CHECK(!core::areEqual(second.respond, first.respond));
  CHECK(first.isRespond(first.respond));
  CHECK(!first.isRespond(second.respond));
  CHECK(!first.isRespond(cube));
  EXPECT(core::call(taken, 3), 130);
  EXPECT(run(callIfPicked, first.pickRespond, first.respond), 130);
  EXPECT(run(callIfPicked, second.pickRespond, second.respond), 209);
  EXPECT(run(callIfPicked, second.pickRespond, first.respond), -1);
}
