// Packing and then unpacking gives the same entries, on seeded random fat binaries.

#include "ptxopt/Binary/Fatbin.h"

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Support/Bytes.h"

#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>
#include <random>

using namespace ptxopt;
using llvm::cantFail;

namespace {

struct Entry {
  EntryKind kind;
  std::string architecture;
  Compression compression;
  std::string options;
  std::string contents;
};

/// From few letters or from many, so that some text shrinks and some grows.
std::string randomText(std::mt19937 &random) {
  std::string text(random() % (1U << random() % 17), ' ');
  unsigned letters = 1 + random() % 200;
  for (char &letter : text)
    letter = static_cast<char>('!' + random() % letters);
  return text;
}

std::string randomContents(EntryKind kind, std::mt19937 &random) {
  if (kind == EntryKind::Ptx)
    return randomText(random);
  elf::Elf64_Ehdr header = {};
  llvm::copy(StringRef("\177ELF\2\1\1"), header.e_ident);
  header.e_machine = elf::EM_CUDA;
  return std::string(bytesOf(header)) + randomText(random);
}

Entry randomEntry(std::mt19937 &random) {
  const char *architectures[] = {"sm_52", "sm_90", "sm_90a", "sm_100f", "sm_121"};
  Entry entry{random() % 2 ? EntryKind::Ptx : EntryKind::Cubin, architectures[random() % 5],
              Compression(random() % 3), "", ""};
  if (entry.kind == EntryKind::Ptx)
    entry.options.assign(random() % 20, 'O');
  entry.contents = randomContents(entry.kind, random);
  return entry;
}

std::string pack(const Entry &entry) {
  return cantFail(
      entry.kind == EntryKind::Ptx
          ? FatbinEntry::createPtx(entry.contents, entry.architecture, 8, 0, entry.options,
                                   entry.compression)
          : FatbinEntry::createCubin(entry.contents, entry.architecture, entry.compression));
}

void expectEntries(StringRef bytes, ArrayRef<Entry> expected) {
  Expected<Fatbin> fatbin = Fatbin::parse(bytes);
  ASSERT_TRUE(bool(fatbin)) << toString(fatbin.takeError());
  EXPECT_EQ(fatbin->bytes().size(), bytes.size());
  ASSERT_EQ(fatbin->entries().size(), expected.size());
  for (auto [found, entry] : llvm::zip(fatbin->entries(), expected)) {
    EXPECT_EQ(found.kind(), entry.kind);
    EXPECT_EQ(found.architecture(), entry.architecture);
    EXPECT_EQ(found.compression(), entry.compression);
    EXPECT_EQ(found.options().str(), entry.options);
    auto contents = found.contents("");
    ASSERT_TRUE(bool(contents)) << toString(contents.takeError());
    // Entries are padded with zeros.
    StringRef unpacked = (*contents)->getBuffer();
    EXPECT_TRUE(unpacked.consume_front(entry.contents) && unpacked.ltrim('\0').empty());
  }
}

TEST(FatbinTest, UnpacksWhatWasPackedOrReplaced) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    std::vector<Entry> entries(1 + random() % 5);
    std::vector<std::string> packed(entries.size());
    std::ranges::generate(entries, [&] { return randomEntry(random); });
    llvm::transform(entries, packed.begin(), pack);
    std::string bytes = Fatbin::create(std::vector<StringRef>(packed.begin(), packed.end()));
    ASSERT_NO_FATAL_FAILURE(expectEntries(bytes, entries));

    Fatbin fatbin = cantFail(Fatbin::parse(bytes));
    size_t index = random() % entries.size();
    FatbinEntry old = fatbin.entries()[index];
    StringRef contents = entries[index].contents = randomContents(old.kind(), random);
    packed[index] = cantFail(old.kind() == EntryKind::Ptx ? old.withPtx(contents, 8, 0)
                                                          : old.withCubin(contents));
    expectEntries(fatbin.withEntries(std::vector<StringRef>(packed.begin(), packed.end())),
                  entries);
  }
}

} // namespace
