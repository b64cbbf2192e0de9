// Branches, calls and the stack.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Reports.h"
#include "ptxopt/Emulator/Engine/Warp.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt::emulator {

const Op *jump(const Op &op, char *, Warp &warp) { return warp.jump(op, op.offset); }

const Op *branch(const Op &op, char *rows, Warp &warp) {
  LaneMask taken = warp.active & trueLanes(rowAt<uint32_t>(rows, op.in[0]));
  if (taken == warp.active || !taken)
    return warp.jump(op, taken ? op.offset : 1);
  warp.park(&op + op.offset, *warp.frame, taken);
  warp.active &= ~taken;
  return warp.suspend(op.next(), Warp::State::Ready);
}

namespace {

/// A jump to each target follows it.
const Op *branchByIndex(const Op &op, char *rows, Warp &warp) {
  for (unsigned lane : LanesOf{warp.active}) {
    uint32_t index = rowAt<uint32_t>(rows, op.in[0])[lane];
    if (index >= op.number)
      return warp.fail(op, lane, FaultCode::InvalidPc,
                       "a jump to entry " + Twine(index) + " of a table of " + Twine(op.number));
    warp.park(op.next() + index, *warp.frame, 1U << lane);
  }
  return warp.resume();
}

struct CallDetail {
  /// Null for an indirect call.
  Routine *callee;
  ArrayRef<RowSpan> arguments, results;
};

void copySpan(char *to, const char *from, uint32_t size, LaneMask lanes) {
  if (size == narrowRowSize)
    return copyLanes(rowAt<uint32_t>(to, 0), reinterpret_cast<const uint32_t *>(from), lanes);
  for (uint32_t at = 0; at < size; at += wideRowSize)
    copyLanes(rowAt<uint64_t>(to, at), reinterpret_cast<const uint64_t *>(from + at), lanes);
}

/// A caller may leave values out, as it does for a variadic function.
bool agree(ArrayRef<RowSpan> a, ArrayRef<RowSpan> b) {
  return llvm::all_of(llvm::zip(a, b),
                      [](auto pair) { return std::get<0>(pair).size == std::get<1>(pair).size; });
}

/// The driver reserves enough stack for every chain of calls that ptxas could see the end of.
bool isUnbounded(const Frame &top) {
  llvm::DenseSet<const Routine *> seen;
  for (const Frame *frame = &top; frame->caller; frame = frame->caller)
    if (!seen.insert(frame->routine).second || !frame->call->detailAs<CallDetail>().callee)
      return true;
  return false;
}

const Op *failAsOverflow(const Op &op, Warp &warp, LaneMask lanes, const Twine &action,
                         uint64_t need) {
  return warp.fail(op, firstLane(lanes), FaultCode::IllegalAddress,
                   "a stack overflow: " + action + " needs " + Twine(need) +
                       " bytes of stack in all, and a thread has " +
                       Twine(warp.block.grid.stackLimit) +
                       ". Raise that with cudaDeviceSetLimit(cudaLimitStackSize, bytes)");
}

/// Puts a variadic function's further arguments at the start of its local memory.
void passFurtherArguments(Warp &warp, Frame &frame) {
  Routine &callee = *frame.routine;
  ArrayRef<RowSpan> arguments = frame.call->detailAs<CallDetail>().arguments;
  RowSpan span = arguments.size() > callee.parameters.size() ? arguments.back() : RowSpan{0, 0};
  uint32_t start = frame.localBegin, bytes = span.size / warpSize, word = std::min(bytes, 8U);
  frame.localBegin += llvm::alignTo(bytes, callee.localAlignment);
  frame.localEnd += frame.localBegin - start;
  warp.reserveLocal(frame.localEnd);
  std::fill_n(rowAt<uint64_t>(frame.rows(), *callee.variadicRow), warpSize, localOrigin + start);
  for (unsigned lane : LanesOf{frame.lanes})
    for (uint32_t at = 0; at < bytes; at += word)
      std::copy_n(frame.caller->rows() + span.offset + at * warpSize + lane * word, word,
                  &warp.local[lane * warp.localStride + start + at]);
}

uint32_t stackPointer(const Warp &warp, unsigned lane) {
  return stackTop - warp.frame->stackUsed - warp.allocated[lane];
}

/// A GPU passes the arguments that do not fit in registers just above the stack pointer.
uint32_t outgoingBytes(const CallDetail &call) {
  constexpr uint32_t inRegisters = 48;
  uint32_t bytes = 0;
  for (RowSpan argument : call.arguments)
    bytes += argument.size / warpSize;
  return llvm::alignTo(std::max(bytes, inRegisters) - inRegisters, 8);
}

/// Here arguments travel in rows, but what a program has put in their place must be lost as well.
void overwriteOutgoing(const CallDetail &call, Warp &warp, LaneMask lanes) {
  size_t size = warp.stack.size() / warpSize;
  for (unsigned lane : LanesOf{lanes}) {
    size_t used = stackTop - stackPointer(warp, lane);
    std::fill_n(warp.stack.data() + (lane + 1) * size - used,
                std::min<size_t>(outgoingBytes(call), used), '\xcd');
  }
}

/// Null if the warp has failed.
Frame *enter(const Op &op, Warp &warp, Routine &callee, LaneMask lanes) {
  // Without machine code, frames count as empty.
  constexpr unsigned deepest = limits::largestStack / 8;
  Frame &caller = *warp.frame, &frame = warp.worker.takeFrame(callee);
  uint32_t localBegin = (caller.localEnd + callee.localAlignment - 1) & -callee.localAlignment;
  frame = {&callee,
           &caller,
           &op,
           lanes,
           caller.depth + 1,
           localBegin,
           localBegin + callee.localBytes,
           caller.stackUsed + callee.stackBytes};
  if ((frame.stackUsed > warp.block.grid.stackLimit && isUnbounded(frame)) ||
      frame.depth > deepest) {
    failAsOverflow(op, warp, lanes, "the call of '" + demangle(callee.function->name()) + "'",
                   std::max(frame.stackUsed, 8 * frame.depth));
    return nullptr;
  }
  overwriteOutgoing(op.detailAs<CallDetail>(), warp, lanes & caller.allocating);
  warp.reserveLocal(frame.localEnd);
  if (callee.variadicRow)
    passFurtherArguments(warp, frame);
  for (auto [from, to] : llvm::zip(op.detailAs<CallDetail>().arguments, callee.parameters))
    copySpan(frame.rows() + to.offset, caller.rows() + from.offset, std::min(from.size, to.size),
             allLanes);
  return &frame;
}

const Op *callDirectly(const Op &op, char *, Warp &warp) {
  Routine &callee = *op.detailAs<CallDetail>().callee;
  warp.block.grid.launch.kernel->decode(callee);
  Frame *frame = enter(op, warp, callee, warp.active);
  return frame ? warp.switchTo(*frame, callee.ops.data()) : nullptr;
}

void failAsBadTarget(const Op &op, Warp &warp, unsigned lane, uint64_t pointer) {
  Machine &machine = warp.block.grid.machine;
  constexpr StringRef portable = "build with ptxopt-nvcc -Xptxas -pass=portable-calls";
  std::string what = machine.describe(pointer);
  if (Function *function = machine.functionAt(pointer); function && function->isKernel)
    what = "the kernel '" + demangle(function->name()) + "'";
  else if (function)
    what = "the function '" + demangle(function->name()) +
           "' of another module. For units of one program use -rdc=true, or " + portable.str();
  else if (machine.describeHostAddress && !machine.describeHostAddress(pointer).empty())
    what += ". Take the address in device code, or " + portable.str();
  warp.fail(op, lane, FaultCode::InvalidPc,
            "a call of 0x" + llvm::utohexstr(pointer, true) + ", which is " + what);
}

/// Null if the warp has failed.
Routine *findCallee(const Op &op, Warp &warp, unsigned lane, uint64_t pointer) {
  // The two largest keys are the map's own.
  Routine *callee = int64_t(pointer) > 0 ? warp.worker.callees.lookup(pointer) : nullptr;
  if (!callee) {
    Kernel &kernel = *warp.block.grid.launch.kernel;
    Function *function = kernel.program().functionAt(pointer);
    if (!function || function->isKernel) {
      failAsBadTarget(op, warp, lane, pointer);
      return nullptr;
    }
    callee = warp.worker.callees[pointer] = &kernel.routineFor(*function);
    kernel.decode(*callee);
  }
  const auto &call = op.detailAs<CallDetail>();
  if (agree(call.arguments, callee->parameters) && agree(call.results, callee->results))
    return callee;
  warp.fail(op, lane, FaultCode::LaunchFailure,
            "a call of '" + demangle(callee->function->name()) +
                "' through a pointer with another signature");
  return nullptr;
}

const Op *callIndirectly(const Op &op, char *rows, Warp &warp) {
  const auto *pointers = rowAt<uint64_t>(rows, op.in[0]);
  SmallVector<CallTrace::Target, 8> targets;
  for (LaneMask rest = warp.active; rest; rest &= ~targets.back().lanes) {
    uint64_t pointer = pointers[firstLane(rest)];
    LaneMask same = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      same |= LaneMask(pointers[lane] == pointer) << lane;
    Routine *callee = findCallee(op, warp, firstLane(rest), pointer);
    if (!callee)
      return nullptr;
    targets.push_back({callee, same & rest});
  }
  if (CallTrace *trace = warp.block.grid.machine.trace.get())
    trace->record(*op.source, targets);
  for (auto [callee, lanes] : targets) {
    Frame *frame = enter(op, warp, *callee, lanes);
    if (!frame)
      return nullptr;
    warp.park(callee->ops.data(), *frame, lanes);
  }
  return warp.resume();
}

const Op *returnToCaller(const Op &, char *rows, Warp &warp) {
  Frame &frame = *warp.frame, &caller = *frame.caller;
  for (auto [from, to] :
       llvm::zip(frame.routine->results, frame.call->detailAs<CallDetail>().results))
    copySpan(caller.rows() + to.offset, rows + from.offset, std::min(from.size, to.size),
             warp.active);
  for (unsigned lane : LanesOf{frame.allocating & warp.active})
    warp.allocated[lane] = frame.allocatedBefore[lane];
  frame.lanes &= ~warp.active;
  if (!frame.lanes)
    warp.worker.giveBack(frame);
  return warp.switchTo(caller, frame.call->next());
}

const Op *exitThreads(const Op &, char *, Warp &warp) { return warp.exitThreads(); }

const Op *trap(const Op &op, char *, Warp &warp) {
  return warp.fail(op, firstLane(warp.active), FaultCode::LaunchFailure, "a trap");
}

const Op *saveStack(const Op &op, char *rows, Warp &warp) {
  for (unsigned lane = 0; lane < warpSize; ++lane)
    rowAt<uint64_t>(rows, op.out)[lane] = stackPointer(warp, lane);
  return op.next();
}

/// Returns false if the warp has failed.
bool moveStackPointer(const Op &op, Warp &warp, unsigned lane, uint64_t used) {
  Frame &frame = *warp.frame;
  uint32_t limit = warp.block.grid.stackLimit;
  if (used > limit) {
    failAsOverflow(op, warp, LaneMask(1) << lane, spelling(op.source->opcode()), used);
    return false;
  }
  warp.stack.resize(size_t(limit) * warpSize);
  if (!(std::exchange(frame.allocating, frame.allocating | LaneMask(1) << lane) >> lane & 1))
    frame.allocatedBefore[lane] = warp.allocated[lane];
  // guard-calls gives up all of the stack, to print its message.
  frame.stackUsed = std::min<uint32_t>(frame.stackUsed, used);
  warp.allocated[lane] = used - frame.stackUsed;
  return true;
}

const Op *restoreStack(const Op &op, char *rows, Warp &warp) {
  for (unsigned lane : LanesOf{warp.active})
    if (!moveStackPointer(op, warp, lane, stackTop - rowAt<uint32_t>(rows, op.in[0])[lane]))
      return nullptr;
  return op.next();
}

const Op *allocateOnStack(const Op &op, char *rows, Warp &warp) {
  uint32_t outgoing = warp.frame->routine->outgoingBytes;
  for (unsigned lane : LanesOf{warp.active}) {
    auto size = int64_t(std::min(rowAt<uint64_t>(rows, op.in[0])[lane], windowSize));
    uint32_t end = std::min(stackPointer(warp, lane) + outgoing, stackTop);
    int64_t start = (end - size) & -int64_t(op.number);
    if (!moveStackPointer(op, warp, lane, stackTop - start + outgoing))
      return nullptr;
    rowAt<uint64_t>(rows, op.out)[lane] = start;
  }
  return op.next();
}

void emitJump(Decoder &d, const Operand &label, Op::Handler handler = jump, Row predicate = {}) {
  d.emit(handler, {}, predicate);
  if (auto *target = label.plain<BasicBlock>())
    d.jumpTo(*target);
  else
    d.refuse();
}

ArrayRef<RowSpan> spansOf(Decoder &d, const Operand *list, ArrayRef<Variable *> formal) {
  SmallVector<RowSpan> spans;
  for (const Operand &value : list ? list->elements() : MutableArrayRef<Operand>()) {
    if (value.plain<Register>() || value.plain<Variable>()) {
      spans.push_back(d.spanOf(*value.symbol()));
      continue;
    }
    Row row = d.read(value, spans.size() < formal.size() ? formal[spans.size()]->type : Type::B32);
    spans.push_back({row.offset, row.size()});
  }
  return d.keepAll(ArrayRef(spans));
}

} // namespace

void emitReturn(Decoder &d) { d.emit(d.function.isKernel ? exitThreads : returnToCaller); }

void decodeControl(Decoder &d) {
  d.ignore({".uni", ".idx"});
  switch (d.opcode()) {
  case Opcode::Bra:
    if (const Operand *guard = d.instruction().guard())
      return emitJump(d, d.operand(0), branch, d.read(*guard, Type::Pred));
    return emitJump(d, d.operand(0));
  case Opcode::Brx: {
    auto *list = d.operand(1).plain<TargetList>();
    ArrayRef<Operand> labels = list ? list->targets : d.operand(1).elements();
    Row index = d.source(0, Type::U32);
    d.emit(branchByIndex, {}, index).number = labels.size();
    for (const Operand &label : labels)
      emitJump(d, label);
    return;
  }
  case Opcode::Ret:
    return emitReturn(d);
  default:
    d.emit(d.opcode() == Opcode::Exit ? exitThreads : trap);
  }
}

void decodeCall(Decoder &d) {
  d.has(".uni");
  ArrayRef<Operand> operands = d.instruction().operands();
  const Operand &callee = CallSite::calleeOf(d.instruction());
  auto listAt = [&](const Operand *at) {
    return at != operands.end() && at->is(Operand::Kind::List) ? at : nullptr;
  };
  auto *function = callee.plain<Function>();
  const Signature *signature = function ? &function->signature : nullptr;
  if (auto *prototype = operands.back().plain<CallPrototype>())
    signature = &prototype->signature;
  CallDetail call{function ? &d.kernel.routineFor(function->resolveAlias()) : nullptr,
                  spansOf(d, listAt(&callee + 1), signature ? signature->parameters : std::nullopt),
                  spansOf(d, listAt(operands.begin()), {})};
  d.routine.outgoingBytes = std::max(d.routine.outgoingBytes, outgoingBytes(call));
  Row pointer = function ? Row() : d.read(callee, Type::U64);
  d.emit(function ? callDirectly : callIndirectly, {}, pointer).detail = d.keep(call);
}

void decodeStack(Decoder &d) {
  if (d.opcode() == Opcode::Stackrestore) {
    Row pointer = d.source(0, Type::U32);
    d.emit(restoreStack, {}, pointer);
    return;
  }
  Row address = d.temporary(true);
  if (d.opcode() == Opcode::Stacksave) {
    d.emit(saveStack, address);
  } else {
    Row size = d.source(1, Type::U64);
    d.emit(allocateOnStack, address, size).number = d.operandCount() > 2 && d.operand(2).isLiteral()
                                                        ? std::max<uint64_t>(d.operand(2).bits(), 8)
                                                        : 8;
  }
  d.result(address);
}

} // namespace ptxopt::emulator
