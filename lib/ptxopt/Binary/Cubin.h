// A cubin: the ELF file that holds machine code for one GPU architecture.

#pragma once

#include "ptxopt/Binary/CubinRelocations.h"
#include "ptxopt/Binary/ElfFile.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace ptxopt {

struct CubinFunction {
  /// In a whole program, the copy of `f` inside kernel `k` is named "$k$f".
  StringRef name;
  bool isKernel = false;
  StringRef code;
  /// Registers of each thread, where the cubin says.
  std::optional<uint32_t> registers;
  /// Bytes of stack: with all callees where the cubin says, and otherwise the function's own frame.
  /// Nothing if recursion leaves it open.
  std::optional<uint32_t> stackSize;
  /// Bytes of static shared memory. From sm_90 on, they may include those that the system reserves.
  uint64_t sharedSize = 0;
};

struct CubinRelocation {
  /// The section to fill, and the place in it.
  const ElfSection *section;
  uint64_t offset;
  uint32_t type;
  /// What the place refers to.
  const ElfSymbol *symbol;
  int64_t addend;
  /// Where the relocation's own record lies in the file.
  uint64_t recordOffset;

  bool asksForDescriptor() const { return addressTypeForDescriptor(type).has_value(); }
  /// Gives it another type in a copy of the file.
  void retype(std::string &bytes, uint32_t newType) const;
};

/// Refers to the bytes that it was parsed from.
class Cubin {
public:
  static bool hasMagic(StringRef bytes);
  static Expected<Cubin> parse(StringRef bytes);

  Cubin(Cubin &&) = default;
  Cubin &operator=(Cubin &&) = default;

  const ElfFile &elf() const { return elf_; }
  ArrayRef<ElfSymbol> symbols() const { return symbolsOf(symbolTable_); }
  /// All of them, those of the Mercury sections too.
  ArrayRef<CubinRelocation> relocations() const { return relocations_; }
  /// The functions that are defined here.
  Expected<std::vector<CubinFunction>> functions() const;

  /// As in "sm_90a". A cubin does not record an `f` suffix.
  std::string architecture() const;
  /// The number of the `.target` of the PTX that it was assembled from, if it says.
  std::optional<unsigned> virtualArchitecture() const;
  /// 7 up to CUDA 12, and 8 from CUDA 13 and for sm_100 or later.
  unsigned abiVersion() const { return elf_.header().e_ident[elf::EI_ABIVERSION]; }
  /// Whether it still needs a device link, as the output of `ptxas -c` does.
  bool isRelocatable() const { return elf_.header().e_type == elf::ET_REL; }
  /// Whether it calls the device runtime's launch functions, which need descriptors.
  bool launchesFromDevice() const;

  /// The variable whose initializer `relocation` fills. Null for a place in code, or in the
  /// constant bank through which code loads addresses.
  const ElfSymbol *variableFilledBy(const CubinRelocation &relocation) const;

  /// A copy of the cubin in which those descriptor relocations that `shouldRetype` accepts ask
  /// for the address of the code.
  std::string retypeDescriptors(function_ref<bool(const CubinRelocation &)> shouldRetype) const;
  /// A copy in which the named kernels ask the driver for at least these many bytes of stack.
  Expected<std::string> withStackSizes(const llvm::StringMap<uint32_t> &sizes) const;

private:
  explicit Cubin(ElfFile file) : elf_(std::move(file)) {}

  Error readSymbols();
  Error readRelocations(const ElfSection &table);
  ArrayRef<ElfSymbol> symbolsOf(uint32_t table) const;

  ElfFile elf_;
  /// By section index. Mercury sections have a table of their own.
  std::map<uint32_t, std::vector<ElfSymbol>> symbolTables_;
  uint32_t symbolTable_ = 0;
  /// By section index and offset.
  std::map<std::pair<uint32_t, uint64_t>, const ElfSymbol *> variables_;
  std::vector<CubinRelocation> relocations_;
};

bool isKernel(const ElfSymbol &symbol);

/// Whether `name` is one of the device runtime's functions that take a kernel's descriptor.
bool isDeviceLaunchFunction(StringRef name);

} // namespace ptxopt
