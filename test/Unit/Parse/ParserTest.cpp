#include "ptxopt/Parse/Parser.h"

#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace ptxopt;

TEST(ParserTest, RefusesFourGibibytes) {
  // The same blanks are mapped again and again, and then a page of zeros ends the text.
  constexpr size_t piece = size_t(4) << 20, size = size_t(4) << 30;
  int file = memfd_create("blanks", 0);
  ASSERT_EQ(write(file, std::string(piece, ' ').data(), piece), ssize_t(piece));
  void *area = mmap(nullptr, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(area, MAP_FAILED);
  char *text = static_cast<char *>(area);
  for (size_t offset = 0; offset < size; offset += piece)
    ASSERT_NE(mmap(text + offset, piece, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0), MAP_FAILED);

  auto module = parseModule(llvm::MemoryBuffer::getMemBuffer({text, size}, "huge.ptx"));
  EXPECT_EQ(toString(module.takeError()), "huge.ptx: a module must be smaller than 4 GiB");
  munmap(area, size + 1);
  close(file);
}
