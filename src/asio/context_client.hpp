#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>

#include <galpi/job/job.hpp>

namespace galpi::detail {

/// `executor` without the strands around it, and counting as no work.
[[nodiscard]] boost::asio::any_io_executor innermost_executor(
    const boost::asio::any_io_executor& executor);

class ContextClients;

/// Something that refers to an Asio context, and that the context's destructor must wind up. That
/// calls the three steps in order, on its own thread, while I/O objects can still be destroyed.
class ContextClient : public std::enable_shared_from_this<ContextClient> {
 public:
  ContextClient() = default;
  ContextClient(const ContextClient&) = delete;
  ContextClient& operator=(const ContextClient&) = delete;
  virtual ~ContextClient() = default;

  /// The context is going. Post nothing more to it.
  virtual void stop_posting() noexcept = 0;

  /// Does what has come up, and returns false to be asked again.
  virtual bool finish_pending() noexcept = 0;

  /// That of the coroutines which cannot go on without the context, if it has any.
  [[nodiscard]] virtual const TimerQueue* clock() const noexcept { return nullptr; }

  /// The job that finish_pending() waits for, if any.
  [[nodiscard]] virtual Job root() const noexcept { return {}; }

  /// Drops all that refers to the context.
  virtual void release_context() noexcept = 0;

 protected:
  /// Makes the context own a share of this, or has it release the context if it is too late for
  /// that.
  void register_with(const boost::asio::any_io_executor& executor);

  /// For one that refers to the context no more. The caller must own a share.
  void unregister() noexcept;

 private:
  std::shared_ptr<ContextClients> clients_;
};

}  // namespace galpi::detail
