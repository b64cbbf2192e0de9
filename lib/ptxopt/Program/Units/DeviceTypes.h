// The C++ types of a unit's device code, which its PTX has lost.
//
// nvcc's front end writes the device code as C (the .cudafe1.gpu file), with classes and functions
// under their mangled names. The types serve only to rule targets out. Whatever is not understood
// rules out nothing.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ptxopt {

struct DeviceTypes {
  /// A word for each parameter: `i`, `f` or `d` for a number; `s` and its class for an object; `p`
  /// and one of those for a pointer, with nothing for `void *` and the like; `t` and its class for
  /// `this`; and `?` for anything else.
  using Parameters = std::vector<std::string>;

  /// Of all pointers to functions that the code mentions, those of virtual calls included.
  std::set<Parameters> pointers;
  std::map<std::string, Parameters> functions;
  using Bases = std::map<std::string, std::set<std::string>>;
  /// Of each class whose definition was seen. A base that could not be read has an empty name.
  Bases classes;
  /// The same by NamePart::path, which keeps more classes apart.
  Bases classPaths;
  /// The variables that the unit's host code never names.
  std::set<std::string> hiddenVariables;

  /// The classes through which each slot is called. With `anySlot` nothing is known, as when a
  /// pointer to a member is called.
  using VirtualCalls = std::map<int64_t, std::set<std::string>>;
  static constexpr int64_t anySlot = -1;
  /// Those in some functions, and in all that each of them names, directly or not.
  std::map<std::string, VirtualCalls> virtualCalls;

  /// Adds the types in a .cudafe1.gpu file, with the virtual calls of the `callers`.
  void read(StringRef source, ArrayRef<StringRef> callers = {});
  void merge(const DeviceTypes &other);

  /// That of `this`, if there is one.
  static std::optional<std::string> classOf(const Parameters &parameters);
};

/// Those of the device's `variables` that a .cudafe1.cpp file only declares.
std::set<std::string> findHiddenVariables(StringRef hostSource, ArrayRef<StringRef> variables);

} // namespace ptxopt
