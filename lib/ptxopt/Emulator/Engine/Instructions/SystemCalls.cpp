// The functions that PTX only declares: printf, assert, malloc, and launches from the device.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstdio>
#include <cstring>

namespace ptxopt::emulator {
namespace {

/// One lane's call.
struct SystemCall {
  Warp &warp;
  const Op &op;
  unsigned lane;
  bool hasFailed = false;

  /// Eight bytes of an argument.
  uint64_t argument(size_t index, unsigned word = 0) const {
    ArrayRef<RowSpan> parameters = warp.frame->routine->parameters;
    if (index >= parameters.size() || word * wideRowSize >= parameters[index].size)
      return 0;
    char *rows = warp.frame->rows() + parameters[index].offset;
    return parameters[index].size == narrowRowSize
               ? rowAt<uint32_t>(rows, 0)[lane]
               : rowAt<uint64_t>(rows, word * wideRowSize)[lane];
  }

  char *memory(uint64_t address, unsigned bytes, Use use) {
    char *host = hasFailed ? nullptr : locate(warp, op, lane, address, bytes, 1, use);
    hasFailed = !host;
    return host;
  }

  uint64_t read(uint64_t address, unsigned bytes) {
    uint64_t value = 0;
    if (const char *host = memory(address, bytes, Use::Read))
      std::memcpy(&value, host, bytes);
    return value;
  }

  std::string readString(uint64_t address, size_t longest = std::string::npos) {
    std::string text;
    while (text.size() < longest)
      if (char next = read(address++, 1))
        text += next;
      else
        break;
    return text;
  }

  uint64_t fail(FaultCode code, const Twine &cause) {
    warp.fail(op, lane, code, cause);
    hasFailed = true;
    return 0;
  }
};

template <class T> void appendFormatted(std::string &text, const std::string &format, T value) {
  int length = std::snprintf(nullptr, 0, format.c_str(), value);
  if (length <= 0)
    return;
  text.resize(text.size() + length);
  std::snprintf(&text[text.size() - length], length + 1, format.c_str(), value);
}

uint64_t print(SystemCall &call) {
  if (!call.argument(0))
    return -1;
  std::string format = call.readString(call.argument(0)), text;
  uint64_t next = call.argument(1), count = 0;
  auto take = [&](unsigned bytes) {
    ++count;
    next = llvm::alignTo(next, bytes) + bytes;
    return call.read(next - bytes, bytes);
  };
  for (StringRef rest = format; !rest.empty();) {
    text += rest.take_front(rest.find('%'));
    rest = rest.substr(rest.find('%'));
    size_t end = rest.find_first_not_of("#0- +.*123456789hl", 1);
    if (end == StringRef::npos) {
      text += rest;
      break;
    }
    StringRef whole = rest.take_front(end + 1);
    rest = rest.drop_front(end + 1);
    std::string spec;
    for (char letter : whole.drop_back())
      if (letter == '*')
        spec += std::to_string(int32_t(take(4)));
      else if (!llvm::isAlpha(letter))
        spec += letter;
    char conversion = whole.back();
    if (StringRef("diouxX").contains(conversion)) {
      if (whole.contains('l'))
        appendFormatted(text, spec + "ll" + conversion, static_cast<long long>(take(8)));
      else
        appendFormatted(text, spec.append(whole.count('h') ? "h" : "") + conversion, int(take(4)));
    } else if (StringRef("aAeEfFgG").contains(conversion)) {
      appendFormatted(text, spec + conversion, std::bit_cast<double>(take(8)));
    } else if (conversion == 'c') {
      appendFormatted(text, spec + conversion, int(take(4)));
    } else if (conversion == 'p') {
      appendFormatted(text, spec + conversion, reinterpret_cast<void *>(take(8)));
    } else if (conversion == 's') {
      size_t longest = std::string::npos;
      StringRef(spec).split('.').second.getAsInteger(10, longest);
      uint64_t address = take(8);
      appendFormatted(text, spec + conversion,
                      (address ? call.readString(address, longest) : "(null)").c_str());
    } else {
      text += conversion == '%' ? "%" : whole;
    }
  }
  if (!call.hasFailed)
    call.warp.block.output += text;
  return count;
}

/// The warp fails once each of its lanes has had its say.
uint64_t failAssertion(SystemCall &call) {
  Block &block = call.warp.block;
  auto bracket = [](Dim3 at) { return "[" + at.text().substr(1, at.text().size() - 2) + "]"; };
  std::string condition = call.readString(call.argument(0));
  std::string line =
      call.readString(call.argument(1)) + ":" + std::to_string(call.argument(2)) + ": " +
      call.readString(call.argument(3)) + ": block: " + bracket(block.coordinates) +
      ", thread: " + bracket(block.grid.launch.block.at(call.warp.index * warpSize + call.lane)) +
      " Assertion `" + condition + "` failed.\n";
  {
    std::scoped_lock lock(block.grid.mutex);
    block.grid.assertions += line;
  }
  if (call.warp.active >> call.lane > 1)
    return 0;
  call.lane = firstLane(call.warp.active);
  return call.fail(FaultCode::Assert, "the assertion '" + condition + "' failed");
}

uint64_t failAsPure(SystemCall &call) {
  return call.fail(FaultCode::LaunchFailure, "a call of a pure virtual function");
}

Heap &heapOf(SystemCall &call) { return call.warp.block.grid.machine.heap; }

uint64_t allocate(SystemCall &call) {
  uint64_t alignment = call.argument(1);
  return heapOf(call).allocate(call.argument(0), std::max<uint64_t>(alignment, 16));
}

uint64_t release(SystemCall &call) {
  if (!call.argument(0) || heapOf(call).release(call.argument(0)))
    return 0;
  return call.fail(FaultCode::LaunchFailure,
                   "a free of 0x" + llvm::utohexstr(call.argument(0), true) +
                       ", which malloc did not give, or which is free already");
}

/// Takes the kernel, the grid, the block and the shared memory. Gives a buffer for the arguments.
uint64_t prepareLaunch(SystemCall &call) {
  Grid &grid = call.warp.block.grid;
  Program &program = grid.launch.kernel->program();
  Function *function = program.functionAt(call.argument(0));
  Kernel *kernel = function ? program.kernel(function->name()) : nullptr;
  if (!kernel)
    return call.fail(FaultCode::IllegalAddress,
                     "a launch of 0x" + llvm::utohexstr(call.argument(0), true) + ", which is " +
                         grid.machine.describe(call.argument(0)) +
                         ", and no kernel of this module");
  auto dimensions = [&](size_t index) {
    return Dim3{uint32_t(call.argument(index)), uint32_t(call.argument(index) >> 32),
                uint32_t(call.argument(index, 1))};
  };
  Launch child{kernel, dimensions(1), dimensions(2), call.argument(3), {}, grid.launch.stackLimit};
  if (std::optional<LaunchProblem> problem = checkLaunch(child))
    return call.fail(FaultCode::NotEmulated,
                     "a launch from the device that fails is not emulated: " + problem->reason);
  std::optional<Region> buffer =
      grid.machine.memory.allocate(kernel->parameterBytes() + 1, MemoryKind::Variable);
  std::scoped_lock lock(grid.mutex);
  if (buffer)
    grid.preparedChildren.emplace(buffer->start, std::move(child));
  return buffer.value_or(Region()).start;
}

/// The child runs once its parent has ended, which is all that CUDA promises. Tail launches come
/// after all the others.
uint64_t launchChild(SystemCall &call) {
  constexpr uint64_t invalidValue = 1, tailLaunchStream = 3;
  Grid &grid = call.warp.block.grid;
  std::scoped_lock lock(grid.mutex);
  auto found = grid.preparedChildren.find(call.argument(0));
  if (found == grid.preparedChildren.end())
    return invalidValue;
  bool isTail = call.argument(1) == tailLaunchStream;
  Launch &child =
      grid.children.emplace(std::pair(isTail, call.warp.block.index), found->second)->second;
  const char *buffer = grid.machine.memory.find(found->first)->host;
  child.arguments.assign(buffer, buffer + child.kernel->parameterBytes());
  return 0;
}

/// Stores the second argument's worth of heap through the first.
uint64_t allocateThrough(SystemCall &call) {
  constexpr uint64_t outOfMemory = 2;
  uint64_t address = heapOf(call).allocate(call.argument(1));
  if (char *place = call.memory(call.argument(0), sizeof address, Use::Write))
    std::memcpy(place, &address, sizeof address);
  return address ? 0 : outOfMemory;
}

/// For the device's number, and for a stream. All launches run in order, so one handle does for
/// all.
template <unsigned Bytes> uint64_t giveZero(SystemCall &call) {
  if (char *place = call.memory(call.argument(0), Bytes, Use::Write))
    std::memset(place, 0, Bytes);
  return 0;
}

using Implementation = uint64_t (*)(SystemCall &);

const Op *runSystemCall(const Op &op, char *rows, Warp &warp) {
  ArrayRef<RowSpan> results = warp.frame->routine->results;
  for (unsigned lane : LanesOf{warp.active}) {
    SystemCall call{warp, op, lane};
    uint64_t result = op.detailAs<Implementation>()(call);
    if (call.hasFailed)
      return nullptr;
    if (!results.empty() && results[0].size == narrowRowSize)
      rowAt<uint32_t>(rows, results[0].offset)[lane] = result;
    else if (!results.empty())
      rowAt<uint64_t>(rows, results[0].offset)[lane] = result;
  }
  return op.next();
}

} // namespace

void decodeSystemCall(Decoder &d) {
  // A launch from the device that would fail stops the program, so there is never a last error.
  Implementation succeed = [](SystemCall &) -> uint64_t { return 0; };
  auto implementation =
      llvm::StringSwitch<Implementation>(d.function.name())
          .Case("vprintf", print)
          .Case("__assertfail", failAssertion)
          .Case("__cxa_pure_virtual", failAsPure)
          .Cases("malloc", "__cuda_syscall_aligned_malloc", allocate)
          .Case("__cudaCDP2Malloc", allocateThrough)
          .Cases("free", "__cudaCDP2Free", release)
          .Case("__cudaCDP2GetDevice", giveZero<4>)
          .Case("__cudaCDP2StreamCreateWithFlags", giveZero<8>)
          .Case("__cudaCDP2StreamDestroy", succeed)
          .Case("__cudaCDP2GetParameterBufferV2", prepareLaunch)
          .Cases("__cudaCDP2LaunchDeviceV2", "__cudaCDP2LaunchDeviceV2_ptsz", launchChild)
          .Cases("__cudaCDP2GetLastError", "__cudaCDP2PeekAtLastError", succeed)
          .Default(nullptr);
  if (!implementation)
    return emitRefusal(d, "the function '" + demangle(d.function.name()) +
                              "' has no PTX, and is not emulated");
  d.emit(runSystemCall).detail = d.keep(implementation);
  emitReturn(d);
}

} // namespace ptxopt::emulator
