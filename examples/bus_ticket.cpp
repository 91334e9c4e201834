// One thread queues for a bus ticket and listens to music at the same time.

#include <chrono>
#include <iostream>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<> wait_in_line(const char* announcement) {
  std::cout << announcement << '\n';
  co_await delay(1750ms);  // Between two beats of the music, since a tie could go either way.
}

Task<> play_music() {
  std::cout << "play music" << '\n';
  for (;;) {
    std::cout << "listening.." << '\n';
    co_await delay(500ms);
  }
}

Task<> with_music(Task<> chore) {
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    const Job waiting = scope.launch(std::move(chore));
    const Job music = scope.launch(play_music());
    co_await waiting.join();
    music.cancel();
  });
}

int main() {
  std::cout << std::unitbuf;
  run_blocking([]() -> Task<> {
    co_await with_music(wait_in_line("lined up"));
    std::cout << "ticketing" << '\n';
    co_await with_music(wait_in_line("waiting the bus"));
    std::cout << "take the bus" << '\n';
  });
}
