#include "ptxopt/Host/Emit/Registration.h"

#include "StartupSources.h"
#include "ptxopt/Host/Emit/HostSource.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

/// Keeps the user's warning options from applying to the rest of an included file.
static constexpr llvm::StringLiteral quiet = "#pragma GCC system_header\n";

std::string unitRegistrationSource(StringRef unit, bool isRelocatable, bool needsLink) {
  return llvm::formatv("{0}#define __PTXOPT_ID \"{1}\"\n"
                       "#define __PTXOPT_REGISTER __ptxopt_register_{1}\n"
                       "#define __PTXOPT_IS_RELOCATABLE {2}\n"
                       "#define __PTXOPT_NEEDS_LINK {3}\n{4}",
                       quiet, unit, int(isRelocatable), int(needsLink), unitSource);
}

std::string patchedRegistrationSource(StringRef patching) {
  return (quiet + patching +
          "#define __cudaRegisterFatBinary(wrapper) __cudaRegisterFatBinary(__ptxopt::patchedCopy("
          "__ptxopt::tables, __fatDeviceText.data, __fatDeviceText.filename_or_fatbins))\n")
      .str();
}

/// Its name is the message that the linker shows.
static constexpr llvm::StringLiteral deviceLinkMarker =
    "__ptxopt_passes_with_dlto_need_ptxopt_nvcc_or_ptxopt_launch_to_do_the_device_link";

std::string deviceLinkDemandSource() {
  return llvm::formatv("{0}extern \"C\" void {1}();\n"
                       "static __attribute__((constructor)) void __ptxopt_demand() {{ {1}(); }\n",
                       quiet, deviceLinkMarker);
}

std::string deviceLinkProofSource() {
  return (quiet + "extern \"C\" __attribute__((weak)) void " + deviceLinkMarker + "() {}\n").str();
}

std::string emptyLinkSource() {
  return "extern \"C\" __attribute__((visibility(\"hidden\"))) void\n"
         "__ptxopt_portable_calls_needs_ptxopt_nvcc_or_ptxopt_launch_to_do_this_link() {}\n";
}

std::string concatenateFatbins(ArrayRef<LinkedFatbin> modules) {
  std::string bytes;
  for (const LinkedFatbin &module : modules)
    bytes.append(module.fatbin).append(module.relocatableFatbin);
  return bytes;
}

StringRef managedHeapReplacementSource() { return managedHeapSource; }

/// Defines `__ptxopt_faults::register0` and so on, for the modules that have notes.
static std::string faultReportingSource(ArrayRef<LinkedFatbin> modules, LinkKind kind) {
  std::string rows, functions;
  size_t count = 0;
  for (auto [index, module] : llvm::enumerate(modules)) {
    std::string calls;
    for (const auto &[name, size] : module.accessNotes) {
      rows += llvm::formatv("{{{0}, {1}, 0},\n", stringLiteral(name), size);
      calls += llvm::formatv("  registerNotes(module, allNotes[{0}]);\n", count++);
    }
    if (!calls.empty())
      functions += llvm::formatv("static void register{0}(void **module) {{\n{1}}\n", index, calls);
  }
  if (!count)
    return {};
  return llvm::formatv("{0}namespace __ptxopt_faults {{\nNotes allNotes[] = {{{1}{{0, 0, 0}};\n"
                       "const bool isProgram = {2}, hasManagedHeap = {3};\n{4}}\n",
                       faultReporterSource, rows, kind.isProgram, kind.hasManagedHeap, functions);
}

std::string linkRegistrationSource(ArrayRef<LinkedFatbin> modules, StringRef patching,
                                   LinkKind kind) {
  std::string source = emptyLinkSource() + faultReportingSource(modules, kind);
  std::string moduleRows, unitRows;
  llvm::raw_string_ostream os(source);
  // Tools such as cuobjdump find the code by its section.
  os << assemblyStatement(".pushsection .nv_fatbin, \"a\"\n.balign 8\n__ptxopt_fatbin:\n" +
                          assemblyBytes(concatenateFatbins(modules)) + ".popsection\n")
     << "extern \"C\" __attribute__((visibility(\"hidden\"))) const char __ptxopt_fatbin[];\n"
     << patching << joinerSource << "namespace __ptxopt_link {\n"
     << "const char *patchedFatbins() {\n"
        "  return (const char *)patchedCopy(__ptxopt::tables, __ptxopt_fatbin, 0)->data;\n}\n";

  size_t offset = 0, unitCount = 0;
  for (auto [index, module] : llvm::enumerate(modules)) {
    bool usesRuntime = !module.deviceRuntime.empty();
    if (usesRuntime)
      os << "extern const Wrapper deviceRuntime __asm__(" << stringLiteral(module.deviceRuntime)
         << ");\n";
    moduleRows += llvm::formatv(
        "{{{0}, {1}, {2}, {3}},\n", offset, offset + module.fatbin.size(),
        usesRuntime ? "&deviceRuntime" : "0",
        module.accessNotes.empty() ? "0" : "__ptxopt_faults::register" + std::to_string(index));
    offset += module.fatbin.size() + module.relocatableFatbin.size();

    for (const JointUnit &unit : module.units) {
      os << "extern \"C\" void __ptxopt_register_" << unit.id << "(void **);\n"
         << "static const char *const renames" << unitCount << "[] = {";
      for (const auto &[from, to] : unit.renames)
        os << stringLiteral(from) << ", " << stringLiteral(to) << ",\n";
      os << "0};\n";
      unitRows +=
          llvm::formatv("{{\"{0}\", modules + {1}, __ptxopt_register_{0}, renames{2}, {3}},\n",
                        unit.id, index, unitCount++, unit.renames.size());
    }
  }
  os << "static Module modules[] = {" << moduleRows << "};\n"
     << "const Unit units[] = {" << unitRows << "{0, 0, 0, 0, 0}};\n}\n";
  return source;
}

} // namespace ptxopt
