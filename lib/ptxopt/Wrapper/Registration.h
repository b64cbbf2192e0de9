// The host code by which units register their kernels and variables with a module of ptxopt's.
//
// With portable-calls each unit asks at start-up whether the link took it into the joint module.
// If not, or if no such link was done and the unit needs none, it registers its own as usual.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Wrapper/Session.h"

namespace ptxopt {

/// C++ to follow the unit's fat binary. With `needsLink`, a link that ptxopt has no part in fails.
std::string unitRegistrationSource(StringRef unit, bool isRelocatable, bool needsLink);

/// A unit of the joint module, and the names that its kernels and variables have there instead.
struct JointUnit {
  std::string id;
  std::map<std::string, std::string> renames = {};

  bool operator==(const JointUnit &) const = default;
};

struct JointCode {
  std::string fatbin;
  /// If the module calls the device runtime: the symbol of that library's fat binary. The PTX is
  /// then in a fat binary of its own, for the driver to link with it if no cubin suits.
  std::string deviceRuntime, relocatableFatbin;

  std::string bytes() const { return fatbin + relocatableFatbin; }
};

/// C++ that lets any units be linked, and takes none in.
std::string emptyLinkSource();
/// A C++ file that registers `code` for `units`. `patching` comes from patchingSource.
std::string jointRegistrationSource(const JointCode &code, StringRef patching,
                                    ArrayRef<JointUnit> units);

/// Changes a command of fatbinary so that addPatching can follow it.
void keepPatchable(const Session &session, Command &fatbinary);
/// Makes the source that the command wrote register a patched copy of its fat binary.
Error addPatching(const Command &fatbinary, const std::map<uint64_t, HostValue> &values,
                  const std::map<std::string, std::vector<HostSymbol>> &locals);

} // namespace ptxopt
