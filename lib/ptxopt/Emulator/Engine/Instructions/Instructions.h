// The meaning of each instruction. Dispatch.cpp says which file has which.

#pragma once

#include "ptxopt/Emulator/Engine/Decoder.h"

namespace ptxopt::emulator {

void decodeInstruction(Decoder &d);
/// Stops the program at the instruction in hand.
void emitRefusal(Decoder &d, StringRef reason);

// Integer.cpp and Bits.cpp

void decodeIntegerArithmetic(Decoder &d);
void decodeCarryArithmetic(Decoder &d);
void decodeDotProduct(Decoder &d);
void decodeVideo(Decoder &d);
void decodeLogic(Decoder &d);
void decodeBitField(Decoder &d);

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types.
/// Calls `make` with a value of the unsigned type that fills the row.
template <class F> Row withWidth(bool isWide, F make) {
  return isWide ? make(uint64_t()) : make(uint32_t());
}
/// The same, with a signed type if the PTX type is.
template <class F> Row withInteger(Type type, F make) {
  if (!isSigned(type))
    return withWidth(isWide(type), make);
  return isWide(type) ? make(int64_t()) : make(int32_t());
}
template <class F> Row withFloat(bool isWide, F make) {
  return isWide ? make(double()) : make(float());
}
// NOLINTEND(bugprone-branch-clone)

// Float.cpp and Convert.cpp

void decodeFloatArithmetic(Decoder &d);
void decodeFloatFunction(Decoder &d);
void decodeFloatTest(Decoder &d);
void decodeConvert(Decoder &d);

/// In the order of the processor's own field.
enum class Rounding : uint8_t { Nearest, Down, Up, Zero };
Rounding roundingOf(Decoder &d);
/// The operations that `make` emits round that way, and may take subnormal numbers for zero.
Row withRounding(Decoder &d, Rounding rounding, function_ref<Row()> make, bool flushes = false);
bool isFloat(Type type);
/// The type of one element of a packed type, and any other type itself.
Type elementType(Type type);
/// The elements of a floating-point operand as floats or doubles, flushed if there is an `.ftz`.
Rows readFloats(Decoder &d, unsigned index, Type type);
/// Rounds a float to `.f16` or `.bf16`.
Row narrowFloat(Decoder &d, Row value, Type type, Rounding rounding = Rounding::Nearest);
Row widenFloat(Decoder &d, Row value, Type type);
/// Makes a subnormal number of that type a zero of the same sign.
Row flush(Decoder &d, Row value, Type type);
/// Applies `.sat` and `.relu`, and gives a float the NaN that a GPU gives.
Row clampFloat(Decoder &d, Row value);
/// Rounds so that rounding again to a narrower type gives what rounding once would.
float roundToOdd(long double value);

// Moves.cpp

void decodeMove(Decoder &d);
void decodeComparison(Decoder &d);
void decodeSelect(Decoder &d);
Row readSpecialRegister(Decoder &d, StringRef name);
Row select(Decoder &d, Row predicate, Input ifTrue, Input ifFalse, bool isWide);
/// Joins elements of `bytes` each into one narrow row, or into wide ones.
Rows pack(Decoder &d, ArrayRef<Row> elements, unsigned bytes);
/// The elements have other bits above their own.
Rows unpack(Decoder &d, ArrayRef<Row> words, unsigned bytes, unsigned count, unsigned skip = 0);

// Memory.cpp, Atomics.cpp and Asynchronous.cpp

/// The local address of a thread's first variable.
inline constexpr uint32_t localOrigin = 0xf0'0000;

enum class Use : uint8_t { Read, Write, Atomic };

void decodeLoad(Decoder &d);
void decodeStore(Decoder &d);
void decodeAddressSpace(Decoder &d);
void decodeAtomic(Decoder &d);
void decodeFence(Decoder &d);
void decodeAsyncCopy(Decoder &d);
void decodeMemoryBarrier(Decoder &d);
void copyToLocalMemory(Decoder &d, Variable &parameter);
/// Takes the modifiers for order, scope and caching. Returns whether the access can be a poll.
bool takeMemoryModifiers(Decoder &d);
Row toGeneric(Decoder &d, Row address, StateSpace space);
/// The generic form of an address in brackets.
Row genericAddress(Decoder &d, const Operand &address, StateSpace space);
/// Checks an aligned access in each lane, and gives the host's pointers.
Row resolve(Decoder &d, const Operand &address, StateSpace space, unsigned bytes, Use use);
/// The same for one lane as it runs. Null if the warp has failed.
char *locate(Warp &warp, const Op &op, unsigned lane, uint64_t address, uint64_t bytes,
             unsigned alignment, Use use);
const Op *notePoll(const Op &op, char *rows, Warp &warp);

// Control.cpp and SystemCalls.cpp

void decodeControl(Decoder &d);
void decodeCall(Decoder &d);
void decodeStack(Decoder &d);
/// Makes the body of a function that the driver or the device runtime provides.
void decodeSystemCall(Decoder &d);
void emitReturn(Decoder &d);
const Op *jump(const Op &op, char *rows, Warp &warp);
const Op *branch(const Op &op, char *rows, Warp &warp);

/// What the stack pointer of a GPU holds as a kernel starts.
inline constexpr uint32_t stackTop = 0xff'fcd0;

// Collectives.cpp

void decodeWarpWide(Decoder &d);
void decodeBarrier(Decoder &d);

} // namespace ptxopt::emulator
