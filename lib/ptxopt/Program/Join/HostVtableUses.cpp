#include "ptxopt/Program/Join/HostVtableUses.h"

#include "ptxopt/Host/Emit/Patching.h"
#include "ptxopt/Host/Source/VirtualCalls.h"
#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Program/Units/RecordSections.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/Support/Path.h"

namespace ptxopt {

static bool isRuntimeLibrary(StringRef path) {
  StringRef name = llvm::sys::path::filename(path);
  return llvm::any_of(ArrayRef<StringRef>{"libcudart", "libcudadevrt", "libculibos", "libstdc++",
                                          "libptxopt", "libgcc_s", "libcuda."},
                      [&](StringRef prefix) { return name.starts_with(prefix); });
}

/// Thrust and CUB bring in NVTX, which opens only a profiler's library.
static Expected<bool> opensLibrary(const ElfFile &object) {
  auto symbols = object.symbols();
  if (!symbols)
    return symbols.takeError();
  auto open = llvm::find_if(*symbols, [](const ElfSymbol &each) { return each.name == "dlopen"; });
  if (open == symbols->end() || object.header().e_type != elf::ET_REL || !open->isUndefined())
    return open != symbols->end();
  size_t index = open - symbols->begin();
  for (const ElfSection &table : object.sections()) {
    if (table.header.sh_type != elf::SHT_RELA || table.name.starts_with(".rela.text.nvtxInit"))
      continue;
    auto relocations = object.relocations(table);
    if (!relocations)
      return relocations.takeError();
    if (llvm::any_of(*relocations, [&](const ElfRelocation &each) { return each.symbol == index; }))
      return true;
  }
  return false;
}

bool opensLibraries(ArrayRef<std::string> inputs) {
  bool found = false;
  auto visit = [&](const ElfFile &object, StringRef) -> Error {
    Expected<bool> opens = opensLibrary(object);
    found |= opens && *opens;
    return opens.takeError();
  };
  for (const std::string &input : inputs)
    if (!found && !isRuntimeLibrary(input))
      llvm::consumeError(forEachObject(input, visit));
  return found;
}

/// Whether the program has C++ for the host of which no record tells, or is a library for such
/// code.
static bool hasUnseenHostCode(const LinkedProgram &program) {
  bool found =
      llvm::any_of(program.units, [](const UnitRecord &unit) { return !unit.host->types; }) ||
      llvm::none_of(program.symbols, [](const ElfSymbol &symbol) { return symbol.name == "main"; });
  // A library of the user's own may be handed an object.
  found |= llvm::any_of(program.inputs, [](StringRef input) {
    return llvm::sys::path::filename(input).contains(".so") && !isRuntimeLibrary(input) &&
           !input.starts_with("/usr/") && !input.starts_with("/lib") &&
           !input.contains("/sysroot/");
  });
  auto isSource = [](const ElfSymbol &symbol) {
    return symbol.record.getType() == elf::STT_FILE && !symbol.name.contains("ptxopt-") &&
           llvm::is_contained({".cpp", ".cc", ".cxx", ".c++", ".C"},
                              llvm::sys::path::extension(symbol.name));
  };
  auto visit = [&](const ElfFile &object, StringRef) -> Error {
    auto symbols = object.symbols();
    found |= symbols && object.header().e_type == elf::ET_REL && llvm::any_of(*symbols, isSource) &&
             !hasRecords(object);
    return symbols.takeError();
  };
  // What cannot be read is a script, or the like.
  for (const std::string &input : program.inputs)
    if (!found && !isRuntimeLibrary(input))
      llvm::consumeError(forEachObject(input, visit));
  return found;
}

static std::set<HostSymbol> findVtablesThatHostCalls(const LinkedProgram &program,
                                                     const std::set<std::string> &calls,
                                                     bool callsAny) {
  std::set<HostSymbol> vtables;
  auto add = [&](const HostProgram &facts) {
    auto mayBeCalled = [&](const HostVtable::Word &word) {
      if (!word.function)
        return false;
      const HostFunction &function = facts.functions[*word.function];
      std::string name = slotName(function.symbol.name);
      // Code that is not seen may also ask for the type of an object that has only stubs.
      return (calls.contains(name) && !function.isStub) || (callsAny && name != anyDestructor);
    };
    for (const HostVtable &vtable : facts.vtables)
      if (calls.contains(VirtualCalls::anyType.str()) || llvm::any_of(vtable.words, mayBeCalled))
        vtables.insert(vtable.symbol);
  };
  for (const UnitRecord &unit : program.units)
    add(*unit.host);
  add(program.facts);
  return vtables;
}

/// Those that were requested in vain, or came with a virtual function that is defined outside its
/// class.
static llvm::StringSet<> findUnnamedVtables(const LinkedProgram &program,
                                            const std::set<HostSymbol> &called) {
  llvm::StringSet<> storable = program.exported;
  for (const HostVtable &vtable : program.facts.vtables)
    if (vtable.isUsed)
      storable.insert(vtable.symbol.name);
  llvm::StringSet<> idle, used;
  for (const UnitRecord &unit : program.units) {
    for (const HostVtable &vtable : unit.host->vtables) {
      // With virtual bases, constructors find the vtable in a table.
      bool isNeverStored =
          !vtable.isUsed && !vtable.hasVirtualBases && !storable.contains(vtable.symbol.name);
      bool isIdle = (vtable.isRequested || isNeverStored) && !called.contains(vtable.symbol);
      (isIdle ? idle : used).insert(vtable.symbol.name);
    }
    if (const std::optional<HostTypes> &types = unit.host->types)
      used.insert(types->foreignVtables.begin(), types->foreignVtables.end());
  }
  for (StringRef name : used.keys())
    idle.erase(name);
  return idle;
}

/// Adds those that only unused constructors and destructors store.
static Error addUnreachedVtables(const LinkedProgram &program, const std::set<HostSymbol> &called,
                                 llvm::StringSet<> &idle) {
  llvm::StringSet<> candidates;
  for (const UnitRecord &unit : program.units)
    for (const HostVtable &vtable : unit.host->vtables)
      if (!vtable.isAbstract && !vtable.isRequested && !called.contains(vtable.symbol) &&
          !idle.contains(vtable.symbol.name))
        candidates.insert(vtable.symbol.name);
  if (candidates.empty())
    return Error::success();
  // A kernel may hand the host any other function, or store any other vtable.
  std::vector<std::string> roots;
  for (const ElfSymbol &symbol : program.symbols)
    if (StringRef name = symbol.unversionedName();
        !symbol.isUndefined() && !candidates.contains(name) && !idle.contains(name) &&
        llvm::is_contained<int>({elf::STT_FUNC, elf::STT_OBJECT}, symbol.record.getType()) &&
        !isConstructorOrDestructor(name))
      roots.push_back(name.str());
  // A linker takes no local symbol for a root, but each unit has an array that points to its own.
  for (const UnitRecord &unit : program.units)
    roots.push_back(localAddressesName(unit.id));
  Expected<llvm::StringSet<>> unreached = program.findUnreached(roots);
  if (!unreached)
    return unreached.takeError();
  for (StringRef name : candidates.keys())
    if (unreached->contains(name))
      idle.insert(name);
  return Error::success();
}

Expected<HostVtableUses> HostVtableUses::find(const LinkedProgram &program,
                                              const std::set<std::string> &calls,
                                              bool mayMeetOtherFiles) {
  bool isPartlyUnseen = mayMeetOtherFiles || hasUnseenHostCode(program);
  HostVtableUses uses;
  uses.called = findVtablesThatHostCalls(program, calls, isPartlyUnseen);
  if (isPartlyUnseen)
    return uses;
  uses.idle = findUnnamedVtables(program, uses.called);
  if (Error error = addUnreachedVtables(program, uses.called, uses.idle))
    return error;
  return uses;
}

} // namespace ptxopt
