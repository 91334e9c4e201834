#include <galpi/core/detail/unconfined.hpp>

#include <galpi/core/dispatcher.hpp>

namespace galpi {
namespace {

struct Trampoline {
  void drain() noexcept {
    queueing = true;
    while (Runnable* runnable = queue.pop()) runnable->run();
    queueing = false;
  }

  void run(Runnable& runnable) noexcept {
    queue.push(runnable);
    if (!queueing) drain();
  }

  RunQueue queue;
  detail::UnconfinedPause* pause = nullptr;
  bool queueing = false;
};

constinit thread_local Trampoline trampoline;

class Unconfined final : public Executor {
 public:
  Unconfined() noexcept : Executor(Threads::none) {}

  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    trampoline.run(runnable);
  }
  [[nodiscard]] std::string name() const override { return "unconfined"; }
};

}  // namespace

Dispatcher dispatchers::unconfined() {
  static const auto* const instance = new Dispatcher(make_dispatcher<Unconfined>());
  return *instance;
}

void Executor::reject(Runnable& runnable) noexcept {
  detail::UnconfinedBatch batch;
  batch.begin();
  runnable.on_rejected();
  trampoline.run(runnable);
}

namespace detail {

void UnconfinedBatch::begin() noexcept {
  if (!std::exchange(trampoline.queueing, true)) outermost_ = true;
}

void UnconfinedBatch::end() noexcept { trampoline.drain(); }

UnconfinedPause::UnconfinedPause() noexcept
    : outer_(std::exchange(trampoline.pause, this)),
      outer_holds_any_(outer_ && outer_->holds_any()),
      was_queueing_(trampoline.queueing) {
  end_holding();
}

UnconfinedPause::~UnconfinedPause() {
  trampoline.pause = outer_;
  trampoline.queue.take_all(set_aside_);
  trampoline.queueing = was_queueing_;
  if (!was_queueing_) trampoline.drain();
}

std::vector<const Runnable*> UnconfinedPause::held() {
  std::vector<const Runnable*> all;
  for (UnconfinedPause* pause = this; pause && pause->holds_any(); pause = pause->outer_) {
    RunQueue& queue = pause->set_aside_;
    all.reserve(all.size() + queue.size());
    for (std::size_t left = queue.size(); left > 0; --left) {
      Runnable& runnable = *queue.pop();
      queue.push(runnable);
      all.push_back(&runnable);
    }
  }
  return all;
}

void UnconfinedPause::begin_holding() noexcept { trampoline.queueing = true; }

void UnconfinedPause::end_holding() noexcept {
  set_aside_.take_all(trampoline.queue);
  trampoline.queueing = false;
}

}  // namespace detail
}  // namespace galpi
