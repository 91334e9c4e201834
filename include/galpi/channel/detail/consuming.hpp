#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/channel/detail/operations.hpp>
#include <galpi/job/body.hpp>
#include <galpi/job/current.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Empty if `consumer` is, or has not been cancelled with a reason.
[[nodiscard]] GALPI_API std::string reason_for_leaving(const Job& consumer) noexcept;

template <class T>
class CancelsAtExit {
 public:
  CancelsAtExit(ChannelState<T>& channel, Job consumer) noexcept
      : channel_(channel), consumer_(std::move(consumer)) {}
  CancelsAtExit(const CancelsAtExit&) = delete;
  CancelsAtExit& operator=(const CancelsAtExit&) = delete;
  ~CancelsAtExit() { channel_.cancel(reason_for_leaving(consumer_)); }

 private:
  ChannelState<T>& channel_;
  Job consumer_;
};

template <class T, class B>
Task<CallResult<B>> consume_by(Ref<ChannelState<T>> channel, B body) {
  const CancelsAtExit<T> guard(*channel, co_await current_job());
  try {
    co_return co_await invoke_as_task(body);
  } catch (const std::exception& error) {
    channel->cancel(error.what());
    throw;
  }
}

template <class T, class F>
Task<> consume_each_by(Ref<ChannelState<T>> channel, F action) {
  auto act_on_each = [&state = *channel, action = std::move(action)]() mutable -> Task<> {
    while (std::optional<T> element = co_await Receive<T, AtEnd::nothing>(state)) {
      if constexpr (std::is_void_v<std::invoke_result_t<F&, T>>) {
        std::invoke(action, std::move(*element));
      } else {
        static_cast<void>(co_await invoke_as_task(action, std::move(*element)));
      }
    }
  };
  return consume_by<T>(std::move(channel), std::move(act_on_each));
}

template <class T>
Task<std::vector<T>> consume_all(Ref<ChannelState<T>> channel) {
  std::vector<T> elements;
  const auto append = [&](T&& element) { elements.push_back(std::move(element)); };
  co_await consume_each_by<T>(std::move(channel), append);
  co_return elements;
}

}  // namespace galpi::detail
