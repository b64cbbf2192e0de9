#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/resource.h>

using namespace ptxopt;
namespace fs = std::filesystem;

namespace {

class OutputFileTest : public testing::Test {
protected:
  void SetUp() override {
    directory = testing::TempDir() + "ptxopt-XXXXXX";
    ASSERT_TRUE(::mkdtemp(directory.data()));
    path = directory + "/out";
    std::ofstream(path) << "old";
  }
  void TearDown() override { fs::remove_all(directory); }

  static std::string read(const std::string &file) {
    std::string text;
    std::getline(std::ifstream(file), text);
    return text;
  }
  auto fileCount() const { return std::distance(fs::directory_iterator(directory), {}); }

  std::string directory;
  std::string path;
};

TEST_F(OutputFileTest, KeepsModeBits) {
  fs::permissions(path, fs::perms(0751));
  EXPECT_EQ(toString(writeFile(path, "new")), "");
  EXPECT_EQ(read(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0751));
  EXPECT_EQ(toString(writeFile(directory + "/copy", "new", path)), "");
  EXPECT_EQ(fs::status(directory + "/copy").permissions(), fs::perms(0751));
  EXPECT_EQ(fileCount(), 2);
}

TEST_F(OutputFileTest, FollowsLinks) {
  for (std::string target : {"out", "missing"}) {
    std::string link = directory + "/to-";
    link += target;
    fs::create_symlink(target, link);
    EXPECT_EQ(toString(writeFile(link, "new")), "");
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(read(fs::path(directory) / target), "new");
  }
}

TEST_F(OutputFileTest, WritesDevicesDirectly) {
  EXPECT_EQ(toString(writeFile("/dev/null", "new")), "");
  EXPECT_TRUE(fs::is_character_file("/dev/null"));
  EXPECT_EQ(toString(writeFile("/dev/full", "new")),
            "cannot write '/dev/full': No space left on device");
}

TEST_F(OutputFileTest, NamesTheCause) {
  EXPECT_EQ(toString(writeFile(directory, "new")),
            "cannot write '" + directory + "': Is a directory");
  EXPECT_EQ(toString(writeFile(directory + "/a/b", "new")),
            "cannot write '" + directory + "/a/b': No such file or directory");
}

TEST_F(OutputFileTest, LackOfRoomLeavesTheOldFile) {
  auto writeTooMuch = [&] {
    rlimit limit{1024, 1024};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    llvm::errs() << toString(writeFile(path, std::string(1 << 20, 'x')));
    std::_Exit(1);
  };
  EXPECT_EXIT(writeTooMuch(), testing::ExitedWithCode(1), "File too large");
  EXPECT_EQ(read(path), "old");
  EXPECT_EQ(fileCount(), 1);
}

TEST_F(OutputFileTest, InterruptLeavesTheOldFile) {
  auto interrupt = [](raw_ostream &os) {
    os << std::string(1 << 20, 'x');
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(llvm::consumeError(writeFile(path, interrupt)), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(read(path), "old");
  EXPECT_EQ(fileCount(), 1);
}

} // namespace
