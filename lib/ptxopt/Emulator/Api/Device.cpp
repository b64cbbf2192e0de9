#include "ptxopt/Emulator/Api/Device.h"

#include "ptxopt/Emulator/Api/Graphs.h"
#include "ptxopt/Emulator/Api/Libraries.h"
#include "ptxopt/Emulator/Api/Settings.h"
#include "ptxopt/Emulator/Api/Streams.h"
#include "ptxopt/Emulator/Engine/Reports.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/OutputFile.h"

#include <csignal>
#include <cstdio>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

namespace ptxopt::emulator {

static thread_local bool isDeviceThread = false;
/// Zero until CUDA is used. A child of `fork` has the device's state, but not its threads.
static std::atomic<pid_t> owner = 0;

static void print(std::FILE *stream, StringRef text) {
  if (text.empty())
    return;
  // The program's own output comes first if both go to one place.
  if (stream == stderr)
    std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stream);
}

void explain(const Twine &message) { print(stderr, ("ptxopt: " + message + "\n").str()); }

void stop(const Twine &message) {
  explain("error: " + message);
  std::fflush(nullptr);
  _exit(1);
}

StringRef setting(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

static unsigned threadCount() {
  unsigned count = 0;
  setting(settings::threads).getAsInteger(10, count);
  return count;
}

Device::Device()
    : machine(threadCount()), streams(std::make_unique<Streams>(*this)),
      graphs(std::make_unique<Graphs>(*this)), libraries(std::make_unique<Libraries>(*this)) {
  machine.describeHostAddress = describeHostAddress;
  if (!setting(settings::traceFormat).empty())
    machine.trace = std::make_unique<CallTrace>();
}

Device &Device::get() {
  static Device &device = *new Device;
  return device;
}

Ticket Device::enqueue(Work work) {
  if (lastTicket_ == 0) {
    // Signals are for the program's own threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread([this] { serve(); }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  queue_.push_back(std::move(work));
  hasWork_.notify_one();
  return ++lastTicket_;
}

void Device::serve() {
  isDeviceThread = true;
  for (std::unique_lock lock(mutex);;) {
    hasWork_.wait(lock, [&] { return !queue_.empty(); });
    Work work = std::move(queue_.front());
    queue_.pop_front();
    if (!unseen_.fault && !failed(stickyError)) {
      lock.unlock();
      work();
      lock.lock();
    }
    ++lastDone_;
    hasProgressed_.notify_all();
  }
}

void Device::run(const Launch &launch) {
  Outcome outcome = machine.run(launch);
  std::scoped_lock lock(mutex);
  unseen_.output += outcome.output;
  unseen_.assertions += outcome.assertions;
  unseen_.fault = std::move(outcome.fault);
  if (unseen_.fault && unseen_.fault->code == FaultCode::NotEmulated) {
    print(stdout, unseen_.output);
    stop(unseen_.fault->cause + "\n" + StringRef(unseen_.fault->place).rtrim());
  }
}

void Device::showResults() {
  Outcome outcome = std::exchange(unseen_, {});
  print(stdout, outcome.output);
  print(stderr, outcome.assertions);
  if (!outcome.fault)
    return;
  stickyError = Status(outcome.fault->code);
  // A pass's own check has named the cause, and then trapped.
  if (stickyError != Status::LaunchFailure || !StringRef(outcome.output).contains("ptxopt: "))
    explain("error: " + outcome.fault->cause);
  print(stderr, outcome.fault->place);
}

Status Device::wait(Ticket ticket) {
  hasProgressed_.wait(mutex, [&] { return isDone(ticket); });
  showResults();
  return stickyError;
}

void Device::reset() {
  wait(lastTicket_);
  streams->reset();
  libraries->reset();
  machine.heap.reset();
  machine.memory.releaseAll();
  limits.clear();
  stickyError = Status::Success;
  isActive = false;
  flags = 0;
  ++contextId;
}

void Device::reportAtExit() {
  std::scoped_lock lock(mutex);
  wait(lastTicket_);
  if (!machine.trace)
    return;
  std::string text;
  llvm::raw_string_ostream os(text);
  if (setting(settings::traceFormat) == "json")
    machine.trace->printJson(os);
  else
    machine.trace->print(os);
  if (setting(settings::traceFile).empty())
    print(stderr, text);
  else if (Error error = writeFile(setting(settings::traceFile), text))
    stop(toString(std::move(error)));
}

[[gnu::destructor]] static void finish() {
  if (owner == getpid() && !isDeviceThread)
    Device::get().reportAtExit();
}

bool isInForkedChild() { return owner && owner != getpid(); }

Status &lastError() {
  static thread_local Status status = Status::Success;
  return status;
}

ContextStack &contextStack() {
  static thread_local ContextStack stack;
  return stack;
}

static Status withDevice(Call call) {
  if (isDeviceThread)
    return Status::NotPermitted;
  if (isInForkedChild())
    return Status::InitializationError;
  if (!owner)
    owner = getpid();
  Device &device = Device::get();
  std::scoped_lock lock(device.mutex);
  return call(device);
}

Status runtimeQuery(Call call) {
  // The runtime loads the driver when it is first used, and programs look for it then.
  static std::atomic<bool> hasDriver = false;
  if (!hasDriver.exchange(true))
    dlopen("libcuda.so.1", RTLD_LAZY);
  Status status = withDevice([&](Device &device) {
    device.isDriverInitialized = true;
    return call(device);
  });
  if (failed(status) && status != Status::NotReady)
    lastError() = status;
  return status;
}

Status runtimeCall(Call call) {
  return runtimeQuery([&](Device &device) {
    device.isActive = true;
    if (!contextStack().current())
      contextStack().push(&device);
    return failed(device.stickyError) ? device.stickyError : call(device);
  });
}

Status driverQuery(Call call) {
  return withDevice([&](Device &device) {
    return device.isDriverInitialized ? call(device) : Status::InitializationError;
  });
}

Status driverCall(Call call) {
  return driverQuery([&](Device &device) {
    if (!contextStack().current())
      return Status::DeviceUninitialized;
    return failed(device.stickyError) ? device.stickyError : call(device);
  });
}

} // namespace ptxopt::emulator
