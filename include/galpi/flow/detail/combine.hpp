#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <galpi/flow/detail/producer.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/platform/compiler.hpp>

// The inputs of a combine send numbered updates into one channel. There are two kinds of Inputs,
// which both have a size(), start() their senders, and have a Newest that stores updates.

namespace galpi::detail {

/// Tells where a batch of updates ends: at the second from one input.
class GALPI_API UpdateBatches {
 public:
  explicit UpdateBatches(std::size_t inputs) : last_batch_of_(inputs, 0), silent_(inputs) {}

  void begin() noexcept { ++batch_; }
  /// Returns false if this update is the last of its batch.
  [[nodiscard]] bool add(std::size_t input) noexcept;
  [[nodiscard]] bool has_heard_from_all() const noexcept { return silent_ == 0; }

 private:
  std::vector<std::uint64_t> last_batch_of_;
  std::uint64_t batch_ = 0;
  std::size_t silent_;
};

template <class Update>
class UpdateChannel {
 public:
  explicit UpdateChannel(std::size_t inputs) : channel_(inputs), open_inputs_(inputs) {}

  /// `number(element)` gives the Update.
  template <class T, class Number>
  Task<> send_all(const Flow<T>& input, Number number) {
    const SendChannel<Update> sender = channel_;
    const auto send = [&](T&& element) -> Task<> {
      if (Task<> rest = SendSink<Update>{sender}.push(number(std::move(element))); rest.valid())
        co_await rest;
      co_await yield();  // So that an input that never waits does not finish before the next
                         // starts.
    };
    const Result<> outcome = co_await outcome_of(for_each_in(input, send));
    if (open_inputs_.fetch_sub(1) == 1) channel_.close();
    co_await unwrap(outcome);
  }

  [[nodiscard]] const Channel<Update>& channel() const noexcept { return channel_; }

 private:
  Channel<Update> channel_;
  std::atomic<std::size_t> open_inputs_;
};

/// Flows whose number and types are known when the program is compiled.
template <class Indices, class... Ts>
class ListedInputsAt;

template <std::size_t... Index, class... Ts>
class ListedInputsAt<std::index_sequence<Index...>, Ts...> {
 public:
  using Update = std::variant<Ts...>;

  template <class F, class... First>
  static constexpr bool can_call = std::invocable<const F&, First..., const Ts&...>;
  template <class F>
  static constexpr bool gives_value = GivesValue<const F, const Ts&...>;

  class Newest {
   public:
    explicit Newest(std::size_t /*inputs*/) noexcept {}

    /// Gives the number of the input.
    std::size_t store(Update&& update) {
      const std::size_t input = update.index();
      (store_if_from<Index>(update), ...);
      return input;
    }

    template <class F, class... First>
    auto call(const F& callable, First&... first) const {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every input has been heard from
      return std::invoke(callable, first..., *std::get<Index>(values_)...);
    }

   private:
    template <std::size_t Input>
    void store_if_from(Update& update) {
      if (auto* const value = std::get_if<Input>(&update)) {
        std::get<Input>(values_).emplace(std::move(*value));
      }
    }

    std::tuple<std::optional<Ts>...> values_;
  };

  explicit ListedInputsAt(Flow<Ts>... flows) : flows_(std::move(flows)...) {}

  [[nodiscard]] static std::size_t size() noexcept { return sizeof...(Ts); }

  void start(UpdateChannel<Update>& updates, const auto& launch) const {
    (launch(updates.send_all(std::get<Index>(flows_), numbered<Index, Ts>)), ...);
  }

 private:
  template <std::size_t Input, class T>
  static Update numbered(T&& element) {
    return Update(std::in_place_index<Input>, std::forward<T>(element));
  }

  std::tuple<Flow<Ts>...> flows_;
};

template <class... Ts>
using ListedInputs = ListedInputsAt<std::index_sequence_for<Ts...>, Ts...>;

/// Any number of flows of one type.
template <class T>
class RangeOfInputs {
 public:
  using Update = IndexedValue<T>;

  template <class F, class... First>
  static constexpr bool can_call = std::invocable<const F&, First..., const std::vector<T>&>;
  template <class F>
  static constexpr bool gives_value = GivesValue<const F, const std::vector<T>&>;

  class Newest {
   public:
    explicit Newest(std::size_t inputs) : first_values_(inputs), missing_(inputs) {}

    std::size_t store(Update&& update) {
      if (missing_ == 0) {
        values_[update.index] = std::move(update.value);
        return update.index;
      }
      if (!first_values_[update.index]) --missing_;
      first_values_[update.index].emplace(std::move(update.value));
      if (missing_ == 0) {
        for (std::optional<T>& value : std::exchange(first_values_, {})) {
          if (value) values_.push_back(std::move(*value));
        }
      }
      return update.index;
    }

    template <class F, class... First>
    auto call(const F& callable, First&... first) const {
      return std::invoke(callable, first..., values_);
    }

   private:
    std::vector<std::optional<T>> first_values_;
    std::size_t missing_;
    std::vector<T> values_;
  };

  template <class Range>
  explicit RangeOfInputs(std::in_place_t /*tag*/, Range&& flows) {
    for (auto&& each : flows) {
      if constexpr (std::is_copy_constructible_v<std::remove_cvref_t<decltype(each)>>) {
        flows_.emplace_back(each);
      } else {
        flows_.emplace_back(std::move(each));
      }
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return flows_.size(); }

  void start(UpdateChannel<Update>& updates, const auto& launch) const {
    for (std::size_t input = 0; input < flows_.size(); ++input) {
      const auto numbered = [input](T&& element) { return Update{input, std::move(element)}; };
      launch(updates.send_all(flows_[input], numbered));
    }
  }

 private:
  std::vector<Flow<T>> flows_;
};

/// Emits the newest elements after each batch. The downstream only borrows them.
template <class Inputs>
Task<> run_combine(Scope& scope, InputScope& senders, const Inputs& inputs,
                   FlowCollector<const typename Inputs::Newest*>& out) {
  using Update = typename Inputs::Update;
  if (inputs.size() == 0) co_return;
  auto& updates = scope.make<UpdateChannel<Update>>(inputs.size());
  inputs.start(updates,
               [&](Task<> sender) { senders.watch(scope, scope.launch(std::move(sender))); });
  typename Inputs::Newest newest(inputs.size());
  UpdateBatches batches(inputs.size());
  for (;;) {
    std::optional<Update> first = co_await updates.channel().next();
    if (!first) co_return;
    batches.begin();
    for (bool goes_on = batches.add(newest.store(std::move(*first))); goes_on;) {
      std::optional<Update> more = updates.channel().try_receive();
      goes_on = more && batches.add(newest.store(std::move(*more)));
    }
    if (batches.has_heard_from_all()) co_await out.emit(&newest);
  }
}

template <class Inputs, class Lent = const typename Inputs::Newest*>
auto newest_of(Inputs inputs) {
  return flow<Lent>([inputs = std::move(inputs)](FlowCollector<Lent>& out) {
    return InputScope::run([&](Scope& scope, InputScope& senders) {
      return run_combine(scope, senders, inputs, out);
    });
  });
}

template <class Inputs, class F>
auto combine_inputs(Inputs inputs, F join) {
  constexpr bool fits = Inputs::template gives_value<F>;
  static_assert(
      fits,
      "galpi: combine needs a callable that gives a value and is not mutable. It takes a "
      "const element& of each flow, or for a range of flows a const std::vector<element>&.");
  if constexpr (fits) {
    return newest_of(std::move(inputs)) |
           flows::map([join = std::move(join)](const typename Inputs::Newest* newest) {
             return newest->call(join);
           });
  } else {
    return refusals::Refused();
  }
}

template <class R, class Inputs, class F>
auto transform_inputs(Inputs inputs, F body) {
  constexpr bool fits = Inputs::template can_call<F, FlowCollector<R>&>;
  static_assert(
      fits,
      "galpi: combine_transform<R> needs a callable that is not mutable. It takes a "
      "FlowCollector<R>&, and then a const element& of each flow, or for a range of flows "
      "a const std::vector<element>&.");
  if constexpr (fits) {
    return newest_of(std::move(inputs)) |
           flows::transform<R>([body = std::move(body)](FlowCollector<R>& out,
                                                        const typename Inputs::Newest* newest) {
             return newest->call(body, out);
           });
  } else {
    return refusals::Refused();
  }
}

/// Gives `make(inputs, callable)` for arguments that are flows, and then a callable.
template <class Make, class... Args, std::size_t... Index>
auto with_listed_inputs(Make make, std::tuple<Args&...> args,
                        std::index_sequence<Index...> /*flows*/) {
  using All = std::tuple<Args...>;
  constexpr bool fits = !AnyFlow<std::tuple_element_t<sizeof...(Index), All>> &&
                        (AnyFlow<std::tuple_element_t<Index, All>> && ...);
  static_assert(fits, "galpi: combine and combine_transform need flows, and then one callable");
  if constexpr (fits) {
    using Inputs = ListedInputs<FlowElement<std::tuple_element_t<Index, All>>...>;
    return make(Inputs(std::move(std::get<Index>(args))...),
                std::move(std::get<sizeof...(Index)>(args)));
  } else {
    return refusals::Refused();
  }
}

}  // namespace galpi::detail
