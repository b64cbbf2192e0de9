// What a pointer to each device function holds, in every module of the program.
//
// Functions of different units get one value only if they are one function:
//
// - A name with external linkage stands for one function, however its copies were compiled.
// - The name of a lambda or local class does not show whether the function around it is `static`.
//   Those are one only if their code agrees too, and never inside a kernel.
// - No program compares virtual functions, so they too are one only if their code agrees.
//
// The value is the address of the function's host version if it has one, and otherwise a host
// address that nothing else has.

#pragma once

#include "ptxopt/Program/Join/UnitCode.h"

namespace ptxopt {

/// Whether all units that have a `.shared` variable of this name mean the same.
bool isSharedByUnits(const Variable &variable, const Module &module);

class FunctionValues {
public:
  FunctionValues(const ProgramFacts &facts, bool hasSeveralUnits)
      : facts_(facts), hasSeveralUnits_(hasSeveralUnits) {}

  /// Gives values to all the functions whose address the unit or the host may take. Call it for all
  /// units, and then finish().
  void add(const UnitCode &code);
  void finish();

  /// By the name of each function.
  using Table = std::map<std::string, HostValue>;
  Table tableOf(const UnitCode &code) const;
  /// In place of those two, for a link at load time: memory may hold the values that the unit's own
  /// link has given.
  void adopt(const UnitCode &code, const Table &given);
  /// The numbers from here on are then those of no file.
  static constexpr int64_t firstNumberAtLoad = 1 << 30;

  /// `function` is its name in `code`. Null if nothing takes its address.
  const HostValue *find(const UnitCode &code, StringRef function) const;
  /// No value is a HostValue::Kind::Unique from here on.
  int64_t firstFreeNumber() const { return next_; }

private:
  std::string keyOf(const UnitCode &code, Function &function, bool isVirtual) const;

  const ProgramFacts &facts_;
  bool hasSeveralUnits_;
  /// By key. Those with no host address get their numbers at the end, in the order of `keys_`.
  llvm::StringMap<std::optional<HostValue>> values_;
  std::vector<StringRef> keys_;
  std::map<const UnitCode *, llvm::StringMap<StringRef>> keysByName_;
  int64_t next_ = 0;
};

} // namespace ptxopt
