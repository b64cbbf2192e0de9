#include "ptxopt/Binary/CubinRelocations.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::string relocationName(uint32_t type) {
  switch (type) {
#define CUBIN_RELOCATION(name, number)                                                             \
  case name:                                                                                       \
    return #name;
#include "ptxopt/Binary/CubinRelocations.def"
  default:
    return "0x" + llvm::utohexstr(type, /*LowerCase=*/true);
  }
}

namespace {

/// A run of descriptor types, and the first of the run of address types that matches it.
struct Run {
  uint32_t first, last, firstAddress;
};

constexpr Run runs[] = {
    {R_CUDA_FUNC_DESC32_23, R_CUDA_FUNC_DESC32_HI_23, R_CUDA_ABS32_23},
    {R_CUDA_FUNC_DESC_32, R_CUDA_FUNC_DESC_64, R_CUDA_32},
    {R_CUDA_FUNC_DESC32_20, R_CUDA_FUNC_DESC32_HI_20, R_CUDA_ABS32_20},
    {R_CUDA_FUNC_DESC32_32, R_CUDA_FUNC_DESC32_HI_32, R_CUDA_ABS32_32},
    {R_CUDA_FUNC_DESC_8_0, R_CUDA_FUNC_DESC_8_56, R_CUDA_8_0},
    {R_MERCURY_FUNC_DESC_64, R_MERCURY_FUNC_DESC_64, R_MERCURY_ABS64},
    {R_MERCURY_FUNC_DESC_8_0, R_MERCURY_FUNC_DESC_8_56, R_MERCURY_8_0},
};

} // namespace

std::optional<uint32_t> addressTypeForDescriptor(uint32_t type) {
  for (const Run &run : runs)
    if (type >= run.first && type <= run.last)
      return run.firstAddress + (type - run.first);
  return std::nullopt;
}

std::optional<uint32_t> descriptorTypeForAddress(uint32_t type) {
  for (const Run &run : runs)
    if (type >= run.firstAddress && type - run.firstAddress <= run.last - run.first)
      return run.first + (type - run.firstAddress);
  return std::nullopt;
}

} // namespace ptxopt
