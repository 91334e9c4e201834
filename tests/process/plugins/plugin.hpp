#pragma once

#include <functional>
#include <string>

#include <galpi/galpi.hpp>

#include "library.hpp"

namespace galpi::testing_support {

/// What a host with a galpi of its own can ask of the plug-in's.
struct Plugin {
  virtual void send_ones(const Channel<int>& channel, int count) const = 0;
  [[nodiscard]] virtual Channel<int> make_channel() const = 0;
  [[nodiscard]] virtual Task<int> receive_one(Channel<int> channel) const = 0;
  [[nodiscard]] virtual Deferred<int> double_later(Scope& scope, int value) const = 0;
  [[nodiscard]] virtual Job wait_on_own_pool() const = 0;
  [[nodiscard]] virtual Task<std::string> read_name() const = 0;
  /// Launches a child that borrows a local, and says whether that outlived the child's cleanup.
  [[nodiscard]] virtual Task<> lend_local(Scope& scope, bool& has_outlived) const = 0;
  /// Launches work with a cleanup in a static scope.
  virtual void work_until_unloaded(const Dispatcher& place) const = 0;
  virtual void launch_and_join(const Dispatcher& place) const = 0;
  [[nodiscard]] virtual Task<> wait_in_scopes() const = 0;
  virtual void touch(const MutableStateFlow<int>& state,
                     const MutableSharedFlow<int>& events) const = 0;
  /// Catches an error of its own type, which has a suppressed one.
  virtual void catch_errors() const = 0;
  virtual void shut_down() const = 0;

 protected:
  ~Plugin() = default;
};

inline const Plugin& plugin_in(const Library& library) {
  return *library.function<const Plugin*()>("plugin")();
}

}  // namespace galpi::testing_support
