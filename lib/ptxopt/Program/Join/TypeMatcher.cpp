#include "ptxopt/Program/Join/TypeMatcher.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt {

using Parameters = DeviceTypes::Parameters;

std::string TypeMatcher::rootOf(std::string name) const {
  for (auto next = leaders_.find(name); next != leaders_.end(); next = leaders_.find(name))
    name = next->second;
  return name;
}

void TypeMatcher::add(const DeviceTypes &unit) {
  for (const auto &[name, bases] : unit.classes) {
    defined_.insert(name);
    for (const std::string &base : bases) {
      bases_.emplace(base, name);
      if (std::string from = rootOf(name), to = rootOf(base); from != to && !base.empty())
        leaders_[from] = to;
    }
  }
}

/// Programs cast a callback's `void *`, and a class to one that derives from it.
bool TypeMatcher::mayBeSame(StringRef a, StringRef b) const {
  if (a.starts_with("ps") && b.starts_with("ps"))
    return rootOf(a.drop_front(2).str()) == rootOf(b.drop_front(2).str());
  auto isAnyPointer = [](StringRef type) { return type == "p" || type.starts_with("t"); };
  auto mayBeAddress = [](StringRef type) {
    return type == "i" || type.starts_with("p") || type.starts_with("t");
  };
  return a == b || a == "?" || b == "?" || (isAnyPointer(a) && mayBeAddress(b)) ||
         (isAnyPointer(b) && mayBeAddress(a));
}

bool TypeMatcher::mayCall(const DeviceTypes &caller, const DeviceTypes &owner,
                          StringRef function) const {
  auto found = owner.functions.find(function.str());
  return caller.pointers.empty() || found == owner.functions.end() ||
         llvm::any_of(caller.pointers, [&](const Parameters &pointer) {
           return std::ranges::equal(pointer, found->second,
                                     [&](StringRef a, StringRef b) { return mayBeSame(a, b); });
         });
}

std::optional<std::string> TypeMatcher::hierarchyOf(const Parameters &parameters) const {
  std::optional<std::string> type = DeviceTypes::classOf(parameters);
  return type && defined_.contains(*type) ? std::optional(rootOf(*type)) : std::nullopt;
}

std::optional<std::string> TypeMatcher::completeHierarchyOf(const std::string &type) const {
  std::string root = rootOf(type);
  bool isComplete = defined_.contains(type) && llvm::none_of(bases_, [&](const auto &each) {
                      return !defined_.contains(each.first) && rootOf(each.second) == root;
                    });
  return isComplete ? std::optional(root) : std::nullopt;
}

std::optional<std::string> TypeMatcher::hierarchyOf(const DeviceTypes &owner,
                                                    StringRef function) const {
  auto found = owner.functions.find(function.str());
  return found == owner.functions.end() ? std::nullopt : hierarchyOf(found->second);
}

bool TypeMatcher::mayCallMembersOf(const DeviceTypes &caller, StringRef hierarchy) const {
  return caller.pointers.empty() || llvm::any_of(caller.pointers, [&](const Parameters &pointer) {
           return DeviceTypes::classOf(pointer) &&
                  hierarchyOf(pointer).value_or(hierarchy.str()) == hierarchy;
         });
}

} // namespace ptxopt
