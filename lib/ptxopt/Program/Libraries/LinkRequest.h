// What the loader asks of ptxopt-link, and what it gets. Neither holds an address, so an answer
// serves every process that has loaded the same files in the same way.
//
// Both come from one installation, and the cache's keys have its version, so this is no stable
// format.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <set>
#include <string>
#include <vector>

namespace ptxopt {

struct LinkRequest {
  struct File {
    /// Its LibraryRecord.
    std::string record;
    /// For each of LibraryRecord::symbols, the file whose definition the host's loader has chosen.
    std::vector<size_t> owners;
  };
  std::vector<File> files;
  /// The unit whose kernel is launched.
  size_t file = 0, unit = 0;
  /// The GPU's compute capability, as in 90.
  unsigned gpu = 0;
  /// Whether the code may tell vtables apart by the low halves of their addresses.
  bool comparesLowHalves = true;

  /// Its key in the cache. It has all that the answer depends on, but for the release of ptxas.
  std::string cacheKey() const;
};

/// The answer's file has the name of the request's, and this.
inline constexpr const char *answerSuffix = ".answer";

struct LinkAnswer {
  /// A number that only the running program knows. It is that of `kind`, plus `addend`.
  struct Value {
    enum class Kind : uint8_t {
      /// The address of symbol `index` of `file`. For Contents, the word at that plus `addend`.
      Symbol,
      Contents,
      /// The file's unique addresses.
      Unique,
      /// Range `index` of HostValue::Range.
      RangeBegin,
      RangeSize,
      /// Place `index` of `unit` of the file. If a vtable's is empty, this is as Reserved.
      Variable,
      Vtable,
      /// `size` bytes of addresses that are the same for one `name` and file, and serve no other.
      Reserved,
    };
    Kind kind = {};
    size_t file = 0, unit = 0, index = 0;
    int64_t addend = 0;
    std::string name = {};
    uint64_t size = 0;
    bool isComparedByLowHalf = false;
  };
  struct Patch {
    size_t offset;
    bool isText;
    /// An index in `values`.
    size_t value;
  };

  /// Empty if no kernel of the unit reaches anything new.
  std::set<std::string> kernels;
  std::string fatbin;
  std::vector<Value> values;
  std::vector<Patch> patches;
  /// Those that have a unit with no PTX for the GPU.
  std::set<size_t> filesWithoutPtx;
};

void describeFields(LinkRequest &request, auto &&field) {
  field("files", request.files);
  field("file", request.file);
  field("unit", request.unit);
  field("gpu", request.gpu);
  field("comparesLowHalves", request.comparesLowHalves);
}

void describeFields(LinkRequest::File &file, auto &&field) {
  field("record", file.record);
  field("owners", file.owners);
}

void describeFields(LinkAnswer &answer, auto &&field) {
  field("kernels", answer.kernels);
  field("fatbin", answer.fatbin);
  field("values", answer.values);
  field("patches", answer.patches);
  field("filesWithoutPtx", answer.filesWithoutPtx);
}

void describeFields(LinkAnswer::Value &value, auto &&field) {
  field("kind", value.kind);
  field("file", value.file);
  field("unit", value.unit);
  field("index", value.index);
  field("addend", value.addend);
  field("name", value.name);
  field("size", value.size);
  field("isComparedByLowHalf", value.isComparedByLowHalf);
}

void describeFields(LinkAnswer::Patch &patch, auto &&field) {
  field("offset", patch.offset);
  field("isText", patch.isText);
  field("value", patch.value);
}

} // namespace ptxopt
