#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/channel/detail/operations.hpp>
#include <galpi/job/body.hpp>

namespace galpi::detail {

template <class T>
class CancelsAtExit {
 public:
  explicit CancelsAtExit(ChannelState<T>& channel) noexcept : channel_(channel) {}
  CancelsAtExit(const CancelsAtExit&) = delete;
  CancelsAtExit& operator=(const CancelsAtExit&) = delete;
  ~CancelsAtExit() { channel_.cancel(); }

 private:
  ChannelState<T>& channel_;
};

template <class T, class B>
Task<CallResult<B>> consume_by(Ref<ChannelState<T>> channel, B body) {
  const CancelsAtExit<T> guard(*channel);
  co_return co_await invoke_as_task(body);
}

template <class T, class F>
Task<> consume_each_by(Ref<ChannelState<T>> channel, F action) {
  const CancelsAtExit<T> guard(*channel);
  while (std::optional<T> element = co_await Receive<T, AtEnd::nothing>(*channel)) {
    if constexpr (std::is_void_v<std::invoke_result_t<F&, T>>) {
      std::invoke(action, std::move(*element));
    } else {
      static_cast<void>(co_await invoke_as_task(action, std::move(*element)));
    }
  }
}

template <class T>
Task<std::vector<T>> consume_all(Ref<ChannelState<T>> channel) {
  std::vector<T> elements;
  const auto append = [&](T&& element) { elements.push_back(std::move(element)); };
  co_await consume_each_by<T>(std::move(channel), append);
  co_return elements;
}

}  // namespace galpi::detail
