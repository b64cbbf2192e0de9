// usage: main                  lists the scenarios
//        main SCENARIO
//        main object|function PLUGIN   makes a call that has to stop
//
// The plugins are in the current directory.

#include "calls.h"
#include "launches.h"
#include "process.h"

static const std::pair<std::string, void (*)()> scenarios[] = {
    {"library-calls-program", libraryCallsProgram},
    {"program-calls-library", programCallsLibrary},
    {"late-plugin", latePlugin},
    {"plugin-calls-others", pluginCallsOthers},
    {"same-names", sameNames},
    {"device-built", deviceBuilt},
    {"device-only-virtuals", deviceOnlyVirtuals},
    {"factory", factory},
    {"inherited-member", inheritedMember},
    {"multiple-bases", multipleBases},
    {"virtual-bases", virtualBases},
    {"dynamic-casts", dynamicCasts},
    {"callee-variables", calleeVariables},
    {"kernel-variables", kernelVariables},
    {"comparisons", comparisons},

    {"threads", threads},
    {"first-launch-in-capture", firstLaunchInCapture},
    {"captured-graph", capturedGraph},
    {"captured-library-graph", capturedLibraryGraph},
    {"built-graph", builtGraph},
    {"graph-set-parameters", graphSetParameters},
    {"graph-update", graphUpdate},
    {"shared-set-before", sharedSetBefore},
    {"shared-set-after", sharedSetAfter},
    {"full-block", fullBlock},
    {"cooperative", cooperative},
    {"occupancy", occupancy},
    {"launch-kernel", launchKernel},
    {"launch-kernel-ex", launchKernelEx},

    {"device-reset", deviceReset},
    {"every-device", everyDevice},
    {"close-and-open-other", closeAndOpenOther},
    {"close-and-open-same", closeAndOpenSame},
    {"no-early-context", noEarlyContext},
    {"direct-kernel", directKernel},
    {"unusable-bystander", unusableBystander},
};

int main(int argc, char **argv) {
  if (argc == 3) {
    expectStop(argv[1], argv[2]);
    return pass();
  }
  for (auto &[name, scenario] : scenarios) {
    if (argc == 1) {
      std::puts(name.c_str());
    } else if (name == argv[1]) {
      scenario();
      return pass();
    }
  }
  return argc != 1;
}
