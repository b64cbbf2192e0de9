#include "ptxopt/Wrapper/Registration.h"

#include "ptxopt/Support/InputFile.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/StartupCode.h"
#include "ptxopt/Wrapper/Words.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

// The names of the functions below are stored in users' objects, and so must stay as they are.

namespace ptxopt {

/// Its name is the message that the linker shows.
static constexpr llvm::StringLiteral linkMarker =
    "__ptxopt_portable_calls_needs_ptxopt_nvcc_or_ptxopt_launch_to_do_this_link";

/// Keeps the user's warning options from applying to the rest of an included file.
static constexpr llvm::StringLiteral quiet = "#pragma GCC system_header\n";

std::string unitRegistrationSource(StringRef unit, bool isRelocatable, bool needsLink) {
  return llvm::formatv(
      R"({0}
extern "C" __attribute__((weak, visibility("hidden"))) int __ptxopt_join(const char *);
extern "C" __attribute__((weak, visibility("hidden")))
const char *__ptxopt_joint_name(const char *, const char *);
extern "C" __attribute__((visibility("hidden"))) void {3}();
static void __nv_cudaEntityRegisterCallback(void **);
static bool __ptxopt_is_joint;
extern "C" __attribute__((visibility("hidden"))) void __ptxopt_register_{1}(void **);
void __ptxopt_register_{1}(void **module) {{
  __ptxopt_is_joint = true;
  __nv_cudaEntityRegisterCallback(module);
}
static void __ptxopt_start() {{
  {4}
  if (!__ptxopt_join || !__ptxopt_join("{1}")) {{ {2}(__nv_cudaEntityRegisterCallback); }
}
static __attribute__((unused)) char *__ptxopt_name(const char *name) {{
  return (char *)(__ptxopt_is_joint ? __ptxopt_joint_name("{1}", name) : name);
}
#undef {2}
#define {2}(callback) __ptxopt_start()
#define __cudaRegisterFunction(module, host, a, b, ...) \
  __cudaRegisterFunction(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
#define __cudaRegisterVar(module, host, a, b, ...) \
  __cudaRegisterVar(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
#define __cudaRegisterManagedVar(module, host, a, b, ...) \
  __cudaRegisterManagedVar(module, host, __ptxopt_name(a), __ptxopt_name(b), __VA_ARGS__)
)",
      quiet, unit, isRelocatable ? "____cudaRegisterLinkedBinary" : "__cudaRegisterBinary",
      linkMarker, needsLink ? (linkMarker + "();").str() : "");
}

std::string emptyLinkSource() {
  return ("#pragma GCC visibility push(hidden)\nextern \"C\" void " + linkMarker +
          "() {}\n#pragma GCC visibility pop\n")
      .str();
}

static constexpr llvm::StringLiteral registrationTypes = R"(
struct Wrapper { int magic, version; const char *data; const void *more; };
struct Module {
  unsigned long offset, relocatableOffset;
  const Wrapper *deviceRuntime;
  Wrapper wrapper;
  const char *parts[3];
  void **handle;
  Module *earlier;
};
struct Unit {
  const char *id;
  Module *module;
  void (*registerWith)(void **);
  const char *const *renames;
  unsigned renameCount;
};
)";

/// The first unit of a module to start registers all, since its constructors may launch any kernel.
static constexpr llvm::StringLiteral joiner = R"(
extern "C" {
void **__cudaRegisterFatBinary(void *);
void __cudaRegisterFatBinaryEnd(void **);
void __cudaUnregisterFatBinary(void **);
int atexit(void (*)()) throw();
}

static Module *latest;

static void unregisterLatest() {
  __cudaUnregisterFatBinary(latest->handle);
  latest = latest->earlier;
}

static void *load(Module &module) {
  static const char *patched;
  if (!patched) patched = ((Wrapper *)__ptxopt_patch(__ptxopt_fatbin, 0))->data;
  Wrapper wrapper = {0x466243b1, 1, patched + module.offset, 0};
  if (module.deviceRuntime) {
    module.parts[0] = patched + module.relocatableOffset;
    module.parts[1] = module.deviceRuntime->data;
    wrapper.version = 2;
    wrapper.more = module.parts;
  }
  return &(module.wrapper = wrapper);
}

static const Unit *findUnit(const char *id) {
  for (const Unit *unit = units; unit->id; ++unit)
    if (!__builtin_strcmp(unit->id, id)) return unit;
  return 0;
}

extern "C" __attribute__((visibility("hidden"))) int __ptxopt_join(const char *id) {
  const Unit *first = findUnit(id);
  if (!first) return 0;
  Module *module = first->module;
  if (module->handle) return 1;
  module->handle = __cudaRegisterFatBinary(load(*module));
  for (const Unit *unit = units; unit->id; ++unit)
    if (unit->module == module) unit->registerWith(module->handle);
  __cudaRegisterFatBinaryEnd(module->handle);
  module->earlier = latest;
  latest = module;
  atexit(unregisterLatest);
  return 1;
}

extern "C" __attribute__((visibility("hidden")))
const char *__ptxopt_joint_name(const char *id, const char *name) {
  const Unit *unit = findUnit(id);
  for (unsigned low = 0, high = unit->renameCount; low < high;) {
    unsigned middle = (low + high) / 2;
    int order = __builtin_strcmp(name, unit->renames[2 * middle]);
    if (order == 0) return unit->renames[2 * middle + 1];
    if (order < 0) high = middle; else low = middle + 1;
  }
  return name;
}
)";

std::string concatenateFatbins(ArrayRef<LinkedFatbin> modules) {
  std::string bytes;
  for (const LinkedFatbin &module : modules)
    bytes.append(module.fatbin).append(module.relocatableFatbin);
  return bytes;
}

std::string linkRegistrationSource(ArrayRef<LinkedFatbin> modules, StringRef patching) {
  std::string source = emptyLinkSource(), moduleRows, unitRows;
  llvm::raw_string_ostream os(source);
  // Tools such as cuobjdump find the code by its section.
  os << assemblyStatement(".pushsection .nv_fatbin, \"a\"\n.balign 8\n__ptxopt_fatbin:\n" +
                          assemblyBytes(concatenateFatbins(modules)) + ".popsection\n")
     << "extern \"C\" __attribute__((visibility(\"hidden\"))) const char __ptxopt_fatbin[];\n"
     << patching << "namespace __ptxopt_link {\n"
     << registrationTypes;

  size_t offset = 0, unitCount = 0;
  for (auto [index, module] : llvm::enumerate(modules)) {
    bool usesRuntime = !module.deviceRuntime.empty();
    if (usesRuntime)
      os << "extern const Wrapper deviceRuntime __asm__(" << stringLiteral(module.deviceRuntime)
         << ");\n";
    moduleRows += llvm::formatv("{{{0}, {1}, {2}},\n", offset, offset + module.fatbin.size(),
                                usesRuntime ? "&deviceRuntime" : "0");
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
     << "static const Unit units[] = {" << unitRows << "{0, 0, 0, 0, 0}};\n"
     << joiner << "}\n";
  return source;
}

void keepPatchable(const Session &session, Command &fatbinary) {
  llvm::erase_if(fatbinary.arguments,
                 [](StringRef word) { return word.ltrim('-').starts_with("compress"); });
  fatbinary.arguments.emplace_back("-compress=false");
  StringRef source = optionValue(fatbinary.arguments, "--embedded-fatbin");
  if (optionValue(fatbinary.arguments, "--create").empty())
    fatbinary.arguments.push_back("--create=" + session.noteFor(source, "fatbin"));
}

Error addPatching(const Command &fatbinary, const std::map<uint64_t, HostValue> &values,
                  const std::map<std::string, std::vector<HostSymbol>> &locals) {
  auto fatbin = readFile(optionValue(fatbinary.arguments, "--create"));
  if (!fatbin)
    return fatbin.takeError();
  Expected<std::string> patching = patchingSource((*fatbin)->getBuffer(), values, locals);
  if (!patching)
    return patching.takeError();
  return appendToFile(
      optionValue(fatbinary.arguments, "--embedded-fatbin"),
      quiet.str() + *patching +
          "#define __cudaRegisterFatBinary(wrapper) __cudaRegisterFatBinary("
          "__ptxopt_patch(__fatDeviceText.data, __fatDeviceText.filename_or_fatbins))\n");
}

} // namespace ptxopt
