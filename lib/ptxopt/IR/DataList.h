// The values of an initializer or of a debug section.

#pragma once

#include "ptxopt/IR/Operand.h"

#include <vector>

namespace ptxopt {

class Variable;

/// A flat sequence of values and punctuation. Numbers take two or three bytes
/// each, since one initializer can hold millions. All other values are ordinary
/// operands, which a pass may replace.
class DataList {
public:
  enum class Entry : uint8_t {
    Value,
    /// The braces of an initializer.
    Open,
    Close,
    /// In a section, the start of a line such as `.b8 1, 2`. Its operand is a Word.
    Line,
    /// In a section, the definition of a SectionLabel.
    Label,
  };

  void append(Operand value);
  void open() { bytes_.push_back(tag(Entry::Open)); }
  void close() { bytes_.push_back(tag(Entry::Close)); }
  void startLine(Type type);
  void defineLabel(Symbol &label);

  /// The values that are not numbers, and the labels.
  MutableArrayRef<Operand> symbolicValues() { return symbolic_; }
  ArrayRef<Operand> symbolicValues() const { return symbolic_; }

  void forEach(function_ref<void(Entry, const Operand &)> visit) const;

private:
  /// Values are tagged with their kind and flags instead, above these.
  static uint8_t tag(Entry entry) { return static_cast<uint8_t>(entry); }

  std::vector<uint8_t> bytes_;
  std::vector<Operand> symbolic_;
};

/// Calls `visit` on each value that the initializer spells out, with its offset in bytes.
void forEachInitialValue(const Variable &variable,
                         function_ref<void(uint64_t offset, const Operand &)> visit);

} // namespace ptxopt
