// What the source says of the classes whose virtual functions the device may call.

#pragma once

#include "ptxopt/Host/Source/Definitions.h"

#include <set>

namespace ptxopt {

/// Those with a base or a virtual function, that have a `__device__` member or inherit one.
std::vector<ClassDefinition> findDeviceClasses(const SourceTokens &tokens);

/// The names of the classes whose vtables may have other slots on the device: those that declare
/// other virtual functions there, and all that may derive from them.
std::set<std::string> findClassesThatDiffer(const SourceTokens &host, const SourceTokens &device);

/// The plain names of those that the class itself declares.
std::vector<StringRef> findVirtualFunctions(const SourceTokens &tokens,
                                            const ClassDefinition &definition);

enum class Side : uint8_t { Host, Device };

/// The virtual functions for which that side may evaluate an `&Class::member`, by their plain
/// names.
std::set<std::string> findVirtualMemberPointers(const SourceTokens &tokens, Side side);

} // namespace ptxopt
