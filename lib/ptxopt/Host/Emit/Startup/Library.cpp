// Start-up code: launches a kernel that was linked with the process's other files in place of this
// file's own, and lends this file's variables to theirs. The loader does the linking.

#include <search.h>

extern "C" {
void __real___cudaRegisterFunction(void **, const void *, const char *, const char *, int, void *,
                                   void *, void *, void *, int *);
void __cudaRegisterVar(void **, const void *, const char *, const char *, int, size_t, int, int);
char __cudaInitModule(void **);
int cudaGetSymbolAddress(void **, const void *);
int cudaThreadExchangeStreamCaptureMode(int *);
int cudaStreamCreateWithFlags(void **, unsigned);
int cudaMemcpyAsync(void *, const void *, size_t, int, void *);
int cudaStreamSynchronize(void *);
int cudaStreamDestroy(void *);
int __real_cudaGetFuncBySymbol(void **, const void *);
int __real_cudaFuncSetAttribute(const void *, int, int);
}

#pragma GCC visibility push(hidden)

namespace __ptxopt_library {

using __ptxopt_link::Module;

struct Unit {
  /// Null if it keeps its own cubin, and so has no places.
  Module *module;
  const char *placesName;
  Word placeCount;
};

struct Managed {
  const char *name;
  Word unit, place;
  /// The runtime sets what this points to when it loads the module.
  void *const *pointer;
};

// ptxopt writes these. The last, and the kernels, are sorted by module and name.
extern const Unit units[];
extern Managed managed[];
extern const Word unitCount, managedCount;

// Registration

/// A stub or a handle of one of this file's kernels. Only an open one has a Kernel.
struct Entry {
  const void *pointer;
  Kernel *kernel;
};

static void *entries;

static int compareEntries(const void *a, const void *b) {
  const void *x = static_cast<const Entry *>(a)->pointer,
             *y = static_cast<const Entry *>(b)->pointer;
  return (Word(x) > Word(y)) - (Word(x) < Word(y));
}

/// Its pointer is null if there is none.
static Entry findEntry(const void *pointer) {
  Entry wanted = {pointer, nullptr};
  Lock lock;
  void *found = tfind(&wanted, &entries, compareEntries);
  return found ? **static_cast<Entry **>(found) : Entry{};
}

template <class T> static T *allocate(const T &value) {
  auto *copy = static_cast<T *>(malloc(sizeof value));
  if (!copy)
    abort();
  return &(*copy = value);
}

/// Units that instantiate one template share its stub, and the runtime takes the first.
static void addEntry(const Entry &entry) {
  Entry *copy = allocate(entry);
  Lock lock;
  void *found = tsearch(copy, &entries, compareEntries);
  if (!found || *static_cast<Entry **>(found) != copy)
    free(copy);
}

template <class Row> static Row *findRow(Row *rows, Word count, void **handle, const char *name) {
  const Module *module = __ptxopt_link::registering;
  for (Word low = 0, high = module && module->handle == handle ? count : 0; low < high;) {
    Row *middle = rows + (low + high) / 2;
    const Module *own = units[middle->unit].module;
    int order = own == module ? strcmp(name, middle->name) : module < own ? -1 : 1;
    if (order == 0)
      return middle;
    if (order < 0)
      high = middle - rows;
    else
      low = middle - rows + 1;
  }
  return nullptr;
}

static void registerKernel(void **handle, const void *stub, const char *name) {
  __real___cudaRegisterFunction(handle, stub, name, name, -1, nullptr, nullptr, nullptr, nullptr,
                                nullptr);
}

void noteKernel(void **handle, const void *stub, const char *name) {
  Kernel *kernel = findRow(library.kernels, library.kernelCount, handle, name);
  addEntry({stub, kernel});
  if (!kernel || kernel->stub)
    return;
  kernel->stub = stub;
  const __ptxopt::Range &own = __ptxopt::ranges[__ptxopt::ownFile];
  kernel->hasForeignStub = Word(stub) < own.begin || own.end <= Word(stub);
  if (kernel->hasForeignStub)
    registerKernel(handle, kernel, kernel->name);
}

void noteHandle(const void *handle, const void *stub) {
  if (Entry entry = findEntry(stub); entry.pointer)
    addEntry({handle, entry.kernel});
}

void noteManaged(void **handle, void *const *pointer, const char *name) {
  if (Managed *row = findRow(managed, managedCount, handle, name))
    row->pointer = pointer;
}

void registerPlaces(const Module &module) {
  for (const Unit *unit = units; unit != units + unitCount; ++unit)
    if (unit->module == &module && unit->placeCount)
      __cudaRegisterVar(module.handle, unit, unit->placesName, unit->placesName, 0,
                        unit->placeCount * sizeof(Word), 0, 0);
}

struct LinkedModule {
  __ptxopt_link::Wrapper wrapper;
  void **handle;
  LinkedModule *earlier;
};

static LinkedModule *latestLinked;

static void registerModule(const void *fatbin, const char *const *kernels, const char *stubs,
                           Word count) {
  LinkedModule &module = *allocate(
      LinkedModule{{0x466243b1, 1, static_cast<const char *>(fatbin), nullptr}, nullptr, nullptr});
  module.handle = __cudaRegisterFatBinary(&module.wrapper);
  for (Word index = 0; index < count; ++index)
    registerKernel(module.handle, stubs + index, kernels[index]);
  __cudaRegisterFatBinaryEnd(module.handle);
  Lock lock;
  module.earlier = latestLinked;
  latestLinked = &module;
}

void finish() {
  setReady(false);
  while (LinkedModule *module = latestLinked) {
    __cudaUnregisterFatBinary(module->handle);
    latestLinked = module->earlier;
    free(module);
  }
}

// Places

/// Lets this thread copy and load while a stream is being captured.
class RelaxedCapture {
public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

private:
  int mode_ = 2;
};

/// It waits for none of the program's streams.
static bool copy(void *to, const void *from, Word size, int direction) {
  constexpr unsigned nonBlocking = 1;
  void *stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, nonBlocking))
    return false;
  bool isDone =
      !cudaMemcpyAsync(to, from, size, direction, stream) && !cudaStreamSynchronize(stream);
  return !cudaStreamDestroy(stream) && isDone;
}

constexpr int toDevice = 1, toHost = 2;

static bool readPlaces(Word index, Word *places, Word count) {
  if (index >= unitCount || count > units[index].placeCount || !join(*units[index].module))
    return false;
  const Unit &unit = units[index];
  RelaxedCapture relaxed;
  void *table = nullptr;
  if (cudaGetSymbolAddress(&table, &unit) || !copy(places, table, count * sizeof(Word), toHost))
    return false;
  for (const Managed *row = managed; row != managed + managedCount; ++row)
    if (row->unit == index && row->place < count && row->pointer &&
        __cudaInitModule(unit.module->handle))
      places[row->place] = Word(*row->pointer);
  return true;
}

static void readRanges(Word *bounds) {
  __ptxopt::readRanges(reinterpret_cast<__ptxopt::Range *>(bounds));
}

// Stops

/// As in LibraryNotes.cpp.
struct Notes {
  char summary[512];
  struct {
    Word begin, size;
    char text[496];
  } rows[16];
};

/// Tells the unit's stops which files it was not linked with, and why.
static void explain(Word unit, const Failure &failure) {
  static bool hasExplained;
  const char *addPtx = "build it with -arch=sm_XX, or add -gencode arch=compute_XX,code=compute_XX";
  OtherFiles others = otherFiles();
  Notes notes = {};
  Word count = 0, length = 0;
  for (const OtherFiles::File *file = others.files; file != others.files + others.count; ++file) {
    auto &row = notes.rows[count];
    char text[sizeof row.text];
    auto say = [&](const char *format, auto... words) {
      snprintf(text, sizeof text, format, file->name, words...);
    };
    if (!file->isPortable)
      say("'%.79s', which was built without portable-calls or by an older ptxopt; build it with %s",
          "ptxopt-nvcc -Xptxas -pass=portable-calls");
    else if (!file->isReady)
      say("'%.79s', which has not started or has shut down; launch the kernel %s",
          "while main runs");
    else if (file->lacksPtx)
      say("'%.79s', which has no PTX to link; %s", addPtx);
    else if (*failure.text)
      say("'%.79s', which could not be linked: %.380s", failure.text);
    else if (library.lacksPtx)
      say("'%.79s', which could not be linked: '%.79s' has no PTX; %s", others.ownName, addPtx);
    else
      continue;
    memcpy(row.text, text, sizeof text);
    row.begin = file->extent.begin;
    row.size = file->extent.end - file->extent.begin;
    if (length < sizeof notes.summary)
      length += snprintf(notes.summary + length, sizeof notes.summary - length,
                         "; it may lie in %s", text);
    if (++count == sizeof notes.rows / sizeof *notes.rows - 1)
      break;
  }
  if (count)
    __atomic_store_n(&hasExplained, true, __ATOMIC_RELAXED);
  if (Word place = 0;
      __atomic_load_n(&hasExplained, __ATOMIC_RELAXED) && readPlaces(unit, &place, 1) && place)
    copy(reinterpret_cast<void *>(place), &notes, sizeof notes, toDevice);
}

// Launches

/// What stands for a kernel in one context. A null stub means the kernel itself.
struct Route {
  Word context, generation;
  const void *stub;
  Route *next;
};

/// It differs for each device, and after each reset. Zero if the kernel cannot run at all.
static Word currentContext(const Kernel &kernel) {
  using GetId = int (*)(void *, Word *);
  static void *getId;
  // This makes the runtime start, as the launch would.
  if (void *function = nullptr; __real_cudaGetFuncBySymbol(&function, kernel.stub))
    return 0;
  void *found = __atomic_load_n(&getId, __ATOMIC_RELAXED);
  if (void *driver = found ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY))
    __atomic_store_n(&getId, found = dlsym(driver, "cuCtxGetId"), __ATOMIC_RELAXED);
  Word id = 0;
  return found && reinterpret_cast<GetId>(found)(nullptr, &id) == 0 ? id + 1 : 0;
}

static Route *findRoute(Kernel &kernel, Word context) {
  for (Route *route = kernel.routes; route; route = route->next)
    if (route->context == context)
      return route;
  return kernel.routes = allocate(Route{context, 0, nullptr, kernel.routes});
}

static const void *routeOpen(Kernel &kernel, const Survey &now) {
  Word context = currentContext(kernel);
  if (!context)
    return nullptr;
  if (Lock lock; findRoute(kernel, context)->generation == now.generation)
    return findRoute(kernel, context)->stub;

  RelaxedCapture relaxed;
  Failure failure = {};
  const void *stub = nullptr;
  if (now.hasPortable && library.recordSize) {
    if (const Loader *loader = findLoader())
      stub = loader->link(&library, &kernel, context, &failure);
    else
      snprintf(failure.text, sizeof failure.text,
               "%s was not found; install ptxopt with its bin folder on PATH, or set PTXOPT_LOADER "
               "to that file",
               loaderName);
  }
  explain(kernel.unit, failure);
  Lock lock;
  Route &route = *findRoute(kernel, context);
  route.generation = now.generation;
  return route.stub = stub;
}

/// With a shared runtime, any file may launch or set up the kernel of another.
static const void *routeInOtherFile(const void *pointer) {
  const Calls *owner = nullptr;
  forEachFile([&](const dl_phdr_info &file) {
    Library *other = findLibrary(file);
    if (other != &library && isReady(other) &&
        other->calls->getFunction == library.calls->getFunction && other->calls->hasKernel(pointer))
      owner = other->calls;
    return owner != nullptr;
  });
  return owner ? owner->route(pointer) : pointer;
}

const void *route(const void *pointer) {
  Entry entry = findEntry(pointer);
  if (entry.pointer && !entry.kernel)
    return pointer;
  Survey now = survey();
  if (!entry.kernel)
    return now.hasPortable ? routeInOtherFile(pointer) : pointer;
  const void *stub = now.hasOthers ? routeOpen(*entry.kernel, now) : nullptr;
  return stub ? stub : pointer;
}

static bool hasKernel(const void *pointer) { return findEntry(pointer).pointer; }

extern const Calls calls = {hasKernel,
                            route,
                            readPlaces,
                            readRanges,
                            registerModule,
                            __real_cudaGetFuncBySymbol,
                            __real_cudaFuncSetAttribute};

} // namespace __ptxopt_library

#pragma GCC visibility pop
