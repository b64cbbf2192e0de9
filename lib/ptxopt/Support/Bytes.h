// Checked access to the bytes of little-endian binary files.
//
// `what` names the thing being read, as in "the section table", for the error message.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <bit>
#include <cassert>
#include <cstring>
#include <string>
#include <vector>

namespace ptxopt {

static_assert(std::endian::native == std::endian::little, "records are copied as they lie");

/// Whether `size` bytes at `offset` lie within the first `limit` bytes. Cannot overflow.
constexpr bool fitsWithin(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

Expected<StringRef> readBytes(StringRef data, uint64_t offset, uint64_t size, const Twine &what);

/// The NUL-terminated string at `offset`.
Expected<StringRef> readString(StringRef data, uint64_t offset, const Twine &what);

/// The record at a place that the caller has already checked.
template <class T> T recordAt(StringRef data, uint64_t offset) {
  assert(fitsWithin(offset, sizeof(T), data.size()));
  T record;
  std::memcpy(&record, data.data() + offset, sizeof(T));
  return record;
}

template <class T> Expected<T> readRecord(StringRef data, uint64_t offset, const Twine &what) {
  Expected<StringRef> bytes = readBytes(data, offset, sizeof(T), what);
  if (!bytes)
    return bytes.takeError();
  return recordAt<T>(*bytes, 0);
}

template <class T>
Expected<std::vector<T>> readRecords(StringRef data, uint64_t offset, uint64_t count,
                                     const Twine &what) {
  uint64_t size = count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
  Expected<StringRef> bytes = readBytes(data, offset, size, what);
  if (!bytes)
    return bytes.takeError();
  std::vector<T> records(count);
  llvm::copy(*bytes, reinterpret_cast<char *>(records.data()));
  return records;
}

template <class T> StringRef bytesOf(const T &record) {
  return {reinterpret_cast<const char *>(&record), sizeof(T)};
}

/// Overwrites a record at a place that the caller has already checked.
template <class T> void writeRecord(std::string &data, uint64_t offset, const T &record) {
  assert(fitsWithin(offset, sizeof(T), data.size()));
  std::memcpy(data.data() + offset, &record, sizeof(T));
}

/// Appends zeros until the size is a multiple of `alignment`.
void padTo(std::string &data, uint64_t alignment);

} // namespace ptxopt
