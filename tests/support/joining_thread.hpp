#pragma once

#include <thread>
#include <utility>

namespace galpi::testing_support {

/// A thread that is joined when it is destroyed. libc++ 18 has no std::jthread.
class JoiningThread {
 public:
  template <class F>
  explicit JoiningThread(F body) : thread_(std::move(body)) {}
  JoiningThread(const JoiningThread&) = delete;
  JoiningThread& operator=(const JoiningThread&) = delete;
  ~JoiningThread() { thread_.join(); }

 private:
  std::thread thread_;
};

}  // namespace galpi::testing_support
