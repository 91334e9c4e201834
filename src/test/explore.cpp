#include <galpi/test/explore.hpp>

#include <sstream>

#include "schedule.hpp"

namespace galpi::detail {
namespace {

bool has_own_dump(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const TestStuck&) {
    return true;
  } catch (...) {
    return false;
  }
}

[[noreturn]] void report(std::size_t number, Seed seed, const Schedule& schedule,
                         const std::exception_ptr& cause) {
  std::ostringstream text;
  text << "schedule " << number << " failed. Run it alone with explore({.replay = 0x" << std::hex
       << seed.pack() << "}, ...)\n";
  text << "Steps:\n" << schedule.list_steps() << "Cause: " << describe_error(cause);
  if (!has_own_dump(cause) && !schedule.dump_at_failure().empty()) {
    text << "\nCoroutines at the failure:\n" << schedule.dump_at_failure();
  }
  throw ExplorationFailed(text.str(), seed.pack(), cause);
}

class Exploration {
 public:
  Exploration(const ExploreOptions& options, const Callback<Task<>(TestScope&)>& body,
              std::source_location where)
      : options_(options), body_(body), where_(where) {
    // A failure from before would be blamed on the first schedule.
    if (options.has_failed && !options.has_failed()) has_failed_ = options.has_failed;
  }

  // Every other schedule is a new order. Those between hold one order, and move the cancellation on
  // by a step each time, until it comes too late.
  void run_all() {
    if (options_.replay) {
      run(Seed::unpack(*options_.replay));
      return;
    }
    std::uint32_t orders = 0;
    const bool cancels_test = !run({.order = ++orders}).has_named_jobs;
    Seed sweep{.order = orders, .cancel_at = 1, .cancels_test = cancels_test};
    while (count_ < options_.schedules) {
      if (!options_.inject_cancellation || count_ % 2 == 0) {
        run({.order = ++orders});
      } else if (run(sweep).has_cancelled) {
        ++sweep.cancel_at;
      } else {
        sweep = {.order = orders, .cancel_at = 1, .cancels_test = cancels_test};
      }
    }
  }

 private:
  struct Passed {
    bool has_cancelled;
    bool has_named_jobs;
  };

  Passed run(Seed seed) {
    ++count_;
    Schedule schedule(seed, has_failed_);
    std::exception_ptr error;
    try {
      run_test_under(schedule,
                     {.context = options_.context,
                      .timeout = options_.timeout,
                      .virtual_dispatchers = true,
                      .outside_time = options_.outside_time},
                     body_, where_);
    } catch (const Cancelled&) {
      if (!schedule.has_cancelled_test()) error = current_error();
    } catch (...) {
      error = current_error();
    }
    if (!error && has_failed_ && has_failed_()) {
      error = std::make_exception_ptr(std::runtime_error("a check of the test has failed"));
    }
    if (error) report(count_, seed, schedule, error);
    return {schedule.has_cancelled(), schedule.has_named_jobs()};
  }

  const ExploreOptions& options_;
  const Callback<Task<>(TestScope&)>& body_;
  std::source_location where_;
  std::function<bool()> has_failed_;
  std::size_t count_ = 0;
};

}  // namespace

void explore_body(const ExploreOptions& options, const Callback<Task<>(TestScope&)>& body,
                  std::source_location where) {
  if (options.schedules == 0) throw Misuse("explore needs at least one schedule, but was given 0");
  Exploration(options, body, where).run_all();
}

}  // namespace galpi::detail
