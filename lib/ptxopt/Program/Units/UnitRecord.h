// What a unit's host object tells the link: its passes, and its PTX as it was before them.
// RecordSections.h says how it is stored.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Program/Units/DeviceTypes.h"

#include <string>

namespace ptxopt {

struct UnitRecord {
  /// One entry of the unit's fat binary.
  struct Image {
    bool isPtx;
    /// As in "sm_90", for PTX too.
    std::string architecture;
    /// The index in `ptx` of what it was made from.
    size_t source;
  };

  /// Tells the unit from all others. For -rdc it is nvcc's module id.
  std::string id = {};
  /// The source file, for messages.
  std::string name = {};
  std::vector<std::string> passFlags = {};
  std::vector<std::string> ptxasOptions = {};
  /// For each virtual architecture.
  std::vector<std::string> ptx = {};
  std::vector<Image> images = {};
  /// Whether the fat binary also has LTO IR, which no pass has seen.
  bool hasLtoIr = false;
  /// With portable-calls: the same PTX with the functions that only the host names.
  std::vector<std::string> keptPtx = {};
  /// Under -rdc without that pass, or with expose-fnaddr: the same PTX after the passes.
  std::vector<std::string> rewrittenPtx = {};
  /// With passes that see the host.
  std::optional<HostProgram> host = {};
  /// With those too: the placeholders in the unit's own code.
  std::map<uint64_t, HostValue> placeholders = {};
  /// With portable-calls, or with optimize under -rdc. Version 1 has none.
  std::optional<DeviceTypes> deviceTypes = {};
  /// With it too: the functions of which another file may name new instances (see Instances.h). If
  /// there are any, the options with which the link can compile the unit again.
  std::set<std::string> sharedTemplates = {};
  std::vector<std::string> sourceOptions = {};
  /// And a digest of the tokens that it must then find.
  uint64_t sourceDigest = 0;
  /// As HostSymbol::file. It is not stored.
  size_t file = 0;

  bool isRelocatable() const;
  /// Whether each index in it is within its list.
  bool isSound() const;

  /// The PTX to build code for `architecture` from: that of its cubin, or else the newest that
  /// suits it.
  std::optional<size_t> sourceFor(StringRef architecture) const;
};

} // namespace ptxopt
