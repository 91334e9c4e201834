#pragma once

#include <cstdint>
#include <utility>

#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

/// A share of a job, which may count as one of its LaunchHandles too, or as a reader of its value.
class JobRef {
 public:
  JobRef() = default;
  JobRef(Ref<JobNode> share) noexcept : bits_(reinterpret_cast<std::uintptr_t>(share.detach())) {}
  JobRef(const JobRef& other) noexcept : bits_(other.bits_) {
    if (bits_ != 0) get()->retain();
    if (is_launch_handle()) get()->add_launch_handle();
    if (is_reader()) [[unlikely]] {
      get()->add_handle_as_reader();
    }
  }
  JobRef(JobRef&& other) noexcept : bits_(std::exchange(other.bits_, 0)) {}
  JobRef& operator=(JobRef other) noexcept {
    std::swap(bits_, other.bits_);
    return *this;
  }
  ~JobRef() {
    if (bits_ == 0) return;
    JobNode& job = *get();
    if (is_launch_handle()) job.drop_launch_handle();
    if (is_reader()) [[unlikely]] {
      job.drop_handle_as_reader();
    }
    job.release();
  }

  /// Takes over what JobNode::launch() has given.
  [[nodiscard]] static JobRef of_launch(JobNode& job) noexcept {
    JobRef handle;
    handle.bits_ = reinterpret_cast<std::uintptr_t>(&job) | launch_bit;
    return handle;
  }

  /// Takes over the reader's share that a ValueJob began with.
  void become_reader() noexcept { bits_ |= reader_bit; }

  [[nodiscard]] JobNode* get() const noexcept {
    return reinterpret_cast<JobNode*>(bits_ & ~(launch_bit | reader_bit));
  }
  JobNode* operator->() const noexcept { return get(); }
  explicit operator bool() const noexcept { return bits_ != 0; }
  bool operator==(const JobRef& other) const noexcept { return get() == other.get(); }

 private:
  static constexpr std::uintptr_t launch_bit = 1, reader_bit = 2;

  [[nodiscard]] bool is_launch_handle() const noexcept { return (bits_ & launch_bit) != 0; }
  [[nodiscard]] bool is_reader() const noexcept { return (bits_ & reader_bit) != 0; }

  std::uintptr_t bits_ = 0;
};

}  // namespace galpi::detail
