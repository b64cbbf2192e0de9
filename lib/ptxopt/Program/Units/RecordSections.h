// How a unit's record lies in a host object.
//
// It is the magic, the version and two sizes, and then a zstd frame with the fields that
// RecordFields.h names. Its section is one that linkers leave out of a program, which thus holds no
// PTX that its owner did not ask for. A hash of the record, its key, goes into another section that
// they keep, and so tells which units a link has taken.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"

namespace ptxopt {

/// C++ that puts the record into the object that it is compiled into.
Expected<std::string> recordSource(const UnitRecord &record);

/// For a record that is known only once its object exists: C++ that makes room for it, and for the
/// array of the addresses of the unit's local symbols.
std::string roomForRecordSource(StringRef unit);
/// Such an object, with both filled in.
Expected<std::string> withRecord(const ElfFile &object, const UnitRecord &record);

bool hasRecords(const ElfFile &object);

/// The name is for messages.
Expected<std::vector<UnitRecord>> readUnitRecords(const ElfFile &object, StringRef name);

/// Those of the units that a link has taken from its `inputs`.
Expected<std::vector<UnitRecord>> readLinkedRecords(const ElfFile &linked, StringRef name,
                                                    ArrayRef<std::string> inputs);

} // namespace ptxopt
