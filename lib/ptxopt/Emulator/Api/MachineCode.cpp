// Reads registers, stack frames and shared memory from a cubin.

#include "ptxopt/Binary/Cubin.h"
#include "ptxopt/Emulator/Api/Image.h"

#include "llvm/Support/DataExtractor.h"

namespace ptxopt::emulator {

/// The furthest that the call frame instructions of one function move the stack pointer.
static uint64_t frameSize(StringRef instructions) {
  enum : uint8_t {
    Nop = 0x00,
    AdvanceLoc4 = 0x04,
    OffsetExtended = 0x05,
    RestoreExtended = 0x06,
    Undefined = 0x07,
    SameValue = 0x08,
    Register = 0x09,
    DefCfa = 0x0c,
    DefCfaOffset = 0x0e,
    Expression = 0x10,
    ValExpression = 0x16,
  };
  llvm::DataExtractor data(instructions, true, 8);
  uint64_t size = 0;
  for (uint64_t at = 0; at < data.size();) {
    uint8_t code = data.getU8(&at);
    if (code != Nop && code != AdvanceLoc4 && code != DefCfaOffset)
      data.getULEB128(&at);
    if (code == AdvanceLoc4) {
      at += 4;
    } else if (code == DefCfa || code == DefCfaOffset) {
      size = std::max(size, data.getULEB128(&at));
    } else if (code == Expression || code == ValExpression) {
      uint64_t length = data.getULEB128(&at);
      at += std::min<uint64_t>(length, data.size());
    } else if (code == OffsetExtended || code == Register) {
      data.getULEB128(&at);
    } else if (code != Nop && code != RestoreExtended && code != Undefined && code != SameValue) {
      break;
    }
  }
  return size;
}

/// By section and offset. In a whole program only the unwinding tables tell the frames of callees.
static std::map<std::pair<uint32_t, uint64_t>, uint64_t> readFrames(const Cubin &cubin) {
  // An entry is in 64-bit DWARF: its length, a pointer, the code's start and size, the
  // instructions.
  constexpr uint64_t word = 8;
  std::map<std::pair<uint32_t, uint64_t>, uint64_t> frames;
  for (const CubinRelocation &start : cubin.relocations()) {
    if (start.section->name != ".debug_frame" || start.symbol->record.getType() != elf::STT_FUNC ||
        start.offset < 2 * word + 4)
      continue;
    llvm::DataExtractor data(start.section->contents, true, 8);
    uint64_t at = start.offset - 2 * word - 4;
    if (data.getU32(&at) != UINT32_MAX)
      continue;
    uint64_t length = data.getU64(&at);
    at += word;
    uint64_t inPlace = data.getU64(&at);
    uint64_t offset = start.symbol->record.st_value + (start.addend ? start.addend : inPlace);
    frames[{start.symbol->section, offset}] =
        frameSize(data.getData().substr(at + word, length - 3 * word));
  }
  return frames;
}

void readInitialData(const Cubin &cubin, MachineCode &code) {
  for (const ElfSymbol &symbol : cubin.symbols()) {
    if (!symbol.section || symbol.record.getType() != elf::STT_OBJECT)
      continue;
    StringRef contents = cubin.elf().sections()[symbol.section].contents;
    auto [entry, isNew] = code.data.try_emplace(symbol.name);
    entry->second = isNew ? contents.substr(symbol.record.st_value, symbol.record.st_size) : "";
  }
}

Error readMachineCode(const Cubin &cubin, MachineCode &code) {
  Expected<std::vector<CubinFunction>> functions = cubin.functions();
  if (!functions)
    return functions.takeError();
  for (const CubinFunction &function : *functions) {
    MachineCode::FunctionFacts &facts = code.functions[function.name];
    if (code.hasRealAddresses)
      facts.code = function.code.str();
    facts.registers = function.registers.value_or(0);
    (function.isKernel ? facts.stackBytes : facts.frameBytes) = function.stackSize.value_or(0);
    if (function.isKernel && !cubin.isRelocatable())
      facts.sharedBytes = 0;
  }

  std::map<std::pair<uint32_t, uint64_t>, uint64_t> frames = readFrames(cubin);
  for (const ElfSymbol &symbol : cubin.symbols())
    if (auto frame = frames.find({symbol.section, symbol.record.st_value});
        frame != frames.end() && symbol.record.getType() == elf::STT_FUNC)
      code.functions[symbol.name].frameBytes = frame->second;

  // From sm_90 on, the section also counts the part that is reserved.
  bool countsReserved =
      Architecture::parse(cubin.architecture()).value_or(Architecture()).number >= 90;
  for (const ElfSection &section : cubin.elf().sections())
    if (StringRef name = section.name; name.consume_front(".nv.shared."))
      if (auto found = code.functions.find(name);
          found != code.functions.end() && found->second.sharedBytes)
        found->second.sharedBytes =
            section.header.sh_size -
            std::min<uint64_t>(section.header.sh_size, countsReserved ? limits::reservedShared : 0);
  return Error::success();
}

} // namespace ptxopt::emulator
