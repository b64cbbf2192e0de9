// The code of a device link's units for one GPU: their PTX, or else their machine code.

#pragma once

#include "ptxopt/Linker/Link.h"
#include "ptxopt/Wrapper/Steps/Link/DeviceLinkInputs.h"
#include "ptxopt/Wrapper/Steps/Session.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

class LinkedUnits {
public:
  explicit LinkedUnits(Architecture architecture) : architecture_(architecture) {}

  /// Why the units cannot become one module. Empty if they can.
  std::string obstacle;
  /// Whether each unit is in `modules` or in `machineCode`, or is the device runtime.
  bool isComplete = true;
  /// Those of the units with a record come first, in their order.
  std::vector<LinkInput> modules;
  std::optional<std::vector<std::string>> ptxasOptions;
  /// The units that have no PTX.
  std::vector<const DeviceLinkInputs::Plain *> machineCode;
  /// The functions that those need.
  llvm::StringSet<> imports;
  bool usesDeviceRuntime = false;

  /// `isRewritten` takes the units as their passes left them.
  Error add(const DeviceLinkInputs &inputs, bool isRewritten);
  /// Has nvlink compile the LTO IR of its inputs once more, but only as far as PTX.
  Error addLto(const Session &session, Command nvlink);

  bool anyModule(function_ref<bool(Module &)> holds) const;

  /// Uses up `modules`.
  Expected<std::unique_ptr<Module>> link(DiagnosticEngine &diagnostics);
  /// The functions and variables that the result of `link` declares, and that no unit defines.
  std::vector<Symbol *> undefinedIn(const Module &linked) const;

  /// `nvlink` with other inputs. Its first run's list of modules is the one that the host defines.
  Expected<Command> relink(const Session &session, const Command &nvlink,
                           ArrayRef<std::string> cubins,
                           ArrayRef<const DeviceLinkInputs::Plain *> others) const;

private:
  Error add(const DeviceLinkInputs::Plain &unit);
  Error add(StringRef name, Expected<std::unique_ptr<Module>> module,
            ArrayRef<std::string> options);
  void miss(const std::string &reason);

  Architecture architecture_;
  /// What `machineCode` defines.
  llvm::StringSet<> exports_;
};

} // namespace ptxopt
