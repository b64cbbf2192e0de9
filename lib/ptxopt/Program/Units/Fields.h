// Writes and reads a record as MessagePack, from one description of its fields:
//
//   void describeFields(Point &point, auto &&field) {
//     field("x", point.x);
//     field("y", point.y);
//   }
//
// A record is a map from those names to values. A reader skips the names that it does not know, and
// leaves the fields that are missing as they are, so a field can be added with no new version.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <ranges>

namespace ptxopt {

namespace fields {

using llvm::msgpack::Type;

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };

class Writer {
public:
  explicit Writer(raw_ostream &os) : out_(os) {}

  template <class T> void write(const T &value) {
    if constexpr (std::same_as<T, std::string>) {
      out_.write(llvm::MemoryBufferRef(value, {}));
    } else if constexpr (Number<T>) {
      out_.write(static_cast<int64_t>(value));
    } else if constexpr (Optional<T>) {
      value ? write(*value) : out_.writeNil();
    } else if constexpr (Map<T>) {
      out_.writeMapSize(value.size());
      for (const auto &[key, mapped] : value) {
        write(key);
        write(mapped);
      }
    } else if constexpr (std::ranges::range<T>) {
      out_.writeArraySize(value.size());
      for (const auto &element : value)
        write(element);
    } else {
      // One description serves both directions, and so cannot take a constant.
      auto &record = const_cast<T &>(value);
      uint32_t count = 0;
      describeFields(record, [&](StringRef, const auto &) { ++count; });
      out_.writeMapSize(count);
      describeFields(record, [&](StringRef name, const auto &field) {
        out_.write(name);
        write(field);
      });
    }
  }

private:
  llvm::msgpack::Writer out_;
};

/// Its functions return false if the bytes are damaged.
class Reader {
public:
  explicit Reader(StringRef bytes) : in_(bytes) {}

  template <class T> bool read(T &value) { return advance() && readCurrent(value); }

private:
  template <class T> bool readCurrent(T &value) {
    if constexpr (std::same_as<T, std::string>) {
      if (!is(Type::Binary))
        return false;
      value = current_.Raw;
      return true;
    } else if constexpr (Number<T>) {
      value = static_cast<T>(current_.Int);
      return is(Type::Int) || is(Type::UInt);
    } else if constexpr (Optional<T>) {
      return is(Type::Nil) || readCurrent(value.emplace());
    } else if constexpr (Map<T>) {
      return repeat(Type::Map, [&] {
        typename T::key_type key{};
        return read(key) && read(value[key]);
      });
    } else if constexpr (std::ranges::range<T>) {
      return repeat(Type::Array, [&] {
        typename T::value_type element{};
        bool isSound = read(element);
        value.insert(value.end(), std::move(element));
        return isSound;
      });
    } else {
      return repeat(Type::Map, [&] { return readField(value); });
    }
  }

  template <class T> bool readField(T &record) {
    if (!advance() || !is(Type::String))
      return false;
    StringRef wanted = current_.Raw;
    std::optional<bool> isSound;
    describeFields(record, [&](StringRef name, auto &field) {
      if (name == wanted)
        isSound = read(field);
    });
    return isSound ? *isSound : skipValue();
  }

  bool is(Type type) const { return current_.Kind == type; }
  bool advance();
  bool skipValue();
  /// Calls `readOne` for each element of the current array or map.
  bool repeat(Type type, function_ref<bool()> readOne);

  llvm::msgpack::Reader in_;
  llvm::msgpack::Object current_;
};

} // namespace fields

template <class T> std::string packFields(const T &value) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  fields::Writer(os).write(value);
  return bytes;
}

/// Nothing if the bytes are damaged.
template <class T> std::optional<T> unpackFields(StringRef bytes) {
  T value{};
  return fields::Reader(bytes).read(value) ? std::optional(std::move(value)) : std::nullopt;
}

} // namespace ptxopt
