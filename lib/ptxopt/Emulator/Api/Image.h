// Turns what a program hands to CUDA into a module to run, and the facts about its machine code.

#pragma once

#include "ptxopt/Emulator/Api/Device.h"
#include "ptxopt/Emulator/Engine/Program.h"
#include "ptxopt/ISA/Target.h"

namespace ptxopt {
class Cubin;
} // namespace ptxopt

namespace ptxopt::emulator {

/// Each part is PTX, a cubin or a fat binary. It refers to the bytes that it was made from.
struct Image {
  /// For messages.
  std::string name;
  StringRef whole = {};
  /// The -rdc units that were linked into it.
  std::vector<StringRef> units = {};

  /// Reads what `cuModuleLoadData` or `__cudaRegisterFatBinary` is given.
  static Image at(const void *data, std::string name);
  /// The oldest architecture that it has PTX for.
  std::optional<Architecture> oldestPtx() const;
  /// The PTX of the whole, or else that of the linked units.
  Expected<std::unique_ptr<Module>> read(Architecture gpu) const;
  /// Also runs the user's passes. It stops the program if there is no PTX.
  Expected<std::unique_ptr<Program>> load(Machine &machine, Architecture gpu) const;
};

/// Fills in `code.functions`.
Error readMachineCode(const Cubin &cubin, MachineCode &code);
/// Fills in `code.data`, but for names that several variables have.
void readInitialData(const Cubin &cubin, MachineCode &code);

} // namespace ptxopt::emulator
