// A view model loads the weather on dispatchers::io(), and a view shows it on dispatchers::main().

#include <chrono>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

// ---- Three services, each of which needs the answer of the one before ----

Task<int> fetch_user_id() {
  co_await delay(20ms);
  co_return 7;
}

Task<std::string> fetch_location(int user_id, Duration latency) {
  const Result<> outcome = co_await outcome_of(delay(latency));
  if (outcome.is_cancelled()) std::cout << "service: no longer locating user " << user_id << '\n';
  co_await unwrap(outcome);
  co_return "Seoul";
}

Task<std::string> fetch_weather(std::string city) {
  co_await delay(20ms);
  co_return "clear and 21 degrees in " + city;
}

// ---- The view model ----

struct Screen {
  bool operator==(const Screen&) const = default;

  std::optional<int> user_id;
  std::optional<std::string> city;
  std::optional<std::string> weather;
};

class WeatherViewModel {
 public:
  explicit WeatherViewModel(Duration location_latency) { scope_.launch(load(location_latency)); }

  [[nodiscard]] StateFlow<Screen> screen() const { return screen_.as_state_flow(); }

 private:
  Task<> load(Duration location_latency) {
    const int user_id = co_await fetch_user_id();
    show(&Screen::user_id, user_id);
    const std::string city = co_await fetch_location(user_id, location_latency);
    show(&Screen::city, city);
    const std::string weather = co_await fetch_weather(city);
    show(&Screen::weather, weather);
  }

  template <class T>
  void show(std::optional<T> Screen::* field, const T& value) {
    screen_.update([&](Screen screen) {
      screen.*field = value;
      return screen;
    });
  }

  MutableStateFlow<Screen> screen_{Screen()};
  CoroutineScope scope_{dispatchers::io()};  // Last, so that load() has ended before screen_ goes.
};

// ---- The view ----

/// Draws what is new on the screen, until the user leaves. A view that falls behind skips states,
/// so one state may bring several new fields.
Task<> view(StateFlow<Screen> screens, bool (*user_leaves)(const Screen&)) {
  Screen drawn;
  const auto draw = [&drawn](const Screen& screen) {
    if (screen.user_id != drawn.user_id) std::cout << "view: user " << *screen.user_id << '\n';
    if (screen.city != drawn.city) std::cout << "view: lives in " << *screen.city << '\n';
    if (screen.weather != drawn.weather) std::cout << "view: " << *screen.weather << '\n';
    drawn = screen;
  };
  co_await (screens | flows::on_each(draw) | flows::first(user_leaves));
}

int main() {
  const EventLoop ui;
  const MainBinding binding(ui.dispatcher());
  {
    std::cout << "A user who waits for the weather:\n";
    const WeatherViewModel model(20ms);
    run_blocking(dispatchers::main(), view(model.screen(), [](const Screen& screen) {
                   return screen.weather.has_value();
                 }));
  }
  {
    std::cout << "One who leaves while the location service is slow:\n";
    const WeatherViewModel model(1h);
    run_blocking(dispatchers::main(), view(model.screen(), [](const Screen& screen) {
                   return screen.user_id.has_value();
                 }));
  }
  std::cout << "The view model is gone, and so is its work.\n";
}
