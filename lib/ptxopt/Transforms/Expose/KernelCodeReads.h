// Takes a kernel's address from the table, where it serves only to read the kernel's code.
//
//   mov.u64 %a, kernel;  ld.u64 %x, [%a];   =>   ld.global.u64 %a, [table+16];  ld.u64 %x, [%a];
//
// In a program that launches from the device, only the table holds real addresses. Any other use,
// a comparison too, may meet a launch descriptor, and so keeps one.

#pragma once

#include "ptxopt/Transforms/Expose/AddressTable.h"

namespace ptxopt {

/// `entries` are those of `table`.
void readKernelCodeThroughTable(Module &module, Variable &table, ArrayRef<AddressEntry> entries);

} // namespace ptxopt
