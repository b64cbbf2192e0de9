// Start-up code: makes `operator new` draw on managed memory, which kernels can use.
//
// The memory belongs to a context of its own, so it outlasts cudaDeviceReset and the CUDA runtime.
// Where none can be had, `malloc` serves. This file is C++17, and is compiled only at a link.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <new>
#include <pthread.h>
#include <sys/mman.h>

namespace __ptxopt_heap {
namespace {

constexpr size_t chunkSize = size_t(256) << 20, pageSize = 4096, leastAlignment = 16;

size_t roundUp(size_t size, size_t step) { return (size + step - 1) & -step; }

class Driver {
public:
  /// Returns whether the heap is of any use. It is not if the GPU can read all host memory.
  bool start() {
    constexpr int readsPageableMemory = 88, sharesManagedMemory = 89;
    library_ = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library_ || !call("cuInit", 0) || has(readsPageableMemory))
      return false;
    if (!has(sharesManagedMemory))
      return decline("the host cannot use managed memory while this GPU runs a kernel");
    if (!call("cuCtxCreate_v2", &context_, 0, 0))
      return decline("it cannot make a CUDA context");
    return call("cuCtxPopCurrent_v2", &context_);
  }

  char *allocate(size_t size) const {
    constexpr int forAnyStream = 1;
    // Otherwise the allocation would spoil a capture that some thread is making.
    int captureMode = 2;
    char *memory = nullptr;
    void *popped = nullptr;
    if (!call("cuCtxPushCurrent_v2", context_))
      return nullptr;
    call("cuThreadExchangeStreamCaptureMode", &captureMode);
    bool isMade = call("cuMemAllocManaged", &memory, size, forAnyStream);
    call("cuThreadExchangeStreamCaptureMode", &captureMode);
    call("cuCtxPopCurrent_v2", &popped);
    return isMade ? memory : nullptr;
  }

private:
  template <class... Arguments> bool call(const char *name, Arguments... arguments) const {
    auto *function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function && function(arguments...) == 0;
  }

  bool has(int attribute) const {
    int value = 0;
    return call("cuDeviceGetAttribute", &value, attribute, 0) && value;
  }

  static bool decline(const char *reason) {
    std::fprintf(stderr, "ptxopt: managed-heap is off, since %s\n", reason);
    return false;
  }

  void *library_ = nullptr, *context_ = nullptr;
};

/// Lies just before each object.
struct Header {
  char *block;
  size_t sizeClass;
};

/// There are four classes to each doubling of the size.
size_t classOf(size_t size) {
  size_t shift = 61 - __builtin_clzl(std::max<size_t>(size - 1, 64));
  return 4 * shift + ((size - 1) >> shift);
}
size_t sizeOf(size_t sizeClass) {
  size_t shift = std::max<size_t>(sizeClass / 4 - 1, 4);
  return (sizeClass - 4 * shift + 1) << shift;
}

/// Cuts blocks from chunks, and keeps a list of the freed ones of each class.
class Pool {
public:
  /// Null if another chunk is needed.
  char *take(size_t sizeClass) {
    std::lock_guard<std::mutex> lock(mutex_);
    if (Freed *block = freed_[sizeClass]) {
      freed_[sizeClass] = block->next;
      return reinterpret_cast<char *>(block);
    }
    for (Chunk &chunk : *this)
      if (sizeOf(sizeClass) <= chunk.size - chunk.used) {
        chunk.used += sizeOf(sizeClass);
        return chunk.begin + chunk.used - sizeOf(sizeClass);
      }
    return nullptr;
  }

  void giveBack(Header header) {
    std::lock_guard<std::mutex> lock(mutex_);
    freed_[header.sizeClass] = new (header.block) Freed{freed_[header.sizeClass]};
  }

  /// Makes room for a block. No lock is held meanwhile, since the driver's threads may allocate.
  bool grow(const Driver &driver, size_t blockSize) {
    size_t size = roundUp(blockSize, chunkSize);
    char *memory = isInChild_ || count_ == mostChunks ? nullptr : driver.allocate(size + pageSize);
    std::lock_guard<std::mutex> lock(mutex_);
    if (!memory || count_ == mostChunks)
      return false;
    chunks_[count_] = {memory + -reinterpret_cast<size_t>(memory) % pageSize, size};
    ++count_;
    return true;
  }

  bool holds(const void *pointer) {
    return std::any_of(begin(), end(), [&](const Chunk &chunk) {
      return reinterpret_cast<size_t>(pointer) - reinterpret_cast<size_t>(chunk.begin) < chunk.size;
    });
  }

  // A child of `fork` does not inherit managed memory, so it gets a copy at the same address.

  void beforeFork() {
    mutex_.lock();
    if (isInChild_)
      return;
    for (Chunk &chunk : *this) {
      chunk.copy = mmap(nullptr, chunk.size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (chunk.copy != MAP_FAILED)
        std::memcpy(chunk.copy, chunk.begin, chunk.used);
    }
  }

  void afterFork(bool isChild) {
    for (Chunk *chunk = begin(); !isInChild_ && chunk != end(); ++chunk)
      if (!isChild) {
        munmap(chunk->copy, chunk->size);
      } else if (mremap(chunk->copy, chunk->size, chunk->size, MREMAP_MAYMOVE | MREMAP_FIXED,
                        chunk->begin) == MAP_FAILED) {
        std::perror("ptxopt: managed-heap cannot be copied for a child of fork");
        std::abort();
      }
    isInChild_ |= isChild;
    mutex_.unlock();
  }

private:
  struct Freed {
    Freed *next;
  };
  struct Chunk {
    char *begin = nullptr;
    size_t size = 0, used = 0;
    void *copy = nullptr;
  };
  static constexpr size_t mostChunks = 4096;

  Chunk *begin() { return chunks_; }
  Chunk *end() { return chunks_ + count_; }

  std::mutex mutex_;
  Chunk chunks_[mostChunks];
  std::atomic<size_t> count_{0};
  Freed *freed_[256] = {};
  bool isInChild_ = false;
};

// These are constants at first and have no destructors, so they work before and after `main`.
Driver driver;
Pool pool;
bool isOn;
pthread_once_t once = PTHREAD_ONCE_INIT;
thread_local bool isInDriver, isLookingForFree;

void start() {
  isOn = driver.start();
  if (isOn)
    pthread_atfork([] { pool.beforeFork(); }, [] { pool.afterFork(false); },
                   [] { pool.afterFork(true); });
}

void *allocateManaged(size_t size, size_t alignment) {
  if (isInDriver || (size | alignment) >> 48)
    return nullptr;
  // An object of no size must still lie inside its block.
  size_t sizeClass = classOf(std::max<size_t>(size, 1) + alignment);
  isInDriver = true;
  pthread_once(&once, start);
  char *block = nullptr;
  for (bool mayFit = isOn; mayFit; mayFit = !block && pool.grow(driver, sizeOf(sizeClass)))
    block = pool.take(sizeClass);
  isInDriver = false;
  if (!block)
    return nullptr;
  char *object = block + alignment - reinterpret_cast<size_t>(block) % alignment;
  reinterpret_cast<Header *>(object)[-1] = {block, sizeClass};
  return object;
}

void *allocate(size_t size, std::align_val_t wanted = {}) {
  size_t alignment = std::max(size_t(wanted), leastAlignment);
  for (;;) {
    void *object = allocateManaged(size, alignment);
    if (object || posix_memalign(&object, alignment, std::max<size_t>(size, 1)) == 0)
      return object;
    std::new_handler handler = std::get_new_handler();
    if (!handler)
      throw std::bad_alloc();
    handler();
  }
}

void *allocateOrNull(size_t size, std::align_val_t alignment = {}) noexcept {
  try {
    return allocate(size, alignment);
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void release(void *object) {
  static std::atomic<void (*)(void *)> nextFree;
  if (pool.holds(object))
    return pool.giveBack(static_cast<Header *>(object)[-1]);
  // dlsym may itself free something, which is then lost.
  if (!nextFree && !isLookingForFree) {
    isLookingForFree = true;
    nextFree = reinterpret_cast<void (*)(void *)>(dlsym(RTLD_NEXT, "free"));
  }
  if (nextFree)
    nextFree.load()(object);
}

} // namespace
} // namespace __ptxopt_heap

// A library with its own copy of `operator delete` ends up here.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void free(void *object) noexcept { __ptxopt_heap::release(object); }

// All forms are replaced, since those of another allocator would not lead to the basic ones.
#define __PTXOPT_REPLACE(NEW, DELETE)                                                              \
  void *operator NEW(size_t size) { return __ptxopt_heap::allocate(size); }                        \
  void *operator NEW(size_t size, std::align_val_t alignment) {                                    \
    return __ptxopt_heap::allocate(size, alignment);                                               \
  }                                                                                                \
  void *operator NEW(size_t size, const std::nothrow_t &) noexcept {                               \
    return __ptxopt_heap::allocateOrNull(size);                                                    \
  }                                                                                                \
  void *operator NEW(size_t size, std::align_val_t alignment, const std::nothrow_t &) noexcept {   \
    return __ptxopt_heap::allocateOrNull(size, alignment);                                         \
  }                                                                                                \
  __PTXOPT_RELEASE(DELETE)                                                                         \
  __PTXOPT_RELEASE(DELETE, , size_t)                                                               \
  __PTXOPT_RELEASE(DELETE, , std::align_val_t)                                                     \
  __PTXOPT_RELEASE(DELETE, , size_t, std::align_val_t)                                             \
  __PTXOPT_RELEASE(DELETE, , const std::nothrow_t &)                                               \
  __PTXOPT_RELEASE(DELETE, , std::align_val_t, const std::nothrow_t &)
#define __PTXOPT_RELEASE(DELETE, ...)                                                              \
  void operator DELETE(void *object __VA_ARGS__) noexcept { __ptxopt_heap::release(object); }

__PTXOPT_REPLACE(new, delete)
__PTXOPT_REPLACE(new[], delete[])
