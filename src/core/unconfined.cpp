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
  bool queueing = false;
};

constinit thread_local Trampoline trampoline;

class Unconfined final : public Executor {
 public:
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

UnconfinedRelease::UnconfinedRelease() noexcept : was_queueing_(trampoline.queueing) {
  trampoline.drain();
}

UnconfinedRelease::~UnconfinedRelease() { trampoline.queueing = was_queueing_; }

}  // namespace detail
}  // namespace galpi
