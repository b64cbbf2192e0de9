// The things that a name can stand for, other than functions and blocks.

#pragma once

#include "ptxopt/IR/Operand.h"
#include "ptxopt/ISA/SpecialRegisters.h"

namespace ptxopt {

class DataList;

class Symbol {
public:
  enum class Kind : uint8_t {
    Register,
    SpecialRegister,
    Variable,
    Function,
    BasicBlock,
    CallPrototype,
    TargetList,
    SectionLabel,
    /// A name whose definition the parser has yet to see. Never in a finished module.
    Unresolved,
  };

  static constexpr size_t maxNameLength = (1 << 24) - 1;

  Symbol(Kind kind, StringRef name) : kind_(kind) { setName(name); }

  Kind kind() const { return kind_; }
  StringRef name() const { return {name_, length_}; }
  /// `name` must outlive the symbol: see Module::save. For a module-level symbol
  /// use Module::rename.
  void setName(StringRef name) {
    name_ = name.data();
    length_ = name.size();
  }

  /// Whether a debug section names the symbol, which must then stay in the module.
  bool isUsedByDebugInfo() const { return usedByDebugInfo_; }
  void setUsedByDebugInfo() { usedByDebugInfo_ = true; }

private:
  const char *name_;
  uint32_t length_ : 24;
  Kind kind_ : 7;
  bool usedByDebugInfo_ : 1 = false;
};

/// Gives a subclass its kind, and makes isa<> and dyn_cast<> work for it.
template <Symbol::Kind K> class SymbolOfKind : public Symbol {
public:
  explicit SymbolOfKind(StringRef name = {}) : Symbol(K, name) {}
  static bool classof(const Symbol *symbol) { return symbol->kind() == K; }
};

enum class Linkage : uint8_t { Internal, Extern, Visible, Weak, Common };

/// As in ".visible". That of Linkage::Internal is empty.
StringRef spelling(Linkage linkage);

/// A declaration in any state space. Operands name a function's registers by
/// Register, and everything else by its Variable.
class Variable : public SymbolOfKind<Symbol::Kind::Variable> {
public:
  using SymbolOfKind::SymbolOfKind;

  /// The size of an array that is written `[]`.
  static constexpr uint64_t unsized = ~uint64_t(0);
  static constexpr uint32_t notARange = ~uint32_t(0);

  uint32_t sourceOffset = 0;
  Linkage linkage = Linkage::Internal;
  StateSpace space = StateSpace::Generic;
  Type type = Type::None;
  uint8_t vectorWidth = 1;
  /// Zero for the type's own alignment.
  uint32_t alignment = 0;
  /// N, where the declaration is `name<N>`.
  uint32_t rangeCount = notARange;
  /// N + 1 for old PTX's `.const[N]`.
  uint8_t constantBank = 0;
  /// Whether a function declares it, or has it as a parameter.
  bool isLocal = false;
  /// Of a `.local` one: whether a thread never needs two at once, so that the levels of a recursion
  /// into which it has been inlined can share it.
  bool isNeverReentered = false;
  ArrayRef<uint64_t> dimensions;
  /// The content of `.attribute(...)`.
  ArrayRef<Directive> attributes;
  /// What follows the type: `.ptr` with its space and alignment, and unknown words.
  ArrayRef<Directive> qualifiers;
  DataList *initializer = nullptr;
  /// The register, if this declares a single one of a function.
  Register *reg = nullptr;
  /// The declaration `name<N>`, if this variable is one of its members.
  Variable *range = nullptr;

  bool isRange() const { return rangeCount != notARange; }
  /// The size of one array element.
  uint64_t elementSize() const { return uint64_t(byteSize(type)) * vectorWidth; }
  /// Nothing for an opaque type, or an array of no stated size.
  std::optional<uint64_t> size() const;
  uint64_t effectiveAlignment() const { return alignment ? alignment : elementSize(); }
};

/// A virtual register of one function.
class Register : public SymbolOfKind<Symbol::Kind::Register> {
public:
  Register(StringRef name, uint32_t id, Variable &declaration)
      : SymbolOfKind(name), id_(id), declaration_(&declaration) {}

  /// The index in Function::registers().
  uint32_t id() const { return id_; }
  Variable &declaration() const { return *declaration_; }
  Type type() const { return declaration_->type; }
  bool isVector() const { return declaration_->vectorWidth > 1; }

private:
  uint32_t id_;
  Variable *declaration_;
};

/// A predefined register. Its name includes the component, as in `%tid.x`.
class SpecialRegister : public SymbolOfKind<Symbol::Kind::SpecialRegister> {
public:
  SpecialRegister(StringRef name, SpecialRegisterInfo info) : SymbolOfKind(name), info(info) {}

  SpecialRegisterInfo info;
};

struct Signature {
  ArrayRef<Variable *> results;
  ArrayRef<Variable *> parameters;
  /// Whether the parameters end in `...`.
  bool hasEllipsis = false;
  /// What follows the parameters: `.noreturn`, `.maxntid`, `.pragma` and so on.
  ArrayRef<Directive> directives;

  /// The directive of that name, or null.
  const Directive *find(StringRef name) const;
  /// Whether it ends in `...` or in an array of no stated size.
  bool isVariadic() const;
};

/// A bit for each hierarchy of C++ classes. PTX has no such thing, so a tool that sees the source
/// chooses the bits, and they are not printed.
using HierarchySet = uint64_t;
inline constexpr HierarchySet anyHierarchy = ~HierarchySet(0);

/// `name: .callprototype ...`
class CallPrototype : public SymbolOfKind<Symbol::Kind::CallPrototype> {
public:
  using SymbolOfKind::SymbolOfKind;

  Signature signature;
  /// Those whose members a virtual call with this prototype can reach.
  HierarchySet hierarchies = anyHierarchy;
};

/// `name: .calltargets ...` or `name: .branchtargets ...`
class TargetList : public SymbolOfKind<Symbol::Kind::TargetList> {
public:
  using SymbolOfKind::SymbolOfKind;

  bool isForBranches = false;
  MutableArrayRef<Operand> targets;
};

/// A label inside a `.section`.
using SectionLabel = SymbolOfKind<Symbol::Kind::SectionLabel>;

} // namespace ptxopt
