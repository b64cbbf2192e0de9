// The form in which one step hands data to another, in a file or in a UnitRecord.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"

namespace ptxopt {

/// Joins strings of any content, so that unpackStrings can tell them apart.
std::string packStrings(ArrayRef<std::string> strings);
/// Stops at the first string that is damaged.
std::vector<std::string> unpackStrings(StringRef packed);

std::string packFacts(const HostProgram &facts);
/// Nothing if they are damaged.
std::optional<HostProgram> unpackFacts(StringRef packed);

std::string packPlaceholders(const std::map<uint64_t, HostValue> &values);
void unpackPlaceholders(StringRef packed, std::map<uint64_t, HostValue> &values);

} // namespace ptxopt
