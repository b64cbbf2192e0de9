// Rules out the targets that a unit's calls cannot have, by C++ type and class hierarchy.

#pragma once

#include "ptxopt/Program/Units/DeviceTypes.h"

namespace ptxopt {

class TypeMatcher {
public:
  void add(const DeviceTypes &unit);

  /// Whether a call in `caller` may have the type of a function that `owner` defines.
  bool mayCall(const DeviceTypes &caller, const DeviceTypes &owner, StringRef function) const;
  /// The hierarchy of the class that a function is a member of, if that is known.
  std::optional<std::string> hierarchyOf(const DeviceTypes &owner, StringRef function) const;
  bool mayCallMembersOf(const DeviceTypes &caller, StringRef hierarchy) const;
  /// That of a class, unless some class in it has a base that is not known.
  std::optional<std::string> completeHierarchyOf(const std::string &type) const;

private:
  std::optional<std::string> hierarchyOf(const DeviceTypes::Parameters &parameters) const;
  bool mayBeSame(StringRef a, StringRef b) const;
  std::string rootOf(std::string name) const;

  /// Each class leads to one that stands for all those that it is related to.
  std::map<std::string, std::string> leaders_;
  std::set<std::string> defined_;
  /// Each base, with a class that has it.
  std::set<std::pair<std::string, std::string>> bases_;
};

} // namespace ptxopt
