#include <galpi/flow/sharing.hpp>

#include <galpi/flow/filter.hpp>
#include <galpi/flow/latest.hpp>
#include <galpi/flow/sources.hpp>
#include <galpi/time/delay.hpp>

namespace galpi {
namespace {

bool has_subscriber(std::size_t count) { return count > 0; }

Flow<SharingCommand> commands_while_subscribed(const StateFlow<std::size_t>& subscription_count,
                                               Duration stop_after, Duration replay_expiry) {
  const auto command = [=](FlowCollector<SharingCommand>& out, std::size_t count) -> Task<> {
    if (has_subscriber(count)) co_return co_await out.emit(SharingCommand::start);
    co_await delay(stop_after);
    if (!replay_expiry.is_zero()) {
      co_await out.emit(SharingCommand::stop);
      co_await delay(replay_expiry);
    }
    co_await out.emit(SharingCommand::stop_and_reset_replay_cache);
  };
  return subscription_count | flows::transform_latest<SharingCommand>(command) |
         flows::drop_while([](SharingCommand next) { return next != SharingCommand::start; }) |
         flows::distinct_until_changed();
}

}  // namespace

Flow<SharingCommand> SharingStarted::command(
    const StateFlow<std::size_t>& subscription_count) const {
  if (mode_ == Mode::eagerly) return flow_of(SharingCommand::start);
  if (mode_ == Mode::lazily) {
    return subscription_count | flows::filter(has_subscriber) |
           flows::map([](std::size_t /*count*/) { return SharingCommand::start; }) |
           flows::distinct_until_changed();
  }
  if (mode_ == Mode::custom) return (*commands_)(subscription_count);
  return commands_while_subscribed(subscription_count, stop_after_, replay_expiry_);
}

namespace detail {

/// The body of a sharing coroutine.
class Sharer {
  using Mode = SharingStarted::Mode;

 public:
  Sharer(SharingStarted started, SharingWork work)
      : started_(std::move(started)), work_(std::move(work)) {}

  /// An eager one lets subscribers come first. The others must watch for them from now on.
  [[nodiscard]] CoroutineStart start() const noexcept {
    return started_.mode_ == Mode::eagerly ? CoroutineStart::dispatched
                                           : CoroutineStart::undispatched;
  }

  Task<> operator()() const {
    if (started_.mode_ == Mode::eagerly) return work_.collect();
    return started_.mode_ == Mode::lazily ? collect_once_wanted() : follow_commands();
  }

 private:
  Task<> collect_once_wanted() const {
    co_await (work_.subscription_count | flows::first(has_subscriber));
    co_await work_.collect();
  }

  Task<> follow_commands() const {
    const auto obey = [this](SharingCommand command) -> Task<> {
      if (command == SharingCommand::start) co_await work_.collect();
      if (command == SharingCommand::stop_and_reset_replay_cache) work_.reset();
    };
    return started_.command(work_.subscription_count) | flows::distinct_until_changed() |
           flows::collect_latest(obey);
  }

  SharingStarted started_;
  SharingWork work_;
};

void start_sharing(Scope& scope, SharingStarted started, SharingWork work,
                   std::source_location where) {
  const Context context = work.context;
  Sharer sharer(std::move(started), std::move(work));
  const CoroutineStart start = sharer.start();
  scope.launch(context, start, std::move(sharer), where);
}

}  // namespace detail
}  // namespace galpi
