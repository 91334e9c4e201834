#include <galpi/dispatch/main_binding.hpp>

#include <mutex>
#include <utility>
#include <vector>

#include <galpi/core/errors.hpp>
#include <galpi/support/stand_ins.hpp>

namespace galpi {
namespace {

struct Bindings {
  std::mutex mutex;
  std::vector<const Dispatcher*> alive;
};

// Never destroyed, since a binding may be a static object itself.
Bindings& bindings() {
  static auto* const instance = new Bindings;
  return *instance;
}

}  // namespace

MainBinding::MainBinding(Dispatcher dispatcher) : dispatcher_(std::move(dispatcher)) {
  const std::lock_guard lock(bindings().mutex);
  bindings().alive.push_back(&dispatcher_);
}

MainBinding::~MainBinding() {
  const std::lock_guard lock(bindings().mutex);
  std::erase(bindings().alive, &dispatcher_);
}

Dispatcher dispatchers::main() {
  if (const auto* stand_ins = detail::stand_ins()) return stand_ins->main;
  const std::lock_guard lock(bindings().mutex);
  if (bindings().alive.empty()) {
    throw Misuse(
        "dispatchers::main() is not bound. Name the application's loop first, as in "
        "`MainBinding main(loop.dispatcher());`");
  }
  return *bindings().alive.back();
}

}  // namespace galpi
