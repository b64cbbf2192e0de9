#include "ptxopt/Toolchain/Process.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"
#include "ptxopt/Toolchain/Toolkit.h"

#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <cstdlib>
#include <gtest/gtest.h>

using namespace ptxopt;
using llvm::cantFail;
namespace fs = llvm::sys::fs;

namespace {

class ToolchainTest : public testing::Test {
protected:
  std::string writeScript(StringRef name, const Twine &body) {
    EXPECT_FALSE(fs::create_directories(root.pathOf(name.rsplit('/').first)));
    std::string file = cantFail(root.write(name, ("#!/bin/sh\n" + body).str()));
    EXPECT_FALSE(fs::setPermissions(file, fs::owner_all));
    return file;
  }

  std::string failureOf(const Twine &ptxasBody) {
    writeScript("bin/ptxas", ptxasBody);
    return toString(Toolkit(root.path().str()).run("ptxas", {}).takeError());
  }

  TemporaryDirectory root = cantFail(TemporaryDirectory::create());
};

TEST_F(ToolchainTest, PassesArgumentsAndEnvironmentAsText) {
  std::string script = writeScript("bin/tool", "printf '[%s]' \"$@\"; echo $HOME >&2; exit 3");
  ProcessResult result = cantFail(runProcess({.program = script,
                                              .arguments = {"a b", "$(c)'", ""},
                                              .environment = {{"HOME", "elsewhere"}},
                                              .capture = true}));
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "[a b][$(c)'][]");
  EXPECT_EQ(result.err, "elsewhere\n");
}

TEST_F(ToolchainTest, EachFailureHasItsOwnMessage) {
  EXPECT_EQ(toString(Toolkit("/nowhere").run("ptxas", {}).takeError()),
            "cannot find ptxas in the CUDA toolkit at '/nowhere'");
  EXPECT_EQ(failureOf("kill -KILL $$"), "ptxas crashed with signal 9 (Killed)");
  EXPECT_EQ(failureOf("echo why >&2; exit 255"), "ptxas failed with exit status 255\nwhy");
  EXPECT_TRUE(
      StringRef(failureOf("echo \"Unsupported .version 9.9; current version is '9.0'\" >&2; false"))
          .starts_with("the input is PTX 9.9, which is newer than the CUDA toolkit"));
}

TEST_F(ToolchainTest, SkipsDropInsAndCompilerCaches) {
  std::string real = writeScript("real/ptxas", "");
  writeScript("marked/ptxas", "");
  cantFail(root.write("marked/" + dropInMarker, ""));
  EXPECT_FALSE(
      fs::create_link(writeScript("linked/ptxopt-ptxas", ""), root.pathOf("linked/ptxas")));
  EXPECT_FALSE(fs::create_link(writeScript("cached/ccache", ""), root.pathOf("cached/ptxas")));
  writeScript("marked/nvlink", "");
  writeScript("linked/nvlink", "");
  std::string nvlink = writeScript("real/nvlink", "");

  std::string path;
  for (StringRef directory : {"marked", "linked", "cached", "real"})
    path += root.pathOf(directory) + ":";
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(cantFail(Toolkit().find("ptxas")), real);
  EXPECT_TRUE(fs::equivalent(cantFail(Toolkit().find("nvlink")), nvlink));
}

TEST_F(ToolchainTest, FindsLibrariesBehindScriptsThatRunTheTools) {
  std::string library = writeScript("cuda/lib64/libcudadevrt.a", "");
  writeScript("cuda/bin/nvcc.profile", "");
  std::string nvlink = writeScript("local/bin/nvlink", "");
  Toolkit toolkit(root.pathOf("local"));
  EXPECT_EQ(toString(toolkit.findLibrary("libcudadevrt.a").takeError()),
            "cannot find libcudadevrt.a in the CUDA toolkit of '" + nvlink +
                "'; set PTXOPT_CUDA_PATH to the toolkit's directory");

  writeScript("local/bin/nvcc", "echo '#$ _HERE_=" + root.pathOf("cuda/bin") + "' >&2");
  EXPECT_TRUE(fs::equivalent(cantFail(toolkit.findLibrary("libcudadevrt.a")), library));
}

TEST_F(ToolchainTest, RemovalDoesNotFollowLinks) {
  std::string kept = cantFail(root.write("kept", ""));
  std::string path;
  {
    TemporaryDirectory directory = cantFail(TemporaryDirectory::create());
    path = directory.path();
    EXPECT_FALSE(fs::create_directories(directory.pathOf("a/b")));
    EXPECT_FALSE(fs::create_link(root.path(), directory.pathOf("a/b/link")));
  }
  EXPECT_FALSE(fs::exists(path));
  EXPECT_TRUE(fs::exists(kept));
}

TEST_F(ToolchainTest, InterruptStopsTheChildAndLeavesNoLitter) {
  std::string script = writeScript("bin/tool", "kill -TERM $PPID; while :; do : >\"$1\"; done");
  // The forked test has its own copy of the list, and so removes `root`.
  EXPECT_EXIT(cantFail(runProcess({.program = script, .arguments = {root.pathOf("litter")}})),
              testing::KilledBySignal(SIGTERM), "");
  EXPECT_FALSE(fs::exists(root.path()));
}

} // namespace
