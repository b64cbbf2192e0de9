#include "ptxopt/Host/Emit/Startup/LibraryInterface.h"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

using namespace __ptxopt_library;

namespace {

/// What findLibrary gives for a segment of these words, as an index among them, or -1.
ptrdiff_t findIn(std::vector<int> words, unsigned alignment) {
  ElfW(Phdr) segment = {};
  segment.p_type = PT_NOTE;
  segment.p_memsz = words.size() * sizeof(int);
  segment.p_align = alignment;
  dl_phdr_info file = {};
  file.dlpi_addr = reinterpret_cast<Word>(words.data());
  file.dlpi_phdr = &segment;
  file.dlpi_phnum = 1;
  Library *library = findLibrary(file);
  return library ? reinterpret_cast<int *>(library) - words.data() : -1;
}

/// After `before`, a note that leads back to the segment's start.
std::vector<int> withNote(std::vector<int> before, int version) {
  before.insert(before.end(), {sizeof noteName, 4, version, 0, 0, 0, 0});
  std::memcpy(&before[before.size() - 4], noteName, sizeof noteName);
  before.push_back(-int(before.size() * sizeof(int)));
  return before;
}

TEST(LibraryInterfaceTest, FindsTheNoteAmongThoseOfOtherAlignments) {
  const std::vector<int> property = {4, 16, 5, 0x554e47, 1, 2, 3, 0},
                         buildId = {4, 20, 3, 0x554e47, 1, 2, 3, 4, 5};
  for (unsigned alignment : {4, 8})
    for (const std::vector<int> &before : {std::vector<int>(), property, buildId})
      EXPECT_EQ(findIn(withNote(before, interfaceVersion), alignment), 0);
}

TEST(LibraryInterfaceTest, IgnoresOtherVersions) {
  EXPECT_EQ(findIn(withNote({}, interfaceVersion + 1), 4), -1);
}

} // namespace
