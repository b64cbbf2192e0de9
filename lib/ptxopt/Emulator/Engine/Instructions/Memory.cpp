// Addresses, loads and stores.
//
// An access takes two steps. The first checks the generic address of each lane and finds the host's
// pointer, which is quick if all lanes are in one region. The second moves the data, in one piece,
// since programs pass a flag and a value to other blocks in one vector.

#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

namespace ptxopt::emulator {
namespace {

struct AccessKind {
  uint32_t bytes;
  Use use;
  bool isGlobalOnly;
};

/// The memory around an address. Each lane's copy lies `stride` bytes after the one before.
struct View {
  uint64_t start = 0, size = 0;
  char *host = nullptr;
  uint64_t stride = 0;
};

bool isInWindow(uint64_t address) { return address - sharedWindow < 3 * windowSize; }

/// Empty if the memory may not be used in that way.
inline View viewAt(Warp &warp, const Op &op, uint64_t address, Use use) {
  if (!isInWindow(address)) {
    const Region *region = warp.worker.regionAt(address, op);
    if (!region || (use != Use::Read && region->isReadOnly()))
      return {};
    return {region->start, region->size, region->host};
  }
  if (address < localWindow)
    return {sharedWindow, warp.block.sharedBytes, warp.block.shared};
  if (uint64_t size = warp.stack.size() / warpSize, start = localWindow + stackTop - size;
      address - start < size)
    return {start, size, warp.stack.data(), size};
  if (address < parameterWindow)
    return {localWindow + localOrigin, warp.frame->localEnd, warp.local.data(), warp.localStride};
  if (use != Use::Read)
    return {};
  const std::vector<char> &arguments = warp.block.grid.launch.arguments;
  return {parameterWindow, arguments.size(), const_cast<char *>(arguments.data())};
}

std::string describeAddress(Warp &warp, uint64_t address, Use use) {
  auto offset = [&](uint64_t start) {
    return "offset " + std::to_string(int32_t(address - start));
  };
  Machine &machine = warp.block.grid.machine;
  if (!isInWindow(address)) {
    std::optional<Region> region = machine.memory.find(address);
    return "0x" + llvm::utohexstr(address, true) + ", which is " +
           (region && region->isReadOnly() && use != Use::Read ? "read-only, " : "") +
           machine.describe(address);
  }
  if (address < localWindow)
    return offset(sharedWindow + limits::reservedShared) + " of the block's " +
           std::to_string(warp.block.sharedBytes - limits::reservedShared) +
           " bytes of shared memory";
  if (address < parameterWindow)
    return offset(localWindow + localOrigin) + " of the thread's " +
           std::to_string(warp.frame->localEnd) + " bytes of local memory";
  return offset(parameterWindow) + " of the kernel's " +
         std::to_string(warp.block.grid.launch.arguments.size()) + " bytes of read-only parameters";
}

void failAccess(Warp &warp, const Op &op, unsigned lane, uint64_t address, uint64_t bytes, Use use,
                FaultCode code, StringRef adjective) {
  StringRef noun = use == Use::Read ? " read" : use == Use::Write ? " write" : " atomic operation";
  warp.fail(op, lane, code,
            adjective + noun + " of " + Twine(bytes) + (bytes == 1 ? " byte at " : " bytes at ") +
                describeAddress(warp, address, use));
}

/// Fails unless the access of each active lane is aligned, and lies in the view.
bool resolveInView(uint64_t *pointers, const uint64_t *bases, uint64_t offset, uint64_t bytes,
                   const View &view, LaneMask active) {
  using Vector [[gnu::vector_size(32)]] = uint64_t;
  const Vector lanes = {0, 1, 2, 3}, bits = 1 << lanes;
  uint64_t first = reinterpret_cast<uint64_t>(view.host), step = view.stride;
  Vector host = {first, first + step, first + 2 * step, first + 3 * step};
  Vector wanted = Vector{} + active, wrong = {};
#pragma GCC unroll 8
  for (unsigned part = 0; part < warpSize / 4; ++part, host += 4 * step, wanted >>= 4) {
    Vector address = reinterpret_cast<const Vector *>(bases)[part] + offset;
    Vector inside = address - view.start;
    Vector faults = (inside | (view.size - bytes - inside)) >> 63 | (address & (bytes - 1));
    wrong |= faults & Vector((wanted & bits) == bits);
    reinterpret_cast<Vector *>(pointers)[part] = host + inside;
  }
  return !(wrong[0] | wrong[1] | wrong[2] | wrong[3]);
}

const Op *resolveAddresses(const Op &op, char *rows, Warp &warp) {
  auto kind = std::bit_cast<AccessKind>(op.offset);
  const uint64_t *bases = rowAt<uint64_t>(rows, op.in[0]);
  uint64_t *pointers = rowAt<uint64_t>(rows, op.out);
  uint64_t offset = int32_t(op.number), first = bases[firstLane(warp.active)] + offset;
  View view = viewAt(warp, op, first, kind.use);
  if (view.size >= kind.bytes && !(kind.isGlobalOnly && isInWindow(first)) &&
      resolveInView(pointers, bases, offset, kind.bytes, view, warp.active))
    return op.next();

  for (unsigned lane : LanesOf{warp.active}) {
    uint64_t address = bases[lane] + offset;
    if (kind.isGlobalOnly && isInWindow(address)) {
      failAccess(warp, op, lane, address, kind.bytes, kind.use, FaultCode::InvalidAddressSpace,
                 "a global");
      return nullptr;
    }
    char *pointer = locate(warp, op, lane, address, kind.bytes, kind.bytes, kind.use);
    if (!pointer)
      return nullptr;
    pointers[lane] = reinterpret_cast<uint64_t>(pointer);
  }
  return op.next();
}

template <class F> void forEachActive(const Warp &warp, F visit) {
  if (warp.active != allLanes) {
    for (unsigned lane : LanesOf{warp.active})
      visit(lane);
    return;
  }
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < warpSize; ++lane)
    visit(lane);
}

template <class T> const Op *load(const Op &op, char *rows, Warp &warp) {
  auto *out = rowAt<Cell<T>>(rows, op.out);
  auto *pointers = rowAt<const volatile T *>(rows, op.in[0]);
  forEachActive(warp, [&](unsigned lane) { out[lane] = *pointers[lane]; });
  return op.next();
}

template <class T> const Op *store(const Op &op, char *rows, Warp &warp) {
  auto *pointers = rowAt<volatile T *>(rows, op.in[0]);
  auto *values = rowAt<Cell<T>>(rows, op.in[1]);
  forEachActive(warp, [&](unsigned lane) { *pointers[lane] = values[lane]; });
  return op.next();
}

using Pair = uint64_t __attribute__((vector_size(16)));

const Op *loadPair(const Op &op, char *rows, Warp &warp) {
  auto *pointers = rowAt<const volatile Pair *>(rows, op.in[0]);
  auto *low = rowAt<uint64_t>(rows, op.out), *high = rowAt<uint64_t>(rows, op.in[1]);
  forEachActive(warp, [&, index = op.number](unsigned lane) {
    Pair pair = pointers[lane][index];
    low[lane] = pair[0];
    high[lane] = pair[1];
  });
  return op.next();
}

const Op *storePair(const Op &op, char *rows, Warp &warp) {
  auto *pointers = rowAt<volatile Pair *>(rows, op.in[0]);
  auto *low = rowAt<uint64_t>(rows, op.in[1]), *high = rowAt<uint64_t>(rows, op.in[2]);
  forEachActive(warp, [&, index = op.number](unsigned lane) {
    pointers[lane][index] = Pair{low[lane], high[lane]};
  });
  return op.next();
}

template <class T> const Op *loadArgument(const Op &op, char *rows, Warp &warp) {
  T value = 0;
  std::memcpy(&value, &warp.block.grid.launch.arguments[op.offset], op.number);
  std::fill_n(rowAt<T>(rows, op.out), warpSize, value);
  return op.next();
}

uint64_t windowOf(Decoder &d, StateSpace space) {
  switch (space) {
  case StateSpace::Shared:
    return sharedWindow;
  case StateSpace::Local:
    return localWindow;
  case StateSpace::Param:
    return d.function.isKernel ? parameterWindow : localWindow;
  case StateSpace::Const:
    return d.kernel.program().constantBank().start;
  default:
    return 0;
  }
}

bool isFlat(StateSpace space) {
  return space == StateSpace::Generic || space == StateSpace::Global;
}

/// The base of an address in brackets, and what is added to it.
std::pair<Row, int32_t> splitAddress(Decoder &d, const Operand &address) {
  if (address.is(Operand::Kind::Brackets) && address.elements().size() == 1)
    return {d.read(address.elements()[0], Type::U64), 0};
  if (address.is(Operand::Kind::Index)) {
    auto *array = address.elements()[0].plain<Variable>();
    if (!array)
      return {d.refuse(), 0};
    return {d.map([](uint64_t base, int32_t index, uint64_t size) { return base + index * size; },
                  {d.addressOf(*array, 0), d.read(address.elements()[1], Type::S32),
                   array->elementSize()}),
            0};
  }
  if (!address.symbol())
    return {d.refuse(), 0};
  if (auto *reg = dyn_cast<Register>(address.symbol()))
    return {d.read(reg, isWide(reg->type()) ? Type::U64 : Type::U32), address.offset()};
  return {d.addressOf(*address.symbol(), 0), address.offset()};
}

/// A generic access may name a variable of any space.
StateSpace spaceOf(const Operand &address, StateSpace space) {
  auto *variable = dyn_cast_if_present<Variable>(address.symbol());
  return variable && space == StateSpace::Generic ? variable->space : space;
}

Row resolveRow(Decoder &d, Row addresses, int32_t offset, AccessKind kind) {
  addresses = d.resize(addresses, true);
  Row pointers = d.temporary(true);
  Op &op = d.emit(resolveAddresses, pointers, addresses);
  op.number = offset;
  std::memcpy(&op.offset, &kind, sizeof kind);
  return pointers;
}

/// The `.param` variable that an address names, if it is kept in rows.
Variable *parameterInRows(Decoder &d, const Operand &address) {
  auto *variable = dyn_cast_if_present<Variable>(address.symbol());
  return variable && variable->space == StateSpace::Param && !d.kernel.offsetOf(*variable) &&
                 !d.isInLocalMemory(*variable)
             ? variable
             : nullptr;
}

Rows rowsOf(RowSpan span) {
  Rows rows;
  for (uint32_t at = 0; at < span.size; at += wideRowSize)
    rows.push_back({span.offset + at, span.size >= wideRowSize});
  return rows;
}

/// The type and number of the elements that the instruction moves.
std::pair<Type, unsigned> shapeOf(Decoder &d) {
  if (!byteSize(d.type()) || !llvm::isPowerOf2_32(d.mnemonic().vectorWidth())) {
    d.refuse();
    return {Type::B32, 1};
  }
  if (d.type() == Type::B128)
    return {Type::B64, 2};
  return {d.type(), d.mnemonic().vectorWidth()};
}

Rows loadWords(Decoder &d, Row pointers, unsigned bytes) {
  if (bytes <= 8) {
    static constexpr Op::Handler handlers[] = {load<uint8_t>, load<uint16_t>, load<uint32_t>,
                                               load<uint64_t>};
    Row word = d.temporary(bytes == 8);
    d.emit(handlers[llvm::Log2_32(bytes)], word, pointers);
    return {word};
  }
  Rows words;
  for (unsigned pair = 0; pair < bytes / 16; ++pair) {
    Row low = d.temporary(true), high = d.temporary(true);
    d.emit(loadPair, low, {pointers, high}).number = pair;
    words.append({low, high});
  }
  return words;
}

void storeWords(Decoder &d, Row pointers, ArrayRef<Row> words, unsigned bytes) {
  static constexpr Op::Handler handlers[] = {store<uint8_t>, store<uint16_t>, store<uint32_t>,
                                             store<uint64_t>};
  if (bytes <= 8)
    d.emit(handlers[llvm::Log2_32(bytes)], {}, {pointers, words[0]});
  for (size_t pair = 0; pair < bytes / 16; ++pair)
    d.emit(storePair, {}, {pointers, words[2 * pair], words[2 * pair + 1]}).number = pair;
}

void storeParameter(Decoder &d, ArrayRef<Row> rows, unsigned at, Row value, unsigned bytes) {
  if (at / 8 >= rows.size() || at % 8 + bytes > rows[0].size() / warpSize) {
    d.refuse();
    return;
  }
  Row row = rows[at / 8];
  if (bytes < row.size() / warpSize)
    value = d.map([](uint64_t old, uint32_t part, uint64_t by,
                     uint64_t mask) { return (old & ~(mask << by)) | (part & mask) << by; },
                  {row, value, at % 8 * 8, llvm::maxUIntN(8 * bytes)});
  d.commit(row, value);
}

} // namespace

char *locate(Warp &warp, const Op &op, unsigned lane, uint64_t address, uint64_t bytes,
             unsigned alignment, Use use) {
  View view = viewAt(warp, op, address, use);
  uint64_t inside = address - view.start;
  // Compilers widen a read to its alignment, so one may end past the last byte.
  bool isInside = inside < view.size &&
                  (bytes <= view.size - inside || (use == Use::Read && bytes == alignment &&
                                                   DeviceMemory::isDeviceAddress(address)));
  if (isInside && address % alignment == 0)
    return view.host + inside + lane * view.stride;
  if (address % alignment && view.size)
    failAccess(warp, op, lane, address, bytes, use, FaultCode::MisalignedAddress, "a misaligned");
  else
    failAccess(warp, op, lane, address, bytes, use, FaultCode::IllegalAddress, "an illegal");
  return nullptr;
}

const Op *notePoll(const Op &op, char *, Warp &warp) {
  warp.poll();
  return op.next();
}

bool takeMemoryModifiers(Decoder &d) {
  d.ignore({".weak", ".volatile", ".relaxed", ".acquire", ".release", ".acq_rel", ".sc", ".mmio",
            ".cta",  ".cluster",  ".gpu",     ".sys",     ".nc",      ".ca",      ".cg", ".cs",
            ".cv",   ".lu",       ".wb",      ".wt",      ".L1",      ".L2"});
  return d.mnemonic().has(Effect::Synchronizes);
}

static Row toGeneric(Decoder &d, Row address, int32_t offset, StateSpace space) {
  if (isFlat(space))
    return d.map([](uint64_t a, uint64_t b) { return a + b; }, {address, uint64_t(offset)});
  return withWidth(address.isWide, [&]<class T>(T) {
    return d.map([](T a, T b, uint64_t window) { return window + uint32_t(a + b); },
                 {address, uint64_t(offset), windowOf(d, space)});
  });
}

Row toGeneric(Decoder &d, Row address, StateSpace space) {
  return isFlat(space) ? address : toGeneric(d, address, 0, space);
}

Row genericAddress(Decoder &d, const Operand &address, StateSpace space) {
  auto [base, offset] = splitAddress(d, address);
  return toGeneric(d, base, offset, spaceOf(address, space));
}

Row resolve(Decoder &d, const Operand &address, StateSpace space, unsigned bytes, Use use) {
  AccessKind kind{bytes, use, space == StateSpace::Global};
  if (!isFlat(spaceOf(address, space)))
    return resolveRow(d, genericAddress(d, address, space), 0, kind);
  auto [base, offset] = splitAddress(d, address);
  return resolveRow(d, base, offset, kind);
}

void decodeAddressSpace(Decoder &d) {
  StateSpace space = d.mnemonic().space();
  uint64_t window = windowOf(d, space);
  Row address = d.source(1, Type::U64);
  if (d.opcode() == Opcode::Isspacep) {
    uint64_t size =
        space == StateSpace::Const ? d.kernel.program().constantBank().size : windowSize;
    bool isGlobal = space == StateSpace::Global;
    return d.result(d.map([](uint64_t a, uint64_t start, uint64_t bytes,
                             uint32_t flip) { return -uint32_t(a - start < bytes) ^ flip; },
                          {address, isGlobal ? sharedWindow : window,
                           isGlobal ? 2 * windowSize : size, isGlobal ? ~0U : 0}),
                    Type::Pred);
  }
  if (d.has(".to") && window)
    d.result(d.map([](uint64_t a, uint64_t b) -> uint64_t { return uint32_t(a - b); },
                   {address, window}));
  else
    d.result(toGeneric(d, address, space));
}

void decodeLoad(Decoder &d) {
  bool polls = takeMemoryModifiers(d);
  auto [type, count] = shapeOf(d);
  unsigned size = byteSize(type);
  const Operand &address = d.operand(1);
  auto *variable = dyn_cast_if_present<Variable>(address.symbol());
  Rows values;
  if (Variable *parameter = parameterInRows(d, address)) {
    values = unpack(d, rowsOf(d.spanOf(*parameter)), size, count, address.offset());
  } else if (variable && variable->space == StateSpace::Param && d.function.isKernel &&
             address.offset() >= 0 &&
             *d.kernel.offsetOf(*variable) + address.offset() + size * count <=
                 d.kernel.parameterBytes()) {
    for (unsigned index = 0; index < count; ++index) {
      Row value = values.emplace_back(d.temporary(size == 8));
      Op &op = d.emit(size == 8 ? loadArgument<uint64_t> : loadArgument<uint32_t>, value);
      op.offset = *d.kernel.offsetOf(*variable) + address.offset() + index * size;
      op.number = size;
    }
  } else {
    Row pointers = resolve(d, address, d.mnemonic().space(), size * count, Use::Read);
    values = unpack(d, loadWords(d, pointers, size * count), size, count);
  }
  if (polls)
    d.emit(notePoll);
  d.writeAll(d.operand(0), values, type);
}

void decodeStore(Decoder &d) {
  takeMemoryModifiers(d);
  auto [type, count] = shapeOf(d);
  unsigned size = byteSize(type);
  const Operand &address = d.operand(0);
  Rows values = d.readAll(d.operand(1), type);
  if (values.size() != count) {
    d.refuse();
  } else if (Variable *parameter = parameterInRows(d, address)) {
    for (auto [index, value] : llvm::enumerate(values))
      storeParameter(d, rowsOf(d.spanOf(*parameter)), address.offset() + index * size, value, size);
  } else {
    Rows words = pack(d, values, size);
    storeWords(d, resolve(d, address, d.mnemonic().space(), size * count, Use::Write), words,
               size * count);
  }
}

void copyToLocalMemory(Decoder &d, Variable &parameter) {
  Row base = toGeneric(d, d.addressOf(parameter, 0), StateSpace::Local);
  for (auto [index, row] : llvm::enumerate(rowsOf(d.spanOf(parameter)))) {
    unsigned bytes = row.size() / warpSize;
    storeWords(d, resolveRow(d, base, 8 * index, {bytes, Use::Write, false}), row, bytes);
  }
}

} // namespace ptxopt::emulator
