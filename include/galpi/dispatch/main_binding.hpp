#pragma once

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Makes `dispatcher` what dispatchers::main() gives, for as long as this object lives. Bindings
/// nest: the newest one that is alive counts.
///
/// Threading: usable from any thread.
class GALPI_API MainBinding {
 public:
  explicit MainBinding(Dispatcher dispatcher);
  MainBinding(const MainBinding&) = delete;
  MainBinding& operator=(const MainBinding&) = delete;
  ~MainBinding();

 private:
  Dispatcher dispatcher_;
};

}  // namespace galpi
