#include "ptxopt/Host/Source/SlotProbes.h"

#include "ptxopt/Host/Source/DeviceClasses.h"

#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

/// Whether the class's own declarations name a function twice. A call in an initializer counts too.
static bool mayBeOverloaded(const SourceTokens &tokens, const ClassDefinition &owner,
                            StringRef name) {
  unsigned count = 0;
  for (size_t index = owner.body + 1; index < tokens.closing(owner.body);
       index = tokens.closing(index) + 1)
    count += tokens.at(index) == name;
  return count != 1;
}

SlotProbes probeSlots(const SourceTokens &host, const std::set<std::string> &classes) {
  SlotProbes probes;
  if (classes.empty())
    return probes;
  std::set<std::string> members = findVirtualMemberPointers(host, Side::Host);
  for (const ClassDefinition &owner : findDeviceClasses(host))
    for (StringRef name : findVirtualFunctions(host, owner)) {
      if (!classes.contains(owner.name.str()) || !members.contains(name.str()))
        continue;
      if (name == "operator" || mayBeOverloaded(host, owner, name))
        probes.unprobed.push_back(name);
      else
        probes.insertions.emplace(
            host.at(host.closing(owner.body)).begin(),
            llvm::formatv(" __attribute__((used)) static const void *{0}{1}() {{"
                          " static const auto slot = &{2}::{1}; return &slot; } ",
                          slotProbePrefix, name, owner.name));
    }
  return probes;
}

} // namespace ptxopt
