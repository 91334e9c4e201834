// plugin_host SCENE PLUGIN: a program that has no galpi of its own.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <semaphore>
#include <string>
#include <string_view>
#include <thread>

#include "library.hpp"

using galpi::testing_support::count_threads;
using galpi::testing_support::Library;

// Null unless a sanitizer has replaced the heap.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace {

void require(bool condition, const std::string& complaint) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", complaint.c_str());
  std::_Exit(1);
}

long heap_bytes() { return static_cast<long>(mallinfo2().uordblks); }

long mapped_pages() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages;
}

void reload(const char* path) {
  constexpr int rounds = 100;
  constexpr int warm_up_rounds = 20;
  mallopt(M_ARENA_MAX, 1);  // Or each new thread may map an arena.
  // It uses each copy, and outlives them all.
  std::binary_semaphore go(0);
  std::binary_semaphore done(0);
  void (*task)(int) = nullptr;
  std::thread other([&] {
    for (;;) {
      go.acquire();
      if (!task) return;
      task(100);
      done.release();
    }
  });
  const auto threads = count_threads();
  long heap = 0;
  long pages = 0;
  for (int round = -warm_up_rounds; round < rounds; ++round) {
    if (round == 0) {
      heap = heap_bytes();
      pages = mapped_pages();
    }
    {
      const Library plugin(path);
      plugin.function<void()>("use_everything")();
      task = plugin.function<void(int)>("use_one_thread");
      if (round % 25 == 0) task(20'000);  // Enough to start the trimmer.
      go.release();
      done.acquire();
    }
    require(!Library::is_loaded(path), "the plug-in has stayed loaded");
    // The kernel lists a thread for a moment after it has been joined.
    while (count_threads() > threads) std::this_thread::yield();
  }
  heap = heap_bytes() - heap;
  pages = mapped_pages() - pages;
  std::fprintf(stderr, "%d rounds have left %ld bytes of heap and %ld pages\n", rounds, heap,
               pages);
  // The least that a round can leak is one block of 16 bytes. A sanitizer keeps memory of its own
  // for each library that it has seen, and AddressSanitizer looks for leaks by itself at exit.
  const bool is_sanitized = &__sanitizer_get_current_allocated_bytes != nullptr;
  require(is_sanitized || (heap < rounds * 16L && pages < rounds), "that is a leak");
  task = nullptr;
  go.release();
  other.join();
}

// As Android 8 has: a call that is not on the list is deadly.
void load_under_seccomp(const char* path) {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
          "seccomp is not available");
  const auto threads = count_threads();
  const Library plugin(path);
  require(count_threads() == threads, "loading has started a thread");
  plugin.function<void()>("use_everything")();
}

}  // namespace

int main(int count, char** arguments) {
  require(count == 3, "usage: plugin_host reload|strict-seccomp|exit PLUGIN");
  const std::string_view scene = arguments[1];
  if (scene == "reload") {
    reload(arguments[2]);
  } else if (scene == "strict-seccomp") {
    load_under_seccomp(arguments[2]);
  } else {
    const Library plugin(arguments[2]);
    plugin.function<void()>("work_until_exit")();
    std::exit(0);
  }
}
