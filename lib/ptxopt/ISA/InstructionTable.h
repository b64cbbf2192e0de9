// Looks things up in Opcodes.def and Modifiers.def. Other layers ask a Mnemonic instead.

#pragma once

#include "ptxopt/ISA/Mnemonic.h"

namespace ptxopt::isa_table {

/// One row of Opcodes.def.
struct Form {
  Opcode opcode;
  StringRef modifiers;
  StringRef operands;
  /// A bit for each Effect.
  unsigned effects;

  /// Whether this is the row for what the table does not know.
  bool isWorstCase() const;
};

const Form &worstCase();
const Form &findForm(Opcode opcode, ArrayRef<StringRef> modifiers);

Opcode parseOpcode(StringRef text);
std::optional<Modifier> parseModifier(StringRef text);
/// Whether `text` is one of the modifiers of PTX that have no enumerator.
bool isOtherModifier(StringRef text);

} // namespace ptxopt::isa_table
