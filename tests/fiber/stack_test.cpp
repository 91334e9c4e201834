// The pool of stacks, their guards and their limits.

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <locale>
#include <string>
#include <thread>
#include <vector>

#include <galpi/coro.h>
#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/fiber.hpp>
#include <galpi/job/cancellation.hpp>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

namespace galpi {
namespace {

using detail::PooledStack;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kib = 1024;
constexpr int guard_install = 102;

#ifdef SANITIZED
constexpr int many_fibers = 500;  // A sanitizer keeps up to a megabyte for each.
#else
constexpr int many_fibers = 200'000;
#endif

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t first_number_in(const char* path) {
  std::size_t number = 0;
  std::ifstream(path) >> number;
  return number;
}

/// None if the range is not mapped.
std::ptrdiff_t resident_pages(std::byte* bottom, std::size_t size) {
  std::vector<unsigned char> pages(size / page_size());
  if (mincore(bottom, size, pages.data()) != 0) return 0;
  return std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1U) != 0; });
}

bool kernel_has_guard_install() {
  void* const page = mmap(nullptr, page_size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool has_it = madvise(page, page_size(), guard_install) == 0;
  munmap(page, page_size());
  return has_it;
}

/// From now on this process's kernel answers as one from before MADV_GUARD_INSTALL does.
void act_as_an_old_kernel() {
  auto rules = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, guard_install, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  if (kernel_has_guard_install()) std::abort();
}

TEST(Stacks, AreCommittedLazilyAndReused) {
  std::byte* first_bottom = nullptr;
  {
    const PooledStack stack(1500 * kib);
    ASSERT_EQ(stack.size(), 2048 * kib);
    EXPECT_EQ(resident_pages(stack.bottom(), stack.size()), 0);
    *stack.bottom() = std::byte{1};
    EXPECT_EQ(resident_pages(stack.bottom(), stack.size()), 1);
    first_bottom = stack.bottom();
  }
  EXPECT_EQ(PooledStack(2048 * kib).bottom(), first_bottom);
}

TEST(Stacks, GiveTheirMemoryBackAfterABurst) {
  std::deque<PooledStack> stacks;
  std::vector<std::byte*> bottoms;
  for (int index = 0; index < 200; ++index) {
    bottoms.push_back(stacks.emplace_back(1024 * kib).bottom());
    *bottoms.back() = std::byte{1};
  }
  stacks.clear();
  std::ptrdiff_t kept = 0;
  for (std::byte* bottom : bottoms) kept += resident_pages(bottom, page_size());
  EXPECT_EQ(kept, 32);
}

TEST(Stacks, AreNeverTakenTwiceAtOnce) {
  const auto churn = [](std::byte mark) {
    for (int round = 0; round < 20; ++round) {
      std::deque<PooledStack> stacks;
      for (int index = 0; index < 30; ++index) *stacks.emplace_back(1024 * kib).bottom() = mark;
      for (const PooledStack& stack : stacks) ASSERT_EQ(*stack.bottom(), mark);
    }
  };
  const std::jthread first(churn, std::byte{1});
  const std::jthread second(churn, std::byte{2});
  churn(std::byte{3});
}

/// Takes at least a kibibyte of stack for each level.
[[gnu::noinline]] int recurse(int levels) {
  volatile int* const mark = static_cast<int*>(__builtin_alloca(kib));
  asm volatile("" : : "r"(mark) : "memory");  // Or the optimiser shrinks the buffer.
  *mark = 1;
  return levels == 0 ? 0 : recurse(levels - 1) + *mark;
}

TEST(Stacks, HaveTheSizeThatIsAskedFor) {
  const auto deep = [] { return recurse(4000); };
  EXPECT_EQ(run_blocking(in_fiber({.stack_size = 8192 * kib}, deep)), 4000);
  EXPECT_EQ(run_blocking(in_fiber({.stack_size = 0}, [] { return recurse(8); })), 8);
  EXPECT_THAT([&] { run_blocking(in_fiber({.stack_size = max_stack_size + 1}, deep)); },
              ThrowsMessage<Misuse>(HasSubstr("over the limit")));
}

TEST(Stacks, ManyFibersAreParkedAtOnce) {
  const int count = kernel_has_guard_install() ? many_fibers : std::min(many_fibers, 20'000);
  int parked = 0;
  run_blocking([&](Scope& scope) -> Task<> {
    const CompletableDeferred<> release;
    for (int index = 0; index < count; ++index) {
      scope.launch(in_fiber([&parked, release] {
        ++parked;
        this_fiber::await(release.join());
        --parked;
      }));
    }
    co_await yield();
    EXPECT_EQ(parked, count);
    release.complete();
  });
  EXPECT_EQ(parked, 0);
}

TEST(ShadowStacks, AreRefusedUnlessTheThreadAndBoostAgree) {
  using detail::ShadowStack;
  EXPECT_NO_THROW(ShadowStack::check_support(false, false));
  EXPECT_NO_THROW(ShadowStack::check_support(true, true));
  EXPECT_THAT([] { ShadowStack::check_support(true, false); },
              ThrowsMessage<Misuse>(HasSubstr("Boost.Context cannot switch")));
  EXPECT_THAT([] { ShadowStack::check_support(false, true); },
              ThrowsMessage<Misuse>(HasSubstr("which this thread lacks")));
}

class StacksDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

const std::byte* fiber_top = nullptr;

/// Exits with 0 if an overflow faults just past the end of the stack, and not in its neighbour.
void overflow() {
  static std::array<std::byte, 256 * kib> handler_stack;
  const stack_t alternate{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* fault, void* /*context*/) {
    const auto depth =
        static_cast<std::size_t>(fiber_top - static_cast<std::byte*>(fault->si_addr));
    _exit(depth > default_stack_size - 4 * kib && depth < default_stack_size + 4 * kib ? 0 : 1);
  };
  sigaction(SIGSEGV, &action, nullptr);
  StackfulGenerator<int>([](auto& yield) {
    fiber_top = static_cast<std::byte*>(__builtin_frame_address(0));
    yield(recurse(1000));
  }).resume();
}

TEST_F(StacksDeathTest, AnOverflowFaultsOnTheGuard) {
  EXPECT_EXIT(overflow(), ExitedWithCode(0), "");
  EXPECT_EXIT((act_as_an_old_kernel(), overflow()), ExitedWithCode(0), "");
}

TEST_F(StacksDeathTest, AnOverflowFaultsAmongManyStacksToo) {
  const auto overflow_past_the_protected_guards = [] {
    const std::size_t count = first_number_in("/proc/sys/vm/max_map_count") / 16;
    std::deque<PooledStack> stacks;
    while (stacks.size() < count) stacks.emplace_back(64 * kib);
    overflow();
  };
  EXPECT_EXIT(overflow_past_the_protected_guards(), ExitedWithCode(0), "");
}

/// Exits with 0 if every child could take a stack.
void fork_while_another_thread_takes_stacks() {
  std::atomic<bool> has_begun = false;
  const std::jthread taker([&] {
    for (;; has_begun = true) const PooledStack stack(64 * kib);
  });
  while (!has_begun) std::this_thread::yield();
  for (int round = 0; round < 200; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // Or one that hangs would outlive the test.
      _exit(PooledStack(64 * kib).is_held() ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    if (status != 0) _exit(1);
  }
  _exit(0);
}

TEST_F(StacksDeathTest, AForkedChildFindsThePoolUnlocked) {
  EXPECT_EXIT(fork_while_another_thread_takes_stacks(), ExitedWithCode(0), "");
}

/// Prints the error. Exits with 0 if the process works, both at the limit and after it.
void run_out_of_stacks(std::size_t size, std::size_t at_most) {
  std::deque<PooledStack> stacks;
  try {
    while (stacks.size() < at_most) stacks.emplace_back(size);
  } catch (const OutOfStacks& error) {
    std::fputs(error.what(), stderr);
  }
  const auto one = [] { return 1; };
  galpi_coro* coro = nullptr;
  EXPECT_THROW(run_blocking(in_fiber({.stack_size = size}, one)), OutOfStacks);
  EXPECT_EQ(
      galpi_coro_create(&coro, [](void* /*user*/) {}, nullptr, size), GALPI_CORO_ERROR_NO_STACK);
  std::jthread([] { EXPECT_EQ(std::vector<char>(1024 * kib, 'x').back(), 'x'); }).join();
  const std::size_t reached = stacks.size();
  stacks.clear();
  EXPECT_EQ(run_blocking(in_fiber({.stack_size = size}, one)), 1);
  while (stacks.size() < reached) stacks.emplace_back(size);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST_F(StacksDeathTest, RunningOutOfMappingsNamesTheLimit) {
  const std::size_t limit = first_number_in("/proc/sys/vm/max_map_count");
  EXPECT_EXIT((act_as_an_old_kernel(), run_out_of_stacks(64 * kib, limit)), ExitedWithCode(0),
              "two mappings, and vm.max_map_count is " + std::to_string(limit));
}

TEST_F(StacksDeathTest, TheLimitIsReadInAnyLocale) {
  struct DigitAsPoint : std::numpunct<char> {
    char do_decimal_point() const override { return '5'; }  // A stream would read 65530 as 6.
  };
  const auto run_out_in_that_locale = [](std::size_t limit) {
    std::locale::global(std::locale(std::locale::classic(), new DigitAsPoint));
    act_as_an_old_kernel();
    run_out_of_stacks(64 * kib, limit);
  };
  const std::size_t limit = first_number_in("/proc/sys/vm/max_map_count");
  EXPECT_EXIT(run_out_in_that_locale(limit), ExitedWithCode(0),
              "vm.max_map_count is " + std::to_string(limit));
}

TEST_F(StacksDeathTest, RunningOutOfAddressSpaceNamesTheLimit) {
  const auto limit_address_space = [] {
    const rlim_t bytes = first_number_in("/proc/self/statm") * page_size() + max_stack_size * 7 / 4;
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_AS, &limit);
  };
  EXPECT_EXIT((limit_address_space(), run_out_of_stacks(max_stack_size, 2)), ExitedWithCode(0),
              "RLIMIT_AS \\([0-9]+\\)");
}

}  // namespace
}  // namespace galpi
