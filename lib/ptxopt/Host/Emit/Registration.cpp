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

/// Startup/Library.cpp and its tables.
static std::string librarySource(const LibraryFacts &library) {
  // The start-up code searches these by module and name.
  std::map<std::pair<size_t, std::string>, std::string> kernels, managed;
  std::string units;
  for (auto [index, unit] : llvm::enumerate(library.units)) {
    std::string module = unit.module ? "modules + " + std::to_string(*unit.module) : "0";
    units += llvm::formatv("{{{0}, {1}, {2}},\n", module, stringLiteral(unit.placesName),
                           unit.placeCount);
    for (const std::string &name : unit.kernels)
      kernels[{*unit.module, name}] = llvm::formatv("{{{0}, {1}},\n", stringLiteral(name), index);
    for (const auto &[name, place] : unit.managedPlaces)
      managed[{*unit.module, name}] =
          llvm::formatv("{{{0}, {1}, {2}},\n", stringLiteral(name), index, place);
  }
  return assemblyStatement(".pushsection .rodata.ptxopt, \"a\"\n__ptxopt_record:\n" +
                           assemblyBytes(library.record) + ".popsection\n") +
         otherFilesSource + libraryStartupSource + wrappersSource +
         llvm::formatv(
             "extern \"C\" __attribute__((visibility(\"hidden\"))) const char __ptxopt_record[];\n"
             "namespace __ptxopt_library {{\nusing __ptxopt_link::modules;\n"
             "const Unit units[] = {{{0}};\n"
             "Kernel kernels[] = {{{1}{{}};\nManaged managed[] = {{{2}{{}};\n"
             "const Word unitCount = sizeof units / sizeof *units;\n"
             "const Word managedCount = {3};\nconst char loaderPath[] = {4};\n"
             "Library library = {{__ptxopt_record, {5}, {6}, {7}, {8}, __ptxopt::unique, kernels, "
             "{9}, &calls};\n}\n",
             units, llvm::join(llvm::make_second_range(kernels), ""),
             llvm::join(llvm::make_second_range(managed), ""), managed.size(),
             stringLiteral(library.loaderPath), library.record.size(), library.lacksPtx,
             library.symbolCount ? "__ptxopt::symbols" : "0", library.symbolCount, kernels.size())
             .str();
}

/// A shared library could be unloaded, and so leaves signals alone.
static std::string hostCallReportingSource(ArrayRef<OpenUnit> units, LinkKind kind) {
  std::string rows;
  for (auto [index, unit] : llvm::enumerate(units))
    for (const auto &[place, each] : unit.deviceClasses)
      rows += llvm::formatv("{{{0}, {1}, {2}, {3}},\n", stringLiteral(each.name), index, place,
                            each.size);
  if (rows.empty() || !kind.isProgram)
    return {};
  return llvm::formatv(
      "{0}const __ptxopt_library::DeviceClass __ptxopt_library::deviceClasses[] = {{{1}{{}};\n",
      hostCallReporterSource, rows);
}

std::string linkRegistrationSource(ArrayRef<LinkedFatbin> modules, StringRef patching,
                                   LinkKind kind, const LibraryFacts &library) {
  std::string source =
      emptyLinkSource() + faultReportingSource(modules, kind) + libraryInterfaceSource;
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
  os << "static Module modules[] = {" << moduleRows << "{}};\n"
     << "const Unit units[] = {" << unitRows << "{0, 0, 0, 0, 0}};\n}\n"
     << librarySource(library) << hostCallReportingSource(library.units, kind);
  return source;
}

} // namespace ptxopt
