// The host side of the program, as the nvcc wrapper found it in the host's object code.
//
// It covers one unit while that is compiled, and the whole program or library at the link.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ptxopt {

class Function;
class Symbol;

struct HostSymbol {
  /// Mangled, as the host spells it.
  std::string name;
  /// The id of the unit, if the symbol is local to one.
  std::string unit = {};
  /// In a link at load time: the index of the program or shared library that has it.
  size_t file = 0;

  /// A link at load time takes the variables and vtables of loaded modules for symbols too. For
  /// their unit they have this and its index in the file.
  static constexpr char placeMark = '@';
  bool isPlace() const { return unit.starts_with(placeMark); }

  auto operator<=>(const HostSymbol &) const = default;
};

struct HostFunction {
  HostSymbol symbol;
  /// The same for the host's and the device's version of a function, whose mangled names may
  /// differ (see EntityKeys). Empty if nothing could match it.
  std::string key = {};
  /// Whether host code or data, other than a vtable, holds its address.
  bool isAddressTaken = false;
  /// Whether it is the stub that stands for a `__device__` function, and exits if it is called.
  bool isStub = false;
  /// Its device version, or null if it is host-only. While a unit is compiled this lies in a
  /// module of its own, since the unit's module lacks the functions that only the host names.
  /// Where both have it, the names are the same.
  Function *device = nullptr;
  /// In a linked program, if no unit has a device version: what follows its name in a stop.
  std::string whyNotCallable = {};
  /// Whether the unit declares a device function of its plain name. It is set only for checks, and
  /// stands in for a `device` that was not worth compiling.
  bool isDeclaredForDevice = false;

  bool mayRunOnDevice() const { return device || isDeclaredForDevice; }
};

struct HostVtable {
  struct Word {
    /// An offset. Zero for a slot, and for the type information.
    int64_t number = 0;
    /// Of a slot: an index in HostProgram::functions.
    std::optional<size_t> function = {};

    bool operator==(const Word &) const = default;
  };

  HostSymbol symbol;
  std::vector<Word> words = {};
  /// Whether host code stores it in an object.
  bool isUsed = false;
  /// Whether a slot is pure, so that no complete object has this vtable.
  bool isAbstract = false;
  bool hasVirtualBases = false;
  /// Whether a class derives from this one, whose constructor then uses the vtable for a moment.
  /// Known only while the unit is compiled, and from its type information.
  bool isBase = false;
  /// Whether the unit has it only because ptxopt asked the host's compiler for it.
  bool isRequested = false;
  /// In a linked program: whether the module's constructors store its address, in place of that of
  /// their own vtable.
  bool isStoredByDevice = false;

  // The rest is for a class that has other slots on the device. In a linked program `words` then
  // has the device's words around the host's address points, as far as they fit.

  /// What a pointer to a virtual member means by some slot.
  struct MemberSlot {
    /// An index in `deviceWords`, if the device has that function.
    std::optional<size_t> word;
    /// Whether each side may make such a pointer, and means another function.
    bool isAmbiguous = false;
  };
  std::vector<Word> deviceWords = {};
  /// The indices of the words that an object may point to, on each side.
  std::vector<size_t> hostPoints = {}, devicePoints = {};
  /// For each of those.
  std::vector<std::vector<MemberSlot>> memberSlots = {};

  /// The indices of the words that an object may point to.
  std::vector<size_t> addressPoints() const;
  /// For a class whose layout on the device is not known. A call through it then stops.
  void forgetSlots() {
    words.assign(words.size(), {});
    hasVirtualBases = false;
  }
};

/// A constant that holds the addresses of functions, as a table of operations does in C.
struct HostTable {
  HostSymbol symbol;
  uint64_t wordCount = 0;
  std::set<HostSymbol> functions = {};
};

/// The run-time type information of an object file or a program.
struct HostTypes {
  struct Base {
    HostSymbol type;
    /// Of a virtual base: where its offset is, from the vtable pointer.
    int64_t offset = 0;
    bool isVirtual = false, isPublic = false;
  };
  struct Type {
    /// Its `std::type_info`.
    HostSymbol symbol;
    /// See HostFunction::key.
    std::string key = {};
    /// Whether it is a class that this file defines the information of. If so, it has these bases.
    bool isDescribed = false;
    std::vector<Base> bases = {};
  };
  struct Vtable {
    HostSymbol symbol;
    /// That of its class.
    std::string key = {};
    /// The rest is empty under -fno-rtti.
    HostSymbol type = {};
    /// Its words, with zero for each address, and the indices of those that an object may point to.
    std::vector<int64_t> numbers = {};
    std::vector<size_t> points = {};
  };

  std::vector<Type> types;
  std::vector<Vtable> vtables;
  /// The vtables that it uses and leaves to other files.
  std::vector<std::string> foreignVtables;
  /// Of a unit: what its host code may do with an object. See VirtualCalls::called.
  std::set<std::string> calls;
  /// Of a unit: whether one of its classes has other data members on the device.
  bool hasOtherData = false;
};

/// A 64-bit number that only the running program knows.
struct HostValue {
  enum class Kind : uint8_t {
    /// The address of `symbol`, plus `number`.
    Address,
    /// The address of byte `number` of an array that serves no other purpose. No function, and no
    /// such value of another module, has it.
    Unique,
    /// Where range `number` of host memory begins, and its size.
    RangeBegin,
    RangeSize,
    /// The word that lies `number` bytes into the constant `symbol`.
    Contents,
  };
  /// The ranges, as they are when the module is registered.
  enum Range : uint8_t {
    /// All of the program or shared library that holds this module.
    OwnFile,
    /// From address 0 to the end of the main program's read-only data.
    LowMemory,
    /// A range that covers the read-only data of all shared libraries, and more.
    Libraries,
    /// The code and read-only data, vtables included, of each loaded file. Unused ones are empty.
    FirstFile,
    RangeCount = 128,
  };

  Kind kind;
  int64_t number = 0;
  HostSymbol symbol = {};
  /// In placeholders(), if calls know `symbol` by its address: a digest of what they then reach.
  uint64_t target = 0;

  auto operator<=>(const HostValue &) const = default;
};

class HostProgram {
public:
  /// Those whose address is taken or that fill a slot. In a linked program also those that it
  /// exports, whose address another module may take.
  std::vector<HostFunction> functions;
  std::vector<HostVtable> vtables;
  std::vector<HostTable> tables;
  /// Of a unit with portable-calls. Early records have none.
  std::optional<HostTypes> types;
  /// Of a unit: the functions that it defines with `__attribute__((weak))`.
  std::vector<std::string> weakFunctions;
  /// The plain names of the classes that may have other slots on the device, and those of their
  /// vtables there that are known, each under the name of the host's.
  std::vector<std::string> classesThatDiffer;
  std::vector<HostVtable> deviceVtables;
  /// With those: the plain names of the virtual members to which each side may make a pointer.
  std::vector<std::string> hostMembers, deviceMembers;
  /// The slots that the host's pointers to those members hold, where the unit could tell. They
  /// are by the NamePart::path of the class, and then by the member's plain name.
  std::map<std::string, std::map<std::string, std::set<size_t>>> hostSlots;
  /// In a linked program: the bases of the device's classes, by such paths.
  std::map<std::string, std::set<std::string>> bases;
  /// Whether some vtables are left out, since their slots hold distances and not addresses.
  bool hasRelativeVtables = false;
  /// Whether this is all of a program or shared library, and not one unit.
  bool isLinked = false;
  /// In a linked program: words for each indirect call, by its Instruction::sourceOffset.
  std::map<uint32_t, std::string> callSites;
  /// Those that have no target, and store their pointer for the stop.
  std::set<uint32_t> callsThatStore;
  /// The offsets of what virtual functions load from their own objects, which the GPU can reach.
  std::set<uint32_t> loadsOfThis;
  /// Each is a pointer that a call might meet, and the one of `functions` that a stop then names.
  /// It is the function's address, or that of its slot in a vtable.
  std::vector<std::pair<HostValue, size_t>> culprits;
  /// There too: where a trial link put each symbol. The real link may differ.
  std::map<std::string, uint64_t> trialAddresses;

  /// There too: what a pointer to each function holds, which all modules of the program agree on.
  std::map<const Function *, HostValue> values;
  /// None of those, in any module, is a Unique value from this number on.
  int64_t firstFreeNumber = 0;
  /// Whether objects pass between this module and another of the program, so that a vtable pointer
  /// may lead to device memory that the module does not know.
  bool sharesVtables = false;
  /// Whether a call with no target may get one from another file, when that is loaded.
  bool mayMeetOtherFiles = false;
  /// Whether no two addresses in its vtables have the same low 32 bits. That is so within a
  /// program, and the loader checks it of those in `comparedByLowHalf`.
  bool hasDistinctLowHalves = false;
  std::set<HostValue> comparedByLowHalf;
  /// Where passes have put the vtables that they gathered in one variable.
  std::map<const Symbol *, std::pair<Symbol *, int32_t>> pooledVtables;
  /// The variables and vtables whose addresses other files find in the table `placesName`. A null
  /// one gives a zero.
  std::vector<Symbol *> places;
  std::string placesName;
  /// Once that is added: where those lie that are in the module's pool of vtables, by their index.
  std::map<size_t, uint64_t> offsetsOfPlaces;
  /// In a link at load time: the variables that lie in a module which is loaded already.
  std::map<const Symbol *, HostSymbol> boundVariables;

  /// As in nvcc's own pointers, the low bits are free for tags.
  static constexpr int64_t functionAlignment = 8;
  /// A function that is not in `values` gets one there.
  HostValue valueOf(const Function &function);

  /// Makes the words for one of `callSites` say that its stop also serves a further call.
  void noteFurtherCall(uint32_t site, uint32_t further);

  /// Whether each index in it is within its list.
  bool isSound() const;
  bool hasVirtualBases() const;
  /// Whether a vtable or a member function, by its mangled name, is of one of `classesThatDiffer`.
  bool mayHaveOtherSlots(StringRef vtableOrMember) const;
  /// Whether that vtable may be for the class with the path `base`, or for one derived from it.
  bool mayDerive(StringRef vtable, StringRef base) const;
  /// Whether device code could read it, to call a virtual function or to find a virtual base.
  bool mayBeReadOnDevice(const HostVtable &vtable) const;
  bool mayBeReadOnDevice(const HostTable &table) const;

  /// An integer to put in the initializer of a `.u64` or `.b64` variable, and nowhere else. Before
  /// the module is registered, start-up code replaces it with the value, in cubins and in PTX.
  uint64_t placeholderFor(const HostValue &value);
  uint64_t addressOf(const HostSymbol &symbol, int64_t offset = 0) {
    return placeholderFor({HostValue::Kind::Address, offset, symbol});
  }
  const std::map<uint64_t, HostValue> &placeholders() const { return placeholders_; }

  /// Of a unit: those that are neither taken nor in a slot, which only a kernel's pointer needs.
  std::vector<const HostFunction *> requestedFunctions() const;

private:
  std::map<uint64_t, HostValue> placeholders_;
};

} // namespace ptxopt
