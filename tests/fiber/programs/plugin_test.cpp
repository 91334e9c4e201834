// Fibers in plug-ins, whose files are named by PLUGIN_A and PLUGIN_B.

#include "plugin.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

namespace {

constexpr std::size_t stack_size = std::size_t{64} << 10;
constexpr std::size_t guard_size = std::size_t{64} << 10;

class LoadedPlugin {
 public:
  explicit LoadedPlugin(const char* variable) : library_(dlopen(std::getenv(variable), RTLD_NOW)) {
    if (!library_) throw std::runtime_error(dlerror());
    functions_ = static_cast<const FiberPlugin*>(dlsym(library_, "fiber_plugin"));
  }
  LoadedPlugin(const LoadedPlugin&) = delete;
  ~LoadedPlugin() { dlclose(library_); }

  const FiberPlugin* operator->() const { return functions_; }

  template <class F>
  void call_on_fiber(F function) const {
    functions_->call_on_fiber([](void* erased) { (*static_cast<F*>(erased))(); }, &function);
  }

 private:
  void* library_;
  const FiberPlugin* functions_;
};

/// Counts the mappings that look like a stack's guard. A freed address may be reused at once.
int mapped_guards() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> start >> dash >> end >> access;
    if (access == "---p" && end - start == guard_size) ++count;
  }
  return count;
}

void load_use_and_unload() {
  const int before = mapped_guards();
  {
    const LoadedPlugin plugin("PLUGIN_A");
    plugin.call_on_fiber([] {});
    ASSERT_GT(mapped_guards(), before);
  }
  ASSERT_EQ(mapped_guards(), before);
}

// Under a sanitizer malloc's figure stays the same, and LeakSanitizer takes its place.
TEST(Plugin, LeavesNoStackAndNoHeapMemory) {
  for (int round = 0; round < 20; ++round) load_use_and_unload();  // Fills malloc's own caches.
  const std::size_t before = mallinfo2().uordblks;
  for (int round = 0; round < 100; ++round) load_use_and_unload();
  EXPECT_EQ(mallinfo2().uordblks, before);
}

TEST(Plugin, LeavesNoForkHandler) {
  load_use_and_unload();
  const pid_t child = fork();
  if (child == 0) _exit(0);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Plugin, AStackGoesBackToTheCopyThatItCameFrom) {
  const int before = mapped_guards();
  {
    const LoadedPlugin taker("PLUGIN_A");
    const LoadedPlugin giver("PLUGIN_B");
    void* const bottom = giver->give_stack_back(taker->take_stack(stack_size));
    EXPECT_EQ(taker->give_stack_back(taker->take_stack(stack_size)), bottom);
  }
  EXPECT_EQ(mapped_guards(), before);
}

TEST(Plugin, OneCopyRunsTheFibersOfAnother) {
  const LoadedPlugin maker("PLUGIN_A");
  const LoadedPlugin user("PLUGIN_B");
  EXPECT_EQ(user->sum_and_destroy(maker->make_generator()), 6);
  maker.call_on_fiber([&] { EXPECT_TRUE(user->is_on_fiber_stack()); });
}

TEST(Plugin, TellsTheProgramsSanitizerOfASwitch) {
  const auto tsan_fiber =
      reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, "__tsan_get_current_fiber"));
  const auto asan_locate =
      reinterpret_cast<const char* (*)(void*, char*, std::size_t, void**, std::size_t*)>(
          dlsym(RTLD_DEFAULT, "__asan_locate_address"));
  void* const outside = tsan_fiber ? tsan_fiber() : nullptr;
  LoadedPlugin("PLUGIN_A").call_on_fiber([&] {
    EXPECT_TRUE(!tsan_fiber || tsan_fiber() != outside);
    void* const frame = __builtin_frame_address(0);
    EXPECT_TRUE(!asan_locate ||
                std::string_view(asan_locate(frame, nullptr, 0, nullptr, nullptr)) == "stack");
  });
}

// LeakSanitizer looks only through the stack that a thread is on, and so would miss pointers here.
bool is_exiting_on_a_fiber = false;

[[noreturn]] void exit_on_a_fiber_while_a_thread_uses_others() {
  const LoadedPlugin plugin("PLUGIN_A");
  std::atomic<bool> has_begun = false;
  std::thread([&] {
    for (;;) plugin.call_on_fiber([&] { has_begun = true; });
  }).detach();
  while (!has_begun) std::this_thread::yield();
  is_exiting_on_a_fiber = true;
  plugin.call_on_fiber([] { std::exit(0); });
  std::abort();
}

TEST(PluginDeathTest, ExitFreesNoStackThatIsInUse) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_on_a_fiber_while_a_thread_uses_others(), testing::ExitedWithCode(0), "");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return is_exiting_on_a_fiber ? 1 : 0; }
