// Scenarios: devices and libraries that come and go, and what a process is spared.

#pragma once

#include "program.h"

#include <fstream>
#include <iterator>

static void useEverywhere(const Plugin &plugin, int (*wanted)(int)) {
  Model *material = plugin.makeMaterial();
  EXPECT(run(ownValue, material, 3), wanted(3));
  EXPECT(core::value(plugin.buildMaterialOnDevice(), 4), wanted(4));
  EXPECT(core::call(plugin.respond, 5), wanted(5));
  EXPECT(plugin.value(inManagedMemory<Steel>(), 3), 21);
}

static void deviceReset() {
  LoadedPlugin first("first");
  for (int round = 0; round < 2; ++round) {
    useEverywhere(first, firstValue);
    EXPECT(first.responses(), 3);
    first.setBias(500);
    EXPECT(core::call(first.respond, 3), 530);
    CK(cudaDeviceReset());
  }
}

static void everyDevice() {
  LoadedPlugin first("first");
  int count;
  CK(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) {
    CK(cudaSetDevice(device));
    useEverywhere(first, firstValue);
    first.setBias(1000 * device);
  }
  for (int device = 0; device < count; ++device) {
    CK(cudaSetDevice(device));
    EXPECT(core::call(first.respond, 3), 1000 * device + 30);
    EXPECT(first.responses(), 4);
  }
}

/// The second plugin is likely to get the first one's addresses.
static void closeAndOpenOther() {
  Model *steel = run(buildOwn<Steel, Model>);
  LoadedPlugin first("first");
  useEverywhere(first, firstValue);
  CHECK(first.close());
  EXPECT(run(ownValue, steel, 3), 21);
  EXPECT(core::value(steel, 3), 21);
  LoadedPlugin second("second");
  useEverywhere(second, secondValue);
  EXPECT(second.responses(), 3);
}

static void closeAndOpenSame() {
  for (int round = 0; round < 3; ++round) {
    LoadedPlugin first("first");
    useEverywhere(first, firstValue);
    EXPECT(first.responses(), 3);
    first.setBias(500);
    CHECK(first.close());
  }
}

static void noEarlyContext() {
  constexpr int notInitialized = 3;
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  CHECK(driver);
  auto *getState = reinterpret_cast<int (*)(int, unsigned *, int *)>(
      dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags;
  int isActive = 0, status = getState(0, &flags, &isActive);
  CHECK(status == notInitialized || (status == 0 && !isActive));
}

static __global__ void square(int *out, int x) { *out = x * x; }

static void directKernel() {
  EXPECT(run(square, 3), 9);
  LoadedPlugin first("first");
  EXPECT(run(square, 4), 16);
  std::ifstream file("/proc/self/maps");
  std::string maps(std::istreambuf_iterator<char>(file), {});
  CHECK(maps.find("libcore.so") != maps.npos);
  CHECK(maps.find("libptxopt-loader.so") == maps.npos);
}

/// A library that cannot be called harms nothing until it is.
static void unusableBystander() {
  LoadedPlugin stock("stock");
  useEverywhere(LoadedPlugin("first"), firstValue);
}

/// Makes a call into the plugin that has to fail. The script checks the message.
static void expectStop(const std::string &kind, const std::string &name) {
  LoadedPlugin plugin(name);
  int *out = deviceArray<int>(1);
  if (kind == "object")
    ownValue<<<1, 1>>>(out, plugin.makeMaterial(), 3);
  else
    ownCall<<<1, 1>>>(out, plugin.respond, 3);
  cudaError_t launched = cudaGetLastError(), finished = cudaDeviceSynchronize();
  EXPECT(launched ? launched : finished, cudaErrorLaunchFailure);
}
