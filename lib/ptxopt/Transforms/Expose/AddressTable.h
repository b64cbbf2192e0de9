// Reads and writes, in the IR, the table whose layout Runtime/fnaddr.h gives.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Runtime/fnaddr.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

struct AddressEntry {
  std::string name;
  PtxoptSymbolKind kind;
  /// Null if it is listed as having no address.
  Symbol *symbol = nullptr;
  /// Of a variable. Those of functions are filled in once they are assembled.
  uint64_t size = 0;
};

bool isAddressTableName(StringRef name);

/// Where an entry, and so its address, lies in a table.
uint64_t entryOffset(uint64_t index);

/// The tables that the module defines. One that was linked from units has several.
SmallVector<Variable *, 1> addressTables(const Module &module);

/// The functions whose addresses the host can read. They must be neither numbered nor removed.
llvm::DenseSet<Function *> exposedFunctions(const Module &module);

/// Fails if the table is damaged, or of another version.
Expected<std::vector<AddressEntry>> readAddressTable(const Module &module, const Variable &table);

/// Gives `table` its type and its initializer.
void writeAddressTable(Module &module, Variable &table, ArrayRef<AddressEntry> entries);

/// Takes the entry's address away, and warns of it.
void withholdAddress(AddressEntry &entry, StringRef reason, Location where,
                     DiagnosticEngine &diagnostics);

/// Defines the index of the named tables, which other units define.
void addAddressTableIndex(Module &module, ArrayRef<std::string> tableNames);

} // namespace ptxopt
