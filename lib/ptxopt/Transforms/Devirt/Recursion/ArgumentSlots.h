// The arguments that go round a loop to the function that it starts next. All such functions share
// the places for them. With places of their own, those of each would take registers all the time.

#pragma once

#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"

#include <map>

namespace ptxopt {

class ArgumentSlots {
public:
  explicit ArgumentSlots(Mailboxes &mailboxes) : mailboxes_(mailboxes) {}

  /// All are added before any code is made.
  void add(Function &member, Function &body);

  /// From the mailboxes of a body to the slots, and back.
  void pass(Builder &builder, const Function &body) const;
  void receive(Builder &builder, const Function &body) const;
  /// See Mailboxes::clearAll.
  void clear(Builder &builder) const;

private:
  struct Slot {
    Type type;
    Variable *variable;
    /// For each body that uses it: the part of its mailboxes.
    std::map<const Function *, Operand> fields = {};
  };

  Mailboxes &mailboxes_;
  std::vector<Slot> slots_;
};

} // namespace ptxopt
