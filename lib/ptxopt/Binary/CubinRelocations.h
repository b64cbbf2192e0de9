// The relocation types of cubins, and which of them ask for a kernel's launch descriptor.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ptxopt {

enum CubinRelocationType : uint32_t {
#define CUBIN_RELOCATION(name, number) name = (number),
#include "ptxopt/Binary/CubinRelocations.def"
};

/// As in "R_CUDA_FUNC_DESC_64", or the number if the type is unknown.
std::string relocationName(uint32_t type);

/// For a type that asks for a launch descriptor, the type that fills the same bits with the
/// address of the code. For any other type, nothing.
std::optional<uint32_t> addressTypeForDescriptor(uint32_t type);
/// The reverse.
std::optional<uint32_t> descriptorTypeForAddress(uint32_t type);

} // namespace ptxopt
