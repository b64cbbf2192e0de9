#include "ptxopt/ISA/InstructionTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace ptxopt {
namespace {

constexpr unsigned bit(Effect effect) { return 1U << static_cast<unsigned>(effect); }

/// The sets of effects that Opcodes.def names.
enum Effects : unsigned {
  Pure = 0,
  Reads = bit(Effect::ReadsMemory),
  Writes = bit(Effect::WritesMemory),
  Convergent = bit(Effect::Convergent),
  SideEffect = bit(Effect::SideEffect),
  ReadsCarry = bit(Effect::ReadsCarry),
  WritesCarry = bit(Effect::WritesCarry),
  Terminator = bit(Effect::Terminator),
  Ordered = bit(Effect::Synchronizes) | SideEffect,
  WarpWide = Convergent | SideEffect,
  /// Memory may be seen by others, and may look different afterwards.
  Communicates = Reads | Writes | Ordered,
  Collective = Communicates | Convergent,
  Anything = Collective | ReadsCarry | WritesCarry,
};

/// In the order of Opcode.
constexpr isa_table::Form opcodeRows[] = {
    {Opcode::Unknown, "", "|x*", Anything},
    {Opcode::Marker, "", "|u*", Pure},
#define PTX_OPCODE(Name, Spelling, Operands, Effects) {Opcode::Name, "", Operands, Effects},
#include "ptxopt/ISA/Opcodes.def"
};

constexpr isa_table::Form formRows[] = {
#define PTX_FORM(Name, Modifiers, Operands, Effects) {Opcode::Name, Modifiers, Operands, Effects},
#include "ptxopt/ISA/Opcodes.def"
};

constexpr llvm::StringLiteral opcodeSpellings[] = {
    "",
    "",
#define PTX_OPCODE(Name, Spelling, Operands, Effects) Spelling,
#include "ptxopt/ISA/Opcodes.def"
};

constexpr llvm::StringLiteral modifierSpellings[] = {
#define PTX_MODIFIER(Name, Spelling) Spelling,
#include "ptxopt/ISA/Modifiers.def"
};

/// Without their qualifiers, and with `#` for any number. Each is followed by a blank.
constexpr llvm::StringLiteral otherModifiers =
    // Arithmetic, bits and conversions
    ".NaN .abs .xorsign .oob .satfinite .noftz .pack .shiftamt .l .r .f#e .b#e .rc# .ecl .ecr "
    ".finite .infinite .number .notanumber .normal .subnormal .po .shr# "
    // Memory, copies and fences
    ".L# .level .fractional .range .cvt .tensormap .ld_reduce .st .acc .mbarrier .reduce .tensor "
    ".prefetch .commit_group .wait_group .wait_all .bulk_group .read .noinc .multicast .cp_mask "
    ".tile .im#col .im#col_no_offs .#d .proxy .alias .gl .mbarrier_init .sync_restrict .replace "
    ".cp_fenceproxy .b# .global_address .rank .box_dim .global_dim .global_stride .element_stride "
    ".elemtype .interleave_layout .swizzle_mode .swizzle_atomicity .fill_mode "
    // Barriers and warps
    ".init .inval .arrive_drop .expect_tx .complete_tx .test_wait .try_wait .pending_count .parity "
    ".noComplete .wait .popc .all .any .ballot .up .down .bfly .launch_dependents .try_cancel "
    ".query_cancel .is_canceled .get_first_ctaid .mask "
    // Textures and surfaces
    ".a#d .#dms .a#dms .cube .acube .base .grad .g .p .trap .zero .width .height .depth "
    ".channel_data_type .channel_order .normalized_coords .array_size .num_mipmap_levels "
    ".num_samples .force_unnormalized_coords .filter_mode .addr_mode_# .memory_layout "
    // Matrices
    ".a .b .c .d .load .store .mma .mma_async .fence .row .col .trans .sp .m#n# .m#n#k# .x# .kind "
    ".block_scale .scale_vec .block# .b#x# .b#x#_p# .alloc .dealloc .relinquish_alloc_permit .ld "
    ".cp .shift .commit .cta_group .#x#b .#x#bx# .unpack .warpx# .ws .ashift .collector ";

StringRef withoutQualifier(StringRef modifier) { return modifier.take_front(modifier.find(':')); }

bool hasAll(ArrayRef<StringRef> modifiers, StringRef wanted) {
  return llvm::all_of(llvm::split(wanted.drop_front(), '.'), [&](StringRef name) {
    return llvm::any_of(modifiers, [&](StringRef modifier) {
      return withoutQualifier(modifier).drop_front() == name;
    });
  });
}

} // namespace

StringRef spelling(Opcode opcode) { return opcodeSpellings[static_cast<size_t>(opcode)]; }

StringRef spelling(Modifier modifier) { return modifierSpellings[static_cast<size_t>(modifier)]; }

namespace isa_table {

bool Form::isWorstCase() const { return operands == worstCase().operands; }

const Form &worstCase() { return opcodeRows[static_cast<size_t>(Opcode::Unknown)]; }

const Form &findForm(Opcode opcode, ArrayRef<StringRef> modifiers) {
  for (const Form &form : formRows)
    if (form.opcode == opcode && hasAll(modifiers, form.modifiers))
      return form;
  return opcodeRows[static_cast<size_t>(opcode)];
}

Opcode parseOpcode(StringRef text) {
  return llvm::StringSwitch<Opcode>(text)
      .Case("", Opcode::Marker)
#define PTX_OPCODE(Name, Spelling, Operands, Effects) .Case(Spelling, Opcode::Name)
#include "ptxopt/ISA/Opcodes.def"
      .Default(Opcode::Unknown);
}

std::optional<Modifier> parseModifier(StringRef text) {
  const auto *found = llvm::find(modifierSpellings, text);
  if (found == std::end(modifierSpellings))
    return std::nullopt;
  return static_cast<Modifier>(found - std::begin(modifierSpellings));
}

bool isOtherModifier(StringRef text) {
  text = withoutQualifier(text);
  if (parseModifier(text))
    return true;
  std::string shape;
  for (char character : text) {
    if (!llvm::isDigit(character))
      shape += character;
    else if (!shape.ends_with('#'))
      shape += '#';
  }
  return otherModifiers.contains(shape + ' ');
}

} // namespace isa_table
} // namespace ptxopt
