#include "ptxopt/Driver/Assemble/ExposeAddresses.h"

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Transforms/Expose/AddressTable.h"

namespace ptxopt {

static bool isTable(const ElfSymbol *symbol) {
  return symbol && symbol->section && isAddressTableName(symbol->name);
}

/// Whether the program takes a kernel's address here, outside a table. Return addresses have an
/// addend.
static bool takesKernelAddress(const Cubin &cubin, const CubinRelocation &relocation) {
  return isKernel(*relocation.symbol) && relocation.addend == 0 &&
         !relocation.section->name.contains("debug") &&
         !isTable(cubin.variableFilledBy(relocation));
}

static void restoreDescriptors(const Cubin &cubin, std::string &bytes) {
  for (const CubinRelocation &relocation : cubin.relocations())
    if (takesKernelAddress(cubin, relocation))
      if (std::optional<uint32_t> type = descriptorTypeForAddress(relocation.type))
        relocation.retype(bytes, *type);
}

/// Returns the number of listed functions whose code the cubin does not point to.
static Expected<size_t> fillInSizes(const Cubin &cubin, std::string &bytes) {
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, const ElfSymbol *> targets;
  for (const CubinRelocation &relocation : cubin.relocations())
    targets[{relocation.section->index, relocation.offset}] = relocation.symbol;

  ArrayRef<ElfSection> sections = cubin.elf().sections();
  size_t missing = 0;
  for (const ElfSymbol &table : cubin.symbols()) {
    if (!isTable(&table))
      continue;
    const ElfSection &section = sections[table.section];
    uint64_t offset = table.record.st_value;
    auto header = readRecord<PtxoptTableHeader>(section.contents, offset, table.name);
    if (!header)
      return header.takeError();
    if (header->magic != PTXOPT_TABLE_MAGIC || header->version != PTXOPT_TABLE_VERSION)
      return makeError("'" + table.name + "' is not an address table of version " +
                       Twine(PTXOPT_TABLE_VERSION));
    offset += sizeof(PtxoptTableHeader);
    auto entries =
        readRecords<PtxoptTableEntry>(section.contents, offset, header->count, table.name);
    if (!entries)
      return entries.takeError();

    for (PtxoptTableEntry &entry : *entries) {
      bool isCode = entry.kind == PTXOPT_KERNEL || entry.kind == PTXOPT_DEVICE_FUNCTION;
      if (isCode && !(entry.flags & PTXOPT_ENTRY_NO_ADDRESS)) {
        const ElfSymbol *function = targets.lookup({section.index, offset});
        entry.size = function ? function->record.st_size : 0;
        missing += !function;
        writeRecord(bytes, section.header.sh_offset + offset, entry);
      }
      offset += sizeof(PtxoptTableEntry);
    }
  }
  return missing;
}

Error exposeAddresses(std::string &bytes, StringRef name, DiagnosticEngine &diagnostics) {
  Location location{name.str()};
  Expected<Cubin> cubin = Cubin::parse(bytes);
  if (!cubin)
    return makeError(location, toString(cubin.takeError()));

  bool launches = cubin->launchesFromDevice();
  std::string exposed = cubin->retypeDescriptors([&](const CubinRelocation &relocation) {
    return !launches || isTable(cubin->variableFilledBy(relocation));
  });
  if (launches) {
    restoreDescriptors(*cubin, exposed);
    diagnostics.warn(location,
                     "the program launches kernels from the device, so kernel addresses that it "
                     "takes itself stay launch descriptors; those in the table are real",
                     "device-launch");
  }

  Expected<size_t> missing = fillInSizes(*cubin, exposed);
  if (!missing)
    return makeError(location, toString(missing.takeError()));
  if (*missing)
    diagnostics.warn(location,
                     "ptxas gave numbers instead of addresses to " + std::to_string(*missing) +
                         " of the table's device functions; they can be called, but not read",
                     "no-address");
  bytes = std::move(exposed);
  return Error::success();
}

void warnOfLaunchesInOtherUnits(StringRef bytes, StringRef name, DiagnosticEngine &diagnostics) {
  // exposeAddresses reports a damaged cubin.
  std::optional<Cubin> cubin = llvm::expectedToOptional(Cubin::parse(bytes));
  if (!cubin || !cubin->isRelocatable() || cubin->launchesFromDevice())
    return;
  auto taken = llvm::find_if(cubin->relocations(), [&](const CubinRelocation &relocation) {
    return relocation.asksForDescriptor() && takesKernelAddress(*cubin, relocation);
  });
  if (taken != cubin->relocations().end())
    diagnostics.warn(Location{name.str()},
                     "this unit takes the address of '" + demangle(taken->symbol->name) +
                         "', which is now that of its code; if another unit launches it from "
                         "the device, do the device link with ptxopt-nvcc",
                     "device-launch");
}

Expected<std::vector<std::string>> tableNames(StringRef bytes) {
  Expected<Cubin> cubin = Cubin::parse(bytes);
  if (!cubin)
    return cubin.takeError();
  std::vector<std::string> names;
  for (const ElfSymbol &symbol : cubin->symbols())
    if (isTable(&symbol))
      names.push_back(symbol.name.str());
  return names;
}

} // namespace ptxopt
