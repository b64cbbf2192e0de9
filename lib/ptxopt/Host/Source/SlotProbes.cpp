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

/// An override may have a slot of its own, so it matters which class a pointer names. That is the
/// one before the `::` if it declares the member, and may otherwise be any.
static bool mayBeNamed(const SourceTokens &tokens, ArrayRef<ClassDefinition> classes,
                       const ClassDefinition &owner, StringRef member) {
  auto declares = [&](StringRef name) {
    return llvm::any_of(classes, [&](const ClassDefinition &each) {
      return each.name == name && llvm::is_contained(findVirtualFunctions(tokens, each), member);
    });
  };
  for (size_t index = 3; index < tokens.size(); ++index)
    if (tokens.at(index) == member && tokens.at(index - 1) == ":" && tokens.at(index + 1) != "(" &&
        (tokens.at(index - 3) == owner.name || !declares(tokens.at(index - 3))))
      return true;
  return false;
}

SlotProbes probeSlots(const SourceTokens &host, const std::set<std::string> &classes) {
  SlotProbes probes;
  if (classes.empty())
    return probes;
  std::set<std::string> members = findVirtualMemberPointers(host, Side::Host);
  std::vector<ClassDefinition> owners = findDeviceClasses(host);
  for (const ClassDefinition &owner : owners)
    for (StringRef name : findVirtualFunctions(host, owner)) {
      if (!classes.contains(owner.name.str()) || !members.contains(name.str()))
        continue;
      if (name != "operator" && !mayBeNamed(host, owners, owner, name))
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
