// The units that a device link is made of.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

/// What a command of nvlink took from its objects and archives. It must have run.
struct DeviceLinkInputs {
  /// A unit that was compiled with no pass.
  struct Plain {
    std::string name, fatbin;
  };

  std::vector<UnitRecord> units;
  std::vector<Plain> plain;
  /// Whether nvlink compiled the LTO IR of some units. Those are in neither list above, and the
  /// ones with passes are here.
  bool hasLto = false;
  std::vector<UnitRecord> ltoUnits;
  /// An input of which nothing is known, if there is one.
  std::string opaque;

  static Expected<DeviceLinkInputs> read(const Command &nvlink);
};

/// `member` is as forEachObject names it.
bool isDeviceRuntime(StringRef member);

/// Whether the argument at `index` names a file for nvlink to read.
bool isNvlinkInput(ArrayRef<std::string> arguments, size_t index);

} // namespace ptxopt
