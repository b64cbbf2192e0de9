// A module that is loaded into the machine, and its kernels.

#pragma once

#include "ptxopt/Emulator/Engine/Code.h"
#include "ptxopt/Emulator/Engine/Machine.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace ptxopt {
class Module;
class Operand;
class Symbol;
class Variable;
} // namespace ptxopt

namespace ptxopt::emulator {

/// What only the assembled form of a module tells.
struct MachineCode {
  struct FunctionFacts {
    std::string code;
    unsigned registers = 0;
    unsigned frameBytes = 0;
    /// Of a kernel: the stack that the driver reserves, and its static shared memory.
    unsigned stackBytes = 0;
    std::optional<unsigned> sharedBytes;
  };

  /// By name. In a whole program, the copy of `f` inside kernel `k` is "$k$f".
  llvm::StringMap<FunctionFacts> functions;
  /// The initial bytes of variables. A link may have filled in numbers that the PTX lacks.
  llvm::StringMap<std::string> data;
  /// Whether a function pointer is the address of code, and not a small number.
  bool hasRealAddresses = false;
  /// Whether a kernel's address is too, and not 0.
  bool hasKernelAddresses = false;
};

class Program {
public:
  /// The module is as it was parsed: no function is normalized.
  static Expected<std::unique_ptr<Program>> load(Machine &machine, std::unique_ptr<Module> module,
                                                 MachineCode code);
  ~Program();

  Machine &machine() const { return machine_; }
  Module &module() const { return *module_; }
  const MachineCode &machineCode() const { return code_; }

  /// Null if there is none of that name. Safe to use from several threads.
  Kernel *kernel(StringRef name);
  /// The memory of a `.global` or `.const` variable.
  std::optional<Region> variable(StringRef name) const;

  /// The address of a function, or of a `.global` or `.const` variable in its own state space.
  std::optional<uint64_t> addressOf(const Symbol &symbol) const;
  Function *functionAt(uint64_t address) const;
  const Region &constantBank() const { return constantBank_; }
  ArrayRef<Function *> addressTaken() const { return addressTaken_.getArrayRef(); }

private:
  Program(Machine &machine, std::unique_ptr<Module> module, MachineCode code);

  Expected<Region> allocate(uint64_t size, MemoryKind kind, StringRef name);
  Error placeVariables(ArrayRef<Variable *> variables);
  Error placeFunctions();
  Error initialize(const Variable &variable);
  std::optional<uint64_t> evaluate(const Operand &value) const;
  Region regionOf(const Variable &variable) const;

  Machine &machine_;
  std::unique_ptr<Module> module_;
  MachineCode code_;
  llvm::DenseMap<const Symbol *, uint64_t> addresses_;
  std::map<uint64_t, Function *> functions_;
  llvm::SetVector<Function *> addressTaken_;
  Region constantBank_;
  std::vector<uint64_t> allocations_;
  std::mutex mutex_;
  llvm::DenseMap<Function *, std::unique_ptr<Kernel>> kernels_;
};

/// As ptxas does, each kernel lays out shared memory for itself and has its own copy of each
/// callee.
class Kernel {
public:
  struct Parameter {
    uint32_t offset;
    uint32_t size;
  };

  Kernel(Program &program, Function &function);

  Program &program() const { return program_; }
  Function &function() const { return function_; }
  /// As C++ spells it.
  std::string name() const;

  ArrayRef<Parameter> parameters() const { return parameters_; }
  uint32_t parameterBytes() const { return parameterBytes_; }
  /// The offset of a `.shared` variable, or of one of the kernel's parameters.
  std::optional<uint32_t> offsetOf(const Variable &variable) const;
  uint32_t dynamicSharedOffset() const { return dynamicSharedOffset_; }

  /// What a GPU counts against its limits.
  unsigned registers() const { return registers_; }
  unsigned staticShared() const { return staticShared_; }
  unsigned stackBytes() const { return stackBytes_; }
  /// The three numbers of a directive such as `.maxntid`.
  std::optional<Dim3> directive(StringRef name) const;

  /// These are safe to use from several threads. The routine may be yet to be decoded.
  Routine &routineFor(Function &function);
  void decode(Routine &routine) {
    if (!routine.isDecoded.load(std::memory_order_acquire))
      decodeOnce(routine);
  }

  /// What the host has allowed.
  uint64_t dynamicSharedLimit = 0;
  int sharedCarveout = -1;

private:
  void layOutShared();
  void decodeOnce(Routine &routine);

  Program &program_;
  Function &function_;
  std::vector<Parameter> parameters_;
  llvm::DenseMap<const Variable *, uint32_t> offsets_;
  uint32_t parameterBytes_ = 0, dynamicSharedOffset_ = 0;
  unsigned registers_ = 0, staticShared_ = 0, stackBytes_ = 0;
  std::recursive_mutex mutex_;
  llvm::DenseMap<Function *, std::unique_ptr<Routine>> routines_;
};

struct LaunchProblem {
  enum class Kind : uint8_t { BadShape, BadValue, TooManyRegisters, TooManyBlocks };

  Kind kind;
  std::string reason;
};

/// Why a GPU would refuse the launch, if it would.
std::optional<LaunchProblem> checkLaunch(const Launch &launch);
/// In threads.
unsigned largestBlock(const Kernel &kernel);
unsigned blocksPerMultiprocessor(const Kernel &kernel, uint64_t threads, uint64_t dynamicShared);

/// Also of an array that only its initializer gives a size.
uint64_t sizeOf(const Variable &variable);

} // namespace ptxopt::emulator
