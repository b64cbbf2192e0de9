// The state behind both of CUDA's interfaces: one device with one context.
//
// Each call holds the device's lock, except while it waits. Work runs in the order in which it was
// given, on a thread of its own, so the host goes on meanwhile as it does beside a GPU.

#pragma once

#include "ptxopt/Emulator/Engine/Machine.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <condition_variable>
#include <deque>

namespace ptxopt::emulator {

/// Both cudaError_t and CUresult.
enum class Status : int {
  Success = 0,
#define CUDA_STATUS(Name, Number, DriverName, Text) Name = (Number),
#include "ptxopt/Emulator/Api/Status.def"
};

inline Status require(bool condition, Status failure = Status::InvalidValue) {
  return condition ? Status::Success : failure;
}
inline bool failed(Status status) { return status != Status::Success; }
/// Stores a call's result.
template <class T, class U> Status give(T *place, U value) {
  if (place)
    *place = T(std::move(value));
  return require(place);
}

/// Prints `ptxopt: error: message` and ends the process, for what cannot be emulated.
[[noreturn]] void stop(const Twine &message);
/// Prints `ptxopt: message`, to say why a call has failed.
void explain(const Twine &message);
/// The value of one of the variables of Settings.h, or an empty text.
StringRef setting(const char *name);

/// Owns the objects that a program holds handles to, and tells those from garbage.
template <class T> class Handles {
public:
  T *add(T value = {}) {
    auto object = std::make_unique<T>(std::move(value));
    const T *key = object.get();
    return objects_.emplace(key, std::move(object)).first->second.get();
  }
  bool contains(const T *handle) const { return objects_.contains(handle); }
  bool empty() const { return objects_.empty(); }
  bool erase(const T *handle) { return objects_.erase(handle); }
  void clear() { objects_.clear(); }
  template <class F> void forEach(F visit) {
    for (auto &[handle, object] : objects_)
      visit(*object);
  }

private:
  std::map<const T *, std::unique_ptr<T>> objects_;
};

using Work = std::function<void()>;
/// Work is numbered from 1, and is done in that order.
using Ticket = uint64_t;

class Graphs;
class Libraries;
class Streams;

class Device {
public:
  /// It is never destroyed, since a program may use CUDA until its very end.
  static Device &get();

  Ticket enqueue(Work work);
  Ticket lastTicket() const { return lastTicket_; }
  bool isDone(Ticket ticket) const { return ticket <= lastDone_; }
  /// Then shows what kernels have printed, and lets the host see a fault.
  Status wait(Ticket ticket);
  /// For the device's thread.
  void run(const Launch &launch);
  /// Destroys everything that the context holds.
  void reset();
  /// Says what the program has not asked to hear.
  void reportAtExit();

  std::mutex mutex;
  Machine machine;
  const std::unique_ptr<Streams> streams;
  const std::unique_ptr<Graphs> graphs;
  const std::unique_ptr<Libraries> libraries;

  /// Once the host has seen a fault, every call fails with it.
  Status stickyError = Status::Success;
  bool isDriverInitialized = false;
  /// Whether the primary context is in use, whose handle is the device's address.
  bool isActive = false;
  struct Context {};
  Handles<Context> contexts;
  unsigned flags = 0;
  /// Changes with each reset.
  uint64_t contextId = 1;
  /// By the numbers of cudaLimit.
  std::map<int, uint64_t> limits;

private:
  Device();

  void serve();
  void showResults();

  std::deque<Work> queue_;
  std::condition_variable_any hasWork_, hasProgressed_;
  Ticket lastTicket_ = 0, lastDone_ = 0;
  Outcome unseen_;
};

using Call = function_ref<Status(Device &)>;
/// For a call of the runtime, which sets up the context and remembers a failure.
Status runtimeCall(Call call);
/// For one that works even after a fault.
Status runtimeQuery(Call call);
/// For a call of the driver that needs a current context.
Status driverCall(Call call);
/// For one that only needs cuInit.
Status driverQuery(Call call);

/// A child of `fork` cannot use CUDA if its parent has.
bool isInForkedChild();

/// It has no destructor, since a program may use CUDA as its threads end.
class ContextStack {
public:
  void *current() const { return size_ ? contexts_[size_ - 1] : nullptr; }
  bool push(void *context) {
    if (size_ == contexts_.size())
      return false;
    contexts_[size_++] = context;
    return true;
  }
  void *pop() { return size_ ? contexts_[--size_] : nullptr; }

private:
  std::array<void *, 64> contexts_ = {};
  size_t size_ = 0;
};

/// These belong to the calling thread.
Status &lastError();
ContextStack &contextStack();

// Attributes.cpp

Status getDeviceAttribute(Device &device, int *value, int attribute);
Status getLimit(Device &device, size_t *value, int limit);
Status setLimit(Device &device, int limit, size_t value);
inline constexpr int stackSizeLimit = 0;
inline constexpr const char *deviceName = "ptxopt-run emulated GPU";

// HostAddress.cpp

/// Empty if the host has not mapped the address.
std::string describeHostAddress(uint64_t address);

} // namespace ptxopt::emulator
