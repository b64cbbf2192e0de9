// The device code that a program has registered or loaded, and the launching of its kernels.

#pragma once

#include "ptxopt/Emulator/Api/Image.h"

namespace ptxopt::emulator {

struct KernelCall;
struct Library;
struct Stream;

/// A cudaKernel_t, a CUkernel or a CUfunction.
struct KernelHandle {
  Library *library;
  std::string name;
};

/// A registered fat binary, a cudaLibrary_t, a CUlibrary or a CUmodule.
struct Library {
  Image image = {};
  /// Holds the image's bytes, unless the program keeps them.
  std::deque<std::string> copies = {};
  /// Null until it is needed.
  std::shared_ptr<Program> program = {};
  std::map<std::string, KernelHandle, std::less<>> kernels = {};
  /// The host's pointers to managed variables, and their names.
  std::vector<std::pair<void **, std::string>> managed = {};
};

struct LaunchRequest {
  const void *kernel;
  Dim3 grid, block;
  size_t sharedBytes;
  Stream *stream;
  /// A pointer to each argument, or else the driver's list that gives a buffer with all of them.
  void **arguments, **extra = nullptr;
  bool isCooperative = false;
};

/// cudaLaunchAttribute and CUlaunchAttribute.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};

/// cudaLaunchConfig_t. That of the driver has a narrower count of bytes.
template <class Bytes> struct LaunchConfiguration {
  Dim3 grid, block;
  Bytes sharedBytes;
  Stream *stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

void applyAttributes(LaunchRequest &request, ArrayRef<LaunchAttribute> attributes);

class Libraries {
public:
  explicit Libraries(Device &device) : device_(device) {}

  /// The compute capability: sm_90 unless the user, or all the program's PTX, asks for another.
  Architecture architecture();

  Library *registerImage(const void *wrapper, StringRef file);
  void registerKernel(Library &library, const void *stub, StringRef name);
  void registerVariable(Library &library, const void *shadow, StringRef name);

  /// These copy the image, and load it at once.
  Status loadData(Library **library, const void *data);
  Status loadFile(Library **library, const char *path);
  Status load(Library &library);
  Status unload(Library *library);
  /// Drops what is loaded. It is loaded again when it is next needed.
  void reset();

  Status findKernel(KernelHandle **handle, Library *library, const char *name);
  Status findVariable(Library *library, const char *name, void **address, size_t *size);
  /// Takes a host stub or a handle. Null if it is neither.
  KernelHandle *handleOf(const void *kernel) const;
  Status withKernel(const void *kernel, function_ref<Status(Kernel &)> use);
  /// Takes the host's shadow of a variable.
  Status withVariable(const void *shadow, function_ref<Status(const Region &)> use);

  /// The error for a bad size of a block or a grid depends on the interface and its version.
  Status launch(const LaunchRequest &request, Status forBadShape);
  /// Checks a launch and copies its arguments. Leaves the call as it is if it fails.
  Status prepare(KernelCall &call, const LaunchRequest &request, Status forBadShape);
  /// By the numbers of CUfunction_attribute.
  Status getAttribute(const void *kernel, int attribute, int *value);
  Status setAttribute(const void *kernel, int attribute, int value);
  Status occupancy(int *blocks, const void *kernel, int threads, size_t sharedBytes);

private:
  Status loadCopy(Library **library, const Image &image);
  KernelHandle &handleFor(Library &library, StringRef name);

  Device &device_;
  Handles<Library> libraries_;
  std::optional<Architecture> architecture_;
  /// Several libraries may register one stub or shadow. The first that is left counts.
  std::multimap<const void *, KernelHandle *> kernels_;
  std::multimap<const void *, std::pair<Library *, std::string>> variables_;
  std::map<std::string, unsigned> nameCounts_;
};

} // namespace ptxopt::emulator
