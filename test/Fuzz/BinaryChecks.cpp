// The properties of the binary readers and writers.

#include "Fuzz.h"

#include "ptxopt/Binary/BinaryFile.h"
#include "ptxopt/Binary/Cubin.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt::fuzz {

/// Reads every byte, so that AddressSanitizer checks them.
static void touch(StringRef bytes) { require(bytes.str() == bytes, "bytes equal their copy"); }

void testCubin(StringRef bytes) {
  Expected<Cubin> cubin = Cubin::parse(bytes);
  if (isRefused(cubin))
    return;
  touch(cubin->architecture());
  cubin->virtualArchitecture();
  cubin->launchesFromDevice();
  if (auto functions = cubin->functions(); !isRefused(functions))
    for (const CubinFunction &function : *functions) {
      touch(function.name);
      touch(function.code);
    }
  for (const CubinRelocation &relocation : cubin->relocations()) {
    touch(relocation.section->name);
    touch(relocation.symbol->name);
    touch(relocationName(relocation.type));
    if (const ElfSymbol *variable = cubin->variableFilledBy(relocation))
      touch(variable->name);
  }
  std::string retyped = cubin->retypeDescriptors([](const CubinRelocation &) { return true; });
  require(retyped.size() == bytes.size(), "retyping keeps the size");
}

static void testEntry(const FatbinEntry &entry) {
  touch(entry.architecture());
  touch(entry.identifier());
  touch(entry.options());
  if (entry.kind() != EntryKind::Ptx && entry.kind() != EntryKind::Cubin)
    return;
  // A few bytes may rightly unpack to more than a fuzzer is allowed.
  if (entry.size() > (16 << 20))
    return;
  auto contents = entry.contents("entry");
  if (isRefused(contents) || entry.kind() != EntryKind::Cubin)
    return;
  StringRef cubin = (*contents)->getBuffer();
  testCubin(cubin);

  Expected<std::string> bytes = entry.withCubin(cubin);
  if (isRefused(bytes))
    return;
  FatbinEntry repacked = require(FatbinEntry::parse(*bytes, 0, "entry"), "a new entry parses");
  require(
      require(repacked.contents("entry"), "a new entry unpacks")->getBuffer().starts_with(cubin),
      "a new entry holds what was put in");
}

void testBinaryFile(StringRef bytes) {
  Expected<BinaryFile> file = BinaryFile::parse(bytes);
  if (isRefused(file))
    return;
  require(require(file->replace({}), "nothing can be replaced") == bytes,
          "replacing nothing changes nothing");

  std::string extra = require(
      FatbinEntry::createPtx(".version 8.0 .target sm_90", "sm_90", 8, 0, "", Compression::None),
      "an entry can be made");
  std::map<size_t, std::string> larger;
  for (const GpuModule &module : file->modules()) {
    touch(module.name());
    std::vector<StringRef> entries;
    for (const FatbinEntry &entry : module.fatbin.entries()) {
      testEntry(entry);
      entries.push_back(entry.bytes());
    }
    if (!module.isBareCubin)
      entries.push_back(extra);
    larger[module.number] = module.fatbin.withEntries(entries);
  }
  // A damaged file may hold tables that overlap, so the result need not parse.
  if (Expected<std::string> replaced = file->replace(larger); !isRefused(replaced))
    llvm::consumeError(BinaryFile::parse(*replaced).takeError());
}

} // namespace ptxopt::fuzz
