#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>

namespace galpi::detail {

/// `executor` without the strands around it, and counting as no work.
[[nodiscard]] boost::asio::any_io_executor innermost_executor(
    const boost::asio::any_io_executor& executor);

class Residents;

/// Something that refers to an Asio context, and that the context's destructor must see off. That
/// calls the three steps in order, on its own thread, while I/O objects can still be destroyed.
class Resident : public std::enable_shared_from_this<Resident> {
 public:
  Resident() = default;
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  virtual ~Resident() = default;

  /// The context is going. Post nothing more to it.
  virtual void give_notice() noexcept = 0;

  /// Does what has come up, and returns false to be asked again.
  virtual bool settle() noexcept = 0;

  /// Drops all that refers to the context.
  virtual void evict() noexcept = 0;

 protected:
  /// Makes the context own a share of this, or evicts it if it is too late for that.
  void move_in(const boost::asio::any_io_executor& executor);

  /// For one that refers to the context no more. The caller must own a share.
  void move_out() noexcept;

 private:
  std::shared_ptr<Residents> residents_;
};

}  // namespace galpi::detail
