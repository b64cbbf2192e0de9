// A PTX module: the root of the IR, and the owner of all its memory.

#pragma once

#include "ptxopt/IR/DataList.h"
#include "ptxopt/IR/Function.h"
#include "ptxopt/ISA/Target.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Allocator.h"

#include <deque>
#include <memory>

namespace llvm {
class MemoryBuffer;
} // namespace llvm

namespace ptxopt {

struct Location;

/// `.file 1 "a.cu", 1700000000, 321`
struct SourceFile {
  uint32_t index;
  /// As written, with its quotes.
  StringRef quotedPath;
  ArrayRef<Operand> timeAndSize;

  /// The path without quotes and escapes.
  std::string path() const;
};

/// `.section .debug_info { ... }`
struct Section {
  StringRef name;
  DataList *data;
};

/// The section that holds the names of inlined functions.
inline constexpr llvm::StringLiteral debugStringSection = ".debug_str";

/// One top-level statement.
struct Item {
  enum class Kind : uint8_t {
    /// Of a variable or a function: the symbol as it stands, body and initializer included.
    Definition,
    /// Of a variable or a function that a later or earlier item defines.
    Declaration,
    /// `.alias`, for a function that has an aliasee.
    Alias,
    File,
    Section,
    /// `.pragma`, a further `.target`, or a line of old debug information.
    Directive,
  };

  Kind kind;
  /// Of a Definition, a Declaration or an Alias.
  Symbol *symbol = nullptr;
  union {
    SourceFile *file = nullptr;
    Section *section;
    Directive *directive;
  };

  Item(Kind kind, Symbol &symbol) : kind(kind), symbol(&symbol) {}
  explicit Item(SourceFile &file) : kind(Kind::File), file(&file) {}
  explicit Item(Section &section) : kind(Kind::Section), section(&section) {}
  explicit Item(Directive &directive) : kind(Kind::Directive), directive(&directive) {}
};

class Module {
public:
  /// Names and diagnostics refer to `source`, whose identifier is the file's name.
  explicit Module(std::unique_ptr<llvm::MemoryBuffer> source);
  ~Module();

  PtxVersion version;
  /// The words of `.target`, such as "sm_90" and "debug".
  SmallVector<StringRef, 2> targets;
  /// Zero if there is no `.address_size`.
  unsigned addressSize = 0;
  /// The top level in source order. Each symbol has one Definition.
  std::vector<Item> items;

  StringRef name() const;
  std::optional<Architecture> architecture() const;
  /// Whether it was compiled for a debugger, with `-G`.
  bool isDebug() const { return llvm::is_contained(targets, "debug"); }
  unsigned pointerWidth() const { return addressSize ? addressSize : 32; }
  /// .u32 or .u64
  Type pointerType() const { return pointerWidth() == 64 ? Type::U64 : Type::U32; }

  // Module-level symbols

  /// Snapshots in source order, so the module may change during a loop over one.
  std::vector<Symbol *> symbols() const;
  std::vector<Function *> functions() const;
  std::vector<Function *> definedFunctions() const;
  std::vector<Variable *> variables() const;

  Symbol *lookUp(StringRef name) const { return symbols_.lookup(name); }
  /// Whether a range `prefix<N>` inside a function could hide a module-level symbol.
  bool hasNumberedSymbol(StringRef prefix) const { return numberedPrefixes_.contains(prefix); }
  /// `base` if no module-level symbol has that name, and otherwise `base` with a suffix.
  StringRef uniqueName(const Twine &base);
  /// A name for a variable inside a function, which no other symbol has.
  StringRef uniqueLocalName();

  /// These add a symbol and its Definition at the end. The name must be free.
  /// The pass manager then moves or declares it ahead of its uses.
  Function &addFunction(const Twine &name);
  Variable &addVariable(const Twine &name);
  void add(Symbol &symbol);
  /// Makes a name known without adding an item.
  void bind(Symbol &symbol);
  void rename(Symbol &symbol, StringRef name);
  /// Removes the symbols for which `shouldErase` holds. Nothing may refer to them.
  void eraseSymbols(function_ref<bool(Symbol &)> shouldErase);

  /// Visits each operand that names a symbol in the body or initializer of `user`,
  /// and each in the initializers of a function's own variables.
  static void forEachReference(Symbol &user, function_ref<void(Operand &)> visit);

  // Places

  /// The text that was parsed.
  StringRef source() const;
  /// The place in the PTX text.
  Location locate(uint32_t sourceOffset) const;
  /// The place in the program's source if there is line information, and otherwise in the PTX.
  Location locate(const Instruction &instruction) const;
  /// Nothing if it has no line, or names no file.
  std::optional<Location> locate(const SourcePosition &position) const;

  /// Takes over the memory of `other`, so that its items can move here. Returns
  /// what must be added to their source offsets.
  uint32_t adopt(std::unique_ptr<Module> other);

  // Memory. All of it lasts as long as the module.

  template <class T, class... Arguments> T &create(Arguments &&...arguments) {
    static_assert(std::is_trivially_destructible_v<T>);
    return *new (allocator_.Allocate<T>()) T(std::forward<Arguments>(arguments)...);
  }
  template <class T> MutableArrayRef<T> copy(ArrayRef<T> elements) {
    if (elements.empty())
      return {};
    T *first = allocator_.Allocate<T>(elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), first);
    return {first, elements.size()};
  }
  StringRef save(const Twine &text);
  DataList &createDataList() { return dataLists_.emplace_back(); }
  Function &createFunction(StringRef name) { return functions_.emplace_back(name, *this); }

  Operand composite(Operand::Kind kind, ArrayRef<Operand> elements);
  Operand field(int32_t offset, Type type, Operand value);
  /// A copy that shares no elements with the original.
  Operand clone(Operand operand);

  /// These make a statement that is in no block yet.
  Instruction &createInstruction(const Mnemonic &mnemonic, ArrayRef<Operand> operands,
                                 const Operand *guard = nullptr);
  Instruction &createMarker(Marker marker, ArrayRef<Operand> operands = {});
  Instruction &clone(const Instruction &instruction);

private:
  friend std::unique_ptr<Module> cloneModule(const Module &module);

  template <class T> std::vector<T *> definitions() const;

  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 16> allocator_;
  std::deque<Function> functions_;
  std::deque<DataList> dataLists_;
  llvm::DenseMap<StringRef, Symbol *> symbols_;
  llvm::DenseSet<StringRef> numberedPrefixes_;
  std::optional<uint64_t> nextLocalNumber_;

  /// Source offsets run through this module's text and then through that of each adopted one. A
  /// clone shares them.
  std::vector<std::pair<uint32_t, std::shared_ptr<const llvm::MemoryBuffer>>> texts_;
  std::vector<std::unique_ptr<Module>> adopted_;
  uint32_t sourceOffsetLimit_;
};

} // namespace ptxopt
