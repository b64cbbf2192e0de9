// Says what an address of the host is, by the symbols of the file that it lies in.

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Emulator/Api/Device.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/Support/MemoryBuffer.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ptxopt::emulator {

static std::string describeSymbol(const char *path, uint64_t offset) {
  auto file = llvm::MemoryBuffer::getFile(path, false, false);
  std::optional<ElfFile> elf =
      file ? llvm::expectedToStdOptional(ElfFile::parse((*file)->getBuffer())) : std::nullopt;
  auto symbols = elf ? llvm::expectedToStdOptional(elf->symbols()) : std::nullopt;
  for (const ElfSymbol &symbol : symbols.value_or(std::vector<ElfSymbol>())) {
    if (!symbol.section || offset - symbol.record.st_value >= symbol.record.st_size)
      continue;
    if (symbol.record.getType() == STT_FUNC)
      return "the host's address of the function '" + demangle(symbol.name) + "'";
    if (symbol.name.starts_with("_ZTV"))
      return "in the host's " + demangle(symbol.name) + ", as the object was made on the host";
    return "in the host's variable '" + demangle(symbol.name) + "'";
  }
  return "";
}

std::string describeHostAddress(uint64_t address) {
  Dl_info info = {};
  link_map *file = nullptr;
  if (dladdr1(reinterpret_cast<void *>(address), &info, reinterpret_cast<void **>(&file),
              RTLD_DL_LINKMAP)) {
    std::string symbol =
        describeSymbol(*file->l_name ? file->l_name : "/proc/self/exe", address - file->l_addr);
    return symbol.empty() ? "a host address, in " + std::string(info.dli_fname) : symbol;
  }
  unsigned char isResident = 0;
  void *page = reinterpret_cast<void *>(address - address % sysconf(_SC_PAGESIZE));
  return mincore(page, 1, &isResident) == 0 ? "host memory that is neither pinned nor managed" : "";
}

} // namespace ptxopt::emulator
