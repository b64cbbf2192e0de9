#include "ptxopt/Toolchain/DiskCache.h"

#include "ptxopt/Toolchain/TemporaryDirectory.h"

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <gtest/gtest.h>
#include <latch>
#include <thread>

using namespace ptxopt;
using namespace std::chrono_literals;
using llvm::cantFail;

namespace {

class DiskCacheTest : public testing::Test {
protected:
  static constexpr int askerCount = 8;

  void SetUp() override { setenv("PTXOPT_CACHE_DIR", root.path().str().c_str(), 1); }

  /// Each thread opens the cache for itself, as a process would. `make` gets the number of its
  /// call.
  void askAtOnce(function_ref<void(const DiskCache &, int)> make) {
    std::latch started(askerCount);
    std::vector<std::jthread> askers(askerCount);
    for (std::jthread &asker : askers)
      asker = std::jthread([&] {
        std::optional<DiskCache> cache = DiskCache::open();
        started.count_down();
        ASSERT_TRUE(cache);
        EXPECT_EQ(cantFail(cache->recallOrMake("key",
                                               [&] {
                                                 int call = calls++;
                                                 started.wait();
                                                 make(*cache, call);
                                                 return "value";
                                               })),
                  "value");
      });
  }

  TemporaryDirectory root = cantFail(TemporaryDirectory::create());
  std::atomic<int> calls = 0;
};

TEST_F(DiskCacheTest, OneMakesWhatAllAskFor) {
  askAtOnce([](const DiskCache &cache, int) { cache.remember("key", "value"); });
  EXPECT_EQ(calls, 1);
}

TEST_F(DiskCacheTest, NoneQueueIfTheFirstLeavesNothing) {
  std::mutex mutex;
  std::condition_variable entered;
  askAtOnce([&](const DiskCache &, int call) {
    // Gives the others time to reach the lock.
    if (call == 0)
      return std::this_thread::sleep_for(1s);
    std::unique_lock lock(mutex);
    entered.notify_all();
    EXPECT_TRUE(entered.wait_for(lock, 10s, [&] { return calls == askerCount; }));
  });
}

} // namespace
