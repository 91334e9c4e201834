// debug_subject SCENE: a program for process_test.py and gdb_test.py to look at.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <latch>
#include <string>
#include <string_view>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

namespace {

const CoroutineName awkward_name("say \"hi\"\\\n\t갈피\xff");

Task<> count_to(int limit) {
  int reached = 0;
  co_await yield();
  reached = limit;
  co_await await_cancellation();
  std::cout << reached;
}

Task<> hold(Mutex& mutex) {
  const auto guard = co_await mutex.lock();
  co_await delay(1h);
}

// The first child leaves the jobs of its inner calls idle, and waits.
void dump_group() {
  const auto first = []() -> Task<> {
    co_await when_all(when_all([] {}), [] {});
    co_await delay(1ms);
    std::cout << dump_coroutines();
  };
  run_blocking(when_all(first));
}

void dump_cancelled() {
  run_blocking([](Scope& scope) {
    scope.launch(yield()).cancel("no \"longer\" needed");
    std::cout << dump_coroutines();
  });
}

Task<> await_in_scope(CompletableDeferred<> end) { co_await coroutine_scope(end.await()); }

void dump_as_json() {
  Mutex mutex;
  const CompletableDeferred<> end;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineName("counter"), count_to(42));
    scope.launch(awkward_name, hold(mutex));
    for (int index = 0; index < 5; ++index) scope.launch(hold(mutex));
    start_coroutine(await_in_scope(end), Continuation<void>({}, [](const Result<>& /*result*/) {}));
    co_await delay(1ms);
    std::cout << dump_coroutines({.format = DumpFormat::json});
    end.complete();
    scope.job().cancel_children();
  });
}

void play_ping_pong(int rounds) {
  const Channel<int> channel;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(dispatchers::cpu() + awkward_name, [&]() -> Task<> {
      for (int round = 0; round < rounds; ++round) co_await channel.send(round);
    });
    scope.launch(CoroutineName("receiver"), [&]() -> Task<> {
      for (int round = 0; round < rounds; ++round) co_await channel.receive();
    });
    co_await delay(1ms);
  });
  std::puts("done");
}

// Prints the growth of the peak memory, in KiB, over the second and longer run of turns.
void take_many_turns() {
  const auto peak_after = [](int turns) {
    run_blocking([turns]() -> Task<> {
      for (int turn = 0; turn < turns; ++turn) co_await yield();
    });
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long before = peak_after(5'000);
  std::printf("%ld\n", peak_after(100'000) - before);
}

// Every dispatcher is stuck until standard input ends.
void get_stuck() {
  dump_coroutines_on_signal(SIGUSR1);
  std::latch released(1);
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineName("sleeper"), delay(1h));
    co_await yield();
    for (std::size_t index = 0; index < available_cores(); ++index) {
      scope.launch(dispatchers::cpu() + CoroutineName("hog"), [&] { released.wait(); });
    }
    std::cout << "stuck\n" << std::flush;
    // ThreadSanitizer holds a signal back while a thread is inside stdio, but not in read().
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    released.count_down();
    scope.job().cancel_children();
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argc == 2 ? argv[1] : "";
  if (scene == "json") {
    dump_as_json();
  } else if (scene == "ping-pong") {
    play_ping_pong(1000);
  } else if (scene == "group") {
    dump_group();
  } else if (scene == "cancelled") {
    dump_cancelled();
  } else if (scene == "turns") {
    take_many_turns();
  } else if (scene == "stuck") {
    get_stuck();
  } else {
    return 2;
  }
}
