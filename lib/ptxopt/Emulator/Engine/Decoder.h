// Turns a function into operations on rows. The files of Instructions/ say which.
//
// An operation writes a fresh scratch row, and may write all its lanes. `write` then commits the
// active lanes to the register's own row. That step is left out for a register that lives only
// while no other strand can run, which is true of most.

#pragma once

#include "ptxopt/Emulator/Engine/Lanewise.h"
#include "ptxopt/Emulator/Engine/Program.h"
#include "ptxopt/IR/Function.h"

namespace ptxopt::emulator {

struct Row {
  uint32_t offset = 0;
  bool isWide = false;

  uint32_t size() const { return isWide ? wideRowSize : narrowRowSize; }
};
using Rows = SmallVector<Row, 4>;

/// A row, or a number that is the same in each lane.
struct Input {
  Input(Row row) : row(row) {}
  Input(uint64_t number) : number(number) {}

  std::optional<Row> row;
  uint64_t number = 0;
};

inline bool isWide(Type type) { return bitWidth(type) > 32; }
inline bool isSigned(Type type) { return typeClass(type) == TypeClass::Signed; }
/// The bits that a literal has as a value of that type.
uint64_t literalBits(const Operand &literal, Type type);

class Decoder {
public:
  Decoder(Kernel &kernel, Routine &routine)
      : kernel(kernel), routine(routine), function(*routine.function) {}

  void run();

  Kernel &kernel;
  Routine &routine;
  Function &function;

  // The instruction in hand

  const Instruction &instruction() const { return *instruction_; }
  const Mnemonic &mnemonic() const { return instruction_->mnemonic(); }
  Opcode opcode() const { return instruction_->opcode(); }
  Type type(unsigned index = 0) const;
  size_t operandCount() const { return instruction_->operands().size(); }
  const Operand &operand(unsigned index);
  /// An instruction with a modifier that none of these three has asked about is refused.
  bool has(StringRef modifier);
  /// The index of the first of these that it has.
  std::optional<unsigned> pick(ArrayRef<StringRef> modifiers);
  /// Also takes the modifiers that add `::` and a qualifier to one of these.
  void ignore(ArrayRef<StringRef> modifiers);
  /// Makes the instruction stop the program if it is reached. Returns a row for decoding to go on.
  Row refuse(const Twine &reason = "");

  // Operands. Integers of 8 and 16 bits are read extended, and only their own bits are written.

  Row read(const Operand &operand, Type type);
  Row source(unsigned index, Type type) { return read(operand(index), type); }
  Row source(unsigned index) { return source(index, type()); }
  void write(const Operand &operand, Row value, Type type);
  void result(Row value, Type type) { write(operand(0), value, type); }
  void result(Row value) { result(value, type()); }
  /// For a destination that may be `d|p`.
  void resultAndFlag(Row value, Type type, function_ref<Row()> flag);
  /// These take a scalar, a list in braces and a vector register. A `.b128` has two elements.
  Rows readAll(const Operand &operand, Type type);
  void writeAll(const Operand &operand, ArrayRef<Row> values, Type type);
  unsigned elementCount(const Operand &operand) const;
  /// Whether any instruction reads the register.
  bool isRead(const Operand &operand) const;
  /// The address of a variable or a function in its own state space.
  Row addressOf(Symbol &symbol, int64_t offset);
  /// The rows of a `.param` variable of a call or a device function, or those of a register.
  RowSpan spanOf(const Symbol &symbol);
  /// Whether a device function's parameter was copied to local memory, as its address is taken.
  bool isInLocalMemory(const Variable &variable) const { return locals_.contains(&variable); }
  Row carry();

  // Operations

  Row constant(uint64_t value, bool isWide);
  Row temporary(bool isWide);
  /// Makes a row wide or narrow, with no sign.
  Row resize(Input input, bool isWide);
  /// Extends the bits that belong to `type` to a whole row.
  Row extend(Row value, Type type, bool toWide = false);
  void commit(Row to, Row value);
  Op &emit(Op::Handler handler, Row out = {}, ArrayRef<Row> in = {});
  /// Gives the last operation a block as its target.
  void jumpTo(const BasicBlock &target);
  template <class T> ArrayRef<T> keepAll(ArrayRef<T> values) {
    return values.copy(routine.details);
  }
  /// Gives an operation's detail.
  template <class T> const void *keep(const T &value) {
    return static_cast<void *>(new (routine.details) T(value));
  }

  /// Applies a lambda without captures to each lane. It must be safe with any bits as its input.
  template <class F> Row map(F, ArrayRef<Input> inputs) {
    return apply(Lanewise<F>::forAll, Lanewise<F>::isWide, Lanewise<F>::wideParameters, inputs);
  }
  /// The same for one that is too costly to waste on inactive lanes.
  template <class F> Row mapActive(F, ArrayRef<Input> inputs) {
    return apply(Lanewise<F>::forActive, Lanewise<F>::isWide, Lanewise<F>::wideParameters, inputs);
  }
  /// The operands after the first, all of the instruction's type.
  SmallVector<Input, 4> sources();

private:
  struct RegisterState {
    static constexpr unsigned none = ~0U;

    /// A segment is a run of instructions that no other strand can interrupt.
    unsigned segment = none, lastMention = 0;
    bool isScratch = true, isRead = false;
    std::optional<Row> row;
  };
  struct Jump {
    size_t op;
    const BasicBlock *from, *to;
  };

  void findScratchRegisters(ArrayRef<BasicBlock *> blocks);
  void placeParameters();
  void decode(const Instruction &instruction);
  void checkModifiers();
  void releaseScratch();
  Row apply(Op::Handler handler, bool isWide, unsigned wideInputs, ArrayRef<Input> inputs);
  uint32_t reserve(uint32_t bytes);
  Row rowOf(const Register &reg, unsigned element = 0);
  std::optional<Row> componentOf(const Operand &operand);
  uint32_t localOffsetOf(const Variable &variable);

  const Instruction *instruction_ = nullptr;
  /// Counts instructions in the order of the layout.
  unsigned position_ = 0;
  uint64_t seenModifiers_ = 0;
  std::optional<std::string> refusal_;
  const BasicBlock *block_ = nullptr;

  std::vector<RegisterState> registers_;
  /// The position after which each scratch row that is in use is free, by offset.
  SmallVector<std::pair<uint32_t, unsigned>> scratch_;
  SmallVector<uint32_t> freeScratch_;
  std::map<std::pair<uint64_t, bool>, Row> constants_;
  llvm::DenseMap<const Variable *, RowSpan> parameters_;
  llvm::DenseMap<const Variable *, uint32_t> locals_;
  std::optional<Row> carry_;
  std::vector<Jump> jumps_;
};

} // namespace ptxopt::emulator
