// Start-up code: registers the joint modules that a link built, in place of their units' own.
//
// Users' objects call the two functions at the end, so those must stay as they are.

extern "C" {
void **__cudaRegisterFatBinary(void *);
void __cudaRegisterFatBinaryEnd(void **);
void __cudaUnregisterFatBinary(void **);
int atexit(void (*)()) throw();
}

#pragma GCC visibility push(hidden)

namespace __ptxopt_link {

struct Wrapper {
  int magic, version;
  const char *data;
  const void *more;
};

struct Module {
  /// Where its fat binaries lie in patchedFatbins(). It has the second only if it has the library.
  unsigned long offset, relocatableOffset;
  const Wrapper *deviceRuntime;
  /// For the variables that passes have added. It may be null.
  void (*registerMore)(void **);

  Wrapper wrapper;
  const char *parts[3];
  /// Null until it is registered.
  void **handle;
  Module *earlier;
  bool isUnregistered;
};

struct Unit {
  const char *id;
  Module *module;
  void (*registerWith)(void **);
  /// Pairs of a name in the unit and that in the module, sorted.
  const char *const *renames;
  unsigned renameCount;
};

// ptxopt writes these two. The list ends with a null id.
extern const Unit units[];
const char *patchedFatbins();

} // namespace __ptxopt_link

// Library.cpp has these.
namespace __ptxopt_library {
void registerPlaces(const __ptxopt_link::Module &module);
void finish();
} // namespace __ptxopt_library

namespace __ptxopt_link {

static Module *latest, *registering;

/// All go together, since a destructor of one unit may launch a kernel that needs another's module.
static void unregisterAll() {
  __ptxopt_library::finish();
  for (; latest; latest = latest->earlier) {
    latest->isUnregistered = true;
    __cudaUnregisterFatBinary(latest->handle);
  }
}

static void *load(Module &module) {
  static const char *patched;
  if (!patched)
    patched = patchedFatbins();
  Wrapper wrapper = {0x466243b1, 1, patched + module.offset, 0};
  if (module.deviceRuntime) {
    module.parts[0] = patched + module.relocatableOffset;
    module.parts[1] = module.deviceRuntime->data;
    wrapper.version = 2;
    wrapper.more = static_cast<const void *>(module.parts);
  }
  return &(module.wrapper = wrapper);
}

static const Unit *findUnit(const char *id) {
  for (const Unit *unit = units; unit->id; ++unit)
    if (__builtin_strcmp(unit->id, id) == 0)
      return unit;
  return 0;
}

/// Registers all its units, unless that is done. Returns false once it has been unregistered.
bool join(Module &module) {
  if (module.handle)
    return !module.isUnregistered;
  registering = &module;
  module.handle = __cudaRegisterFatBinary(load(module));
  for (const Unit *unit = units; unit->id; ++unit)
    if (unit->module == &module)
      unit->registerWith(module.handle);
  if (module.registerMore)
    module.registerMore(module.handle);
  __ptxopt_library::registerPlaces(module);
  __cudaRegisterFatBinaryEnd(module.handle);
  registering = 0;
  module.earlier = latest;
  latest = &module;
  if (!module.earlier)
    atexit(unregisterAll);
  return true;
}

/// Returns whether the unit is in a joint module. The first of a module to start registers all,
/// since its constructors may launch any kernel.
extern "C" int __ptxopt_join(const char *id) {
  const Unit *first = findUnit(id);
  if (first)
    join(*first->module);
  return first != 0;
}

/// The name that a kernel or variable of the unit has in its joint module.
extern "C" const char *__ptxopt_joint_name(const char *id, const char *name) {
  const Unit *unit = findUnit(id);
  for (unsigned low = 0, high = unit->renameCount; low < high;) {
    unsigned middle = (low + high) / 2;
    int order = __builtin_strcmp(name, unit->renames[2 * middle]);
    if (order == 0)
      return unit->renames[2 * middle + 1];
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return name;
}

} // namespace __ptxopt_link

#pragma GCC visibility pop
