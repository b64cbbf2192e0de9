// A fat binary: the container that holds one module's PTX and cubins. docs/reference/formats.md has
// the layout.

#pragma once

#include "ptxopt/Binary/Compression.h"

#include <memory>
#include <vector>

namespace llvm {
class MemoryBuffer;
} // namespace llvm

namespace ptxopt {

/// Other values occur. Such entries are copied as they are.
enum class EntryKind : uint16_t { None = 0, Ptx = 1, Cubin = 2, LtoIr = 8 };

/// "ptx", "cubin", "lto", or as in "kind16".
std::string spelling(EntryKind kind);

/// The fixed part of an entry's header, as it lies in the file. Offsets count from its start.
struct FatbinEntryHeader {
  EntryKind kind;
  uint16_t version;
  uint32_t headerSize;
  uint64_t payloadSize;
  uint32_t compressedSize;
  uint32_t optionsOffset;
  uint16_t minorVersion;
  uint16_t majorVersion;
  uint32_t smNumber;
  uint32_t identifierOffset;
  uint32_t identifierSize;
  uint64_t flags;
  uint64_t reserved;
  uint64_t uncompressedSize;
};

/// Refers to the bytes that it was parsed from.
class FatbinEntry {
public:
  /// Reads the entry that starts at `offset`.
  static Expected<FatbinEntry> parse(StringRef data, uint64_t offset, const Twine &name);

  /// The bytes of a new entry. `architecture` is as in "sm_90a".
  static Expected<std::string> createPtx(StringRef text, StringRef architecture,
                                         unsigned majorVersion, unsigned minorVersion,
                                         StringRef ptxasOptions, Compression compression);
  static Expected<std::string> createCubin(StringRef cubin, StringRef architecture,
                                           Compression compression);

  StringRef bytes() const { return bytes_; }
  EntryKind kind() const { return header_.kind; }
  /// As in "sm_90a", for PTX too.
  std::string architecture() const;
  Compression compression() const;
  /// The size of the contents.
  uint64_t size() const;
  uint64_t storedSize() const { return payload_.size(); }
  /// Whether it was compiled with -G.
  bool isDebug() const;
  /// The source file's name, if it was recorded.
  StringRef identifier() const { return identifier_; }
  /// For PTX, the options that ptxas was given, and that the driver's compiler gets.
  StringRef options() const { return kind() == EntryKind::Cubin ? "" : options_.trim(); }

  /// The PTX or the cubin, in a buffer called `name`. PTX ends in one or more NULs.
  Expected<std::unique_ptr<llvm::MemoryBuffer>> contents(const Twine &name) const;
  /// The bytes of an entry like this one, compressed in the same way, with other contents.
  Expected<std::string> withCubin(StringRef cubin) const;
  Expected<std::string> withPtx(StringRef text, unsigned majorVersion, unsigned minorVersion) const;

private:
  FatbinEntryHeader header_ = {};
  StringRef bytes_;
  StringRef payload_;
  StringRef identifier_;
  StringRef options_;
};

/// Refers to the bytes that it was parsed from.
class Fatbin {
public:
  static bool hasMagic(StringRef bytes);
  /// Reads the fat binary at the start of `bytes`.
  static Expected<Fatbin> parse(StringRef bytes);
  /// Reads data that holds nothing but fat binaries and zero fill.
  static Expected<std::vector<Fatbin>> parseAll(StringRef bytes);
  /// Finds the well-formed fat binaries among other data.
  static std::vector<Fatbin> search(StringRef bytes);

  /// The bytes of a new fat binary, from those of its entries.
  static std::string create(ArrayRef<StringRef> entries);

  StringRef bytes() const { return bytes_; }
  ArrayRef<FatbinEntry> entries() const { return entries_; }
  /// The bytes of a fat binary with this one's header and other entries.
  std::string withEntries(ArrayRef<StringRef> entries) const;

private:
  StringRef bytes_;
  std::vector<FatbinEntry> entries_;
};

} // namespace ptxopt
