// Source that makes the host's compiler emit its side of what kernels hand out: the type
// information of their classes, the vtables through which the host may call those, and the
// functions whose addresses they take.

#pragma once

#include "ptxopt/Host/Source/VirtualCalls.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The names of the symbols that hold on to what is requested have these in them.
inline constexpr llvm::StringLiteral typeRequestName = "__ptxopt_wanted_type",
                                     vtableRequestName = "__ptxopt_wanted_vtable";
/// The addresses of the functions lie in this section, where they do not count as taken.
inline constexpr llvm::StringLiteral functionRequestSection = "ptxopt_wanted_functions";

class HostRequests {
public:
  /// Asks for the type information of the device classes that need no template arguments.
  explicit HostRequests(const SourceTokens &host);

  /// Asks for that of the classes whose vtables the module has, and for those vtables that the
  /// host may use.
  void addBuiltIn(const Module &module, const VirtualCalls &calls);
  /// Asks for the `__host__ __device__` functions whose addresses it takes.
  void addAddressTaken(Module &module);

  bool empty() const { return requests_.empty(); }
  /// For the end of the host's source.
  std::string source() const;
  /// Drops the requests that the compiler's errors point to, or all if they point to none.
  void giveUp(StringRef errors);

  /// Vtables and functions bring code with them, and type information does not.
  bool asksForCode() const { return withoutCode().requests_.size() != requests_.size(); }
  HostRequests withoutCode() const;
  /// Asks of each request for code by itself. Returns whether any was dropped.
  Expected<bool> dropCodeIf(function_ref<Expected<bool>(const HostRequests &)> isHarmful);

  /// The classes, as sourceName spells their vtables, that the unit's own host code may call.
  const std::set<std::string> &calledVtables() const { return calledVtables_; }

private:
  /// The kind of each, by one of the names above, and the class or the address in C++.
  std::set<std::pair<StringRef, std::string>> requests_;
  std::set<std::string> calledVtables_;
  std::set<std::string, std::less<>> classNames_, functionNames_;
};

} // namespace ptxopt
