// The emulated GPU: it holds memory and loaded programs, and runs launches on the host's cores.

#pragma once

#include "ptxopt/Emulator/Engine/DeviceMemory.h"

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

namespace llvm {
class ThreadPoolInterface;
} // namespace llvm

namespace ptxopt {
class Function;
} // namespace ptxopt

namespace ptxopt::emulator {

class CallTrace;
class Kernel;
class Program;

/// Those of an H100.
namespace limits {
inline constexpr unsigned multiprocessors = 132;
inline constexpr unsigned threadsPerBlock = 1024;
inline constexpr unsigned warpsPerMultiprocessor = 64;
inline constexpr unsigned blocksPerMultiprocessor = 32;
inline constexpr unsigned registersPerMultiprocessor = 64 << 10;
inline constexpr unsigned sharedPerMultiprocessor = 228 << 10;
inline constexpr unsigned sharedPerBlock = 48 << 10;
/// The start of each block's shared memory belongs to the system.
inline constexpr unsigned reservedShared = 1 << 10;
inline constexpr unsigned sharedPerBlockOptIn = sharedPerMultiprocessor - reservedShared;
inline constexpr unsigned defaultStack = 1 << 10;
inline constexpr unsigned largestStack = 512 << 10;
} // namespace limits

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t(x) * y * z; }
  /// The coordinates of the element with that index.
  Dim3 at(uint64_t index) const {
    return {uint32_t(index % x), uint32_t(index / x % y), uint32_t(index / x / y)};
  }
  std::string text() const;
  bool operator==(const Dim3 &) const = default;
};

struct Launch {
  Kernel *kernel = nullptr;
  Dim3 grid, block;
  uint64_t dynamicShared = 0;
  std::vector<char> arguments = {};
  uint32_t stackLimit = limits::defaultStack;
  bool isCooperative = false;
};

/// The numbers are CUDA's.
enum class FaultCode : uint16_t {
  IllegalAddress = 700,
  /// Where a GPU would hang.
  Deadlock = 702,
  Assert = 710,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidPc = 718,
  LaunchFailure = 719,
  /// The program may be right, but the emulator cannot run it.
  NotEmulated = 801,
};

struct Fault {
  FaultCode code;
  std::string cause;
  /// Lines that give the kernel, the thread and the call stack.
  std::string place;
};

struct Outcome {
  /// What `printf` and `assert` wrote, in the order of the blocks.
  std::string output, assertions;
  std::optional<Fault> fault;
};

class Machine {
public:
  /// With 0 threads it uses every core.
  explicit Machine(unsigned threads);
  ~Machine();

  /// Runs the grid, and those that it launches. One launch runs at a time.
  Outcome run(const Launch &launch);
  /// Says what an address is, to complete "..., which is".
  std::string describe(uint64_t address) const;
  /// The function of any loaded module that a pointer stands for, or null.
  Function *functionAt(uint64_t address) const;

  DeviceMemory memory;
  Heap heap{memory};
  /// Null unless calls are to be counted.
  std::unique_ptr<CallTrace> trace;
  /// Gives an empty text for an address that the host has not mapped.
  std::function<std::string(uint64_t)> describeHostAddress;

private:
  friend class Program;

  void runGrid(const Launch &launch, Outcome &outcome);

  unsigned threads_;
  std::unique_ptr<llvm::ThreadPoolInterface> pool_;
  uint64_t gridCount_ = 0;
  mutable std::mutex programsMutex_;
  std::vector<const Program *> programs_;
  /// Modules get different numbers, so that a call into another one is always noticed.
  std::atomic<uint64_t> nextFunctionNumber_ = 8;
};

} // namespace ptxopt::emulator
