#include "Extract.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Parallel.h"

namespace ptxopt::objdump {

static Error writeItem(const Item &item) {
  auto buffer = item.entry->contents("");
  if (!buffer)
    return buffer.takeError();
  StringRef contents = (*buffer)->getBuffer();
  return writeFile(item.path,
                   item.entry->kind() == EntryKind::Ptx ? contents.rtrim('\0') : contents);
}

Expected<size_t> extract(MutableArrayRef<Item> items, EntryKind kind, StringRef directory,
                         StringRef stem) {
  std::vector<const Item *> chosen;
  for (Item &item : items) {
    if (item.entry->kind() != kind)
      continue;
    item.path = (directory + "/" + stem + "." + Twine(item.module->number) + "." +
                 Twine(item.number) + "." + item.entry->architecture() + "." + spelling(kind))
                    .str();
    chosen.push_back(&item);
  }
  if (chosen.empty())
    return 0;
  if (std::error_code error = llvm::sys::fs::create_directories(directory))
    return makeError("cannot create '" + directory + "': " + error.message());

  std::vector<std::string> failures(chosen.size());
  llvm::parallelFor(0, chosen.size(),
                    [&](size_t index) { failures[index] = toString(writeItem(*chosen[index])); });
  for (auto [item, failure] : llvm::zip(chosen, failures))
    if (!failure.empty())
      return makeError(item->name() + ": " + failure);
  return chosen.size();
}

} // namespace ptxopt::objdump
