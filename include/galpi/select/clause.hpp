#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/pooled.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/job/body.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class Selection;
}

/// One thing that a select can wait for. To add a kind, derive from this, give it a member `take()`
/// that returns the clause's value or throws, and pair it with a handler by on_clause().
///
/// A clause takes effect only after its claim() has succeeded, and only one of a select's can. When
/// the source becomes ready later, it calls claim() under the lock that withdraw() takes too. If
/// that succeeds, it delivers, drops the lock and calls commit().
class GALPI_API Clause {
 public:
  /// What came of enter().
  enum class Entry : std::uint8_t {
    registered,   ///< It is not ready, and waits with its source.
    won,          ///< It was ready, claim() succeeded, and it has taken effect.
    won_checked,  ///< The same, but a cancelled caller unwinds, as it must before an Abandoned.
    beaten,       ///< It was ready, but claim() failed.
    again,  ///< claim() succeeded, but the partner that it counted on had gone. All starts over.
  };

  Clause() = default;
  Clause(Clause&& /*not_entered*/) noexcept {}
  Clause& operator=(Clause&&) = delete;

  /// Threading: these two are callable from any thread, as on a Waiter.
  [[nodiscard]] bool claim() noexcept;
  void commit() noexcept;

  /// Whether both belong to one select, which cannot be its own partner.
  [[nodiscard]] bool is_beside(const Clause& other) const noexcept {
    return selection_ == other.selection_;
  }

 protected:
  ~Clause() = default;

  /// Takes effect if it can at once, or else registers with its source. If it throws, it has done
  /// neither.
  virtual Entry enter(Caller caller) = 0;

  /// Ends a registration, whether or not it won. Afterwards the source must not touch the clause.
  virtual void withdraw() noexcept = 0;

  /// It had been registered, and another clause or cancellation has won.
  virtual void on_passed_over() noexcept {}

  /// It has won, but the caller is cancelled and will not take() its value.
  virtual void on_lost() noexcept {}

  /// For dumps, as on a Waiter.
  [[nodiscard]] virtual std::string describe() const { return "a custom clause"; }

 private:
  friend detail::Selection;

  detail::Selection* selection_ = nullptr;
  bool is_registered_ = false;
  bool was_registered_ = false;
};

/// What select() takes: what on_clause(), on_receive() and the like give, or a SelectCase.
template <class T>
concept Selectable = requires(T& selectable) {
  { selectable.clause() } -> std::same_as<Clause&>;
  selectable.run_handler();
};

namespace detail {

template <class Handler, class Value>
inline constexpr bool handles_value = std::invocable<Handler&, Value>;
template <class Handler>
inline constexpr bool handles_value<Handler, void> = std::invocable<Handler&>;

/// A clause, and the handler that runs if it wins.
template <std::derived_from<Clause> C, class Handler>
class [[nodiscard]] HandledClause {
  using Value = decltype(std::declval<C&>().take());
  static_assert(handles_value<Handler, Value>,
                "galpi: a select handler takes its case's value, such as the element for "
                "on_receive, and nothing if the case has none, as with on_timeout.");

 public:
  HandledClause(C clause, Handler handler)
      : clause_(std::move(clause)), handler_(std::move(handler)) {}

  [[nodiscard]] Clause& clause() noexcept { return clause_; }

  /// Only for the winner.
  auto run_handler() {
    if constexpr (std::is_void_v<Value>) {
      clause_.take();
      return invoke_as_task(handler_);
    } else if constexpr (std::is_rvalue_reference_v<CallResult<Handler, Value>>) {
      return pass_through<std::remove_cvref_t<CallResult<Handler, Value>>>();
    } else {
      return pass<CallResult<Handler, Value>>();
    }
  }

 private:
  // The value lives in this frame, since the handler may take it by reference and suspend.
  template <class R>
  Task<R> pass() {
    Value value = clause_.take();
    co_return co_await invoke_as_task(handler_, std::forward<Value>(value));
  }

  // A handler such as std::identity gives back a reference to the value, which ends here.
  template <class R>
  Task<R> pass_through() {
    co_return std::invoke(handler_, clause_.take());
  }

  C clause_;
  Handler handler_;
};

/// The result of a case's handler.
template <Selectable T>
using CaseResult = typename decltype(std::declval<T&>().run_handler())::value_type;

}  // namespace detail

/// Pairs a clause with a handler, which is given the clause's value and may suspend.
template <std::derived_from<Clause> C, class Handler>
auto on_clause(C clause, Handler&& handler) {
  return detail::HandledClause<C, std::decay_t<Handler>>(std::move(clause),
                                                         std::forward<Handler>(handler));
}

/// Any case whose handler gives R, for a run-time list of mixed kinds.
template <class R = void>
class SelectCase {
 public:
  template <Selectable Case>
    requires(!std::same_as<Case, SelectCase> && std::same_as<detail::CaseResult<Case>, R>)
  SelectCase(Case held) : held_(std::make_unique<Holder<Case>>(std::move(held))) {}

  [[nodiscard]] Clause& clause() noexcept { return held_->clause(); }
  Task<R> run_handler() { return held_->run_handler(); }

 private:
  struct Held : detail::Pooled {
    virtual ~Held() = default;
    virtual Clause& clause() noexcept = 0;
    virtual Task<R> run_handler() = 0;
  };

  template <class Case>
  struct Holder final : Held {
    explicit Holder(Case&& from) : held(std::move(from)) {}
    Clause& clause() noexcept override { return held.clause(); }
    Task<R> run_handler() override { return held.run_handler(); }

    Case held;
  };

  std::unique_ptr<Held> held_;
};

}  // namespace galpi
