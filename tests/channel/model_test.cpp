// Random commands against a channel and a plain sequential model of one.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <deque>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <galpi/test.hpp>

namespace {

using namespace galpi;

enum Command : int {
  send,
  receive,
  try_send,
  try_receive,
  cancel_waiter,
  close,
  cancel,
  command_count
};

/// What became of each command, by its number, and which elements went undelivered.
struct History {
  bool operator==(const History&) const = default;

  std::map<int, std::string> results;
  std::vector<int> undelivered;
};

class Model {
 public:
  Model(std::size_t capacity, BufferOverflow overflow)
      : capacity_(overflow == BufferOverflow::suspend ? capacity
                                                      : std::max<std::size_t>(capacity, 1)),
        overflow_(overflow) {}

  void run(Command command, int number, int target) {
    if (command == send || command == try_send) return offer(number, command == send);
    if (command == receive || command == try_receive) return take(number, command == receive);
    if (command == cancel_waiter) {
      if (std::erase(senders_, target) != 0) history.undelivered.push_back(target);
      std::erase(receivers_, target);
      return;
    }
    if (cause_.empty()) cause_ = command == close ? "closed" : "abandoned";
    for (const int receiver : std::exchange(receivers_, {})) history.results[receiver] = cause_;
    if (command == close) return;
    for (const int sender : senders_) history.results[sender] = cause_;
    history.undelivered.insert(history.undelivered.end(), senders_.rbegin(), senders_.rend());
    history.undelivered.insert(history.undelivered.end(), buffer_.rbegin(), buffer_.rend());
    senders_.clear();
    buffer_.clear();
  }

  History history;

 private:
  static int pop(std::deque<int>& queue) {
    const int first = queue.front();
    queue.pop_front();
    return first;
  }

  void offer(int number, bool waits) {
    std::string result = "sent";
    if (!cause_.empty()) {
      result = waits ? cause_ : "closed";
      if (waits) history.undelivered.push_back(number);
    } else if (!receivers_.empty()) {
      history.results[pop(receivers_)] = std::to_string(number);
    } else if (buffer_.size() < capacity_ || overflow_ == BufferOverflow::drop_oldest) {
      if (buffer_.size() == capacity_) history.undelivered.push_back(pop(buffer_));
      buffer_.push_back(number);
    } else if (overflow_ == BufferOverflow::drop_latest) {
      if (waits) history.undelivered.push_back(number);
    } else if (waits) {
      return senders_.push_back(number);
    } else {
      result = "would wait";
    }
    history.results[number] = result;
  }

  void take(int number, bool waits) {
    if (!senders_.empty()) {
      buffer_.push_back(pop(senders_));
      history.results[buffer_.back()] = "sent";
    }
    if (!buffer_.empty()) {
      history.results[number] = std::to_string(pop(buffer_));
    } else if (!cause_.empty()) {
      history.results[number] = waits ? cause_ : "closed";
    } else if (waits) {
      receivers_.push_back(number);
    } else {
      history.results[number] = "would wait";
    }
  }

  std::size_t capacity_;
  BufferOverflow overflow_;
  std::deque<int> buffer_, senders_, receivers_;
  std::string cause_;
};

Task<> wait_on(Channel<int> channel, Command command, int number, History& history) {
  try {
    if (command == send) {
      co_await channel.send(number);
      history.results[number] = "sent";
    } else {
      const int element = co_await channel.receive();
      history.results[number] = std::to_string(element);
    }
  } catch (const ChannelClosed&) {
    history.results[number] = "closed";
  } catch (const Abandoned&) {
    history.results[number] = "abandoned";
  }
}

std::string refusal(ChannelStatus status) {
  return status == ChannelStatus::closed ? "closed" : "would wait";
}

void agrees_with_the_model() {
  const auto capacity = *rc::gen::element<std::size_t>(0, 1, 3, unlimited);
  const auto overflow = *rc::gen::element(BufferOverflow::suspend, BufferOverflow::suspend,
                                          BufferOverflow::drop_oldest, BufferOverflow::drop_latest);
  const auto draws =
      *rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 1000)));
  Model model(capacity, overflow);
  History history;
  bool agrees = true;
  run_test([&](TestScope& test) {
    const Channel<int> channel(capacity, overflow,
                               [&](int lost) { history.undelivered.push_back(lost); });
    std::vector<Job> jobs(draws.size());
    for (int number = 0; number < std::ssize(draws) && agrees; ++number) {
      // Closing ends most of the fun, so it is rare.
      const int draw = draws[number];
      const auto command = static_cast<Command>(draw % (draw < 100 ? command_count : close));
      const int target = std::max(0, number - 1 - draw % 7);
      model.run(command, number, target);
      if (command == send || command == receive) {
        jobs[number] = test.launch(wait_on(channel, command, number, history));
      } else if (command == try_send) {
        const ChannelStatus status = channel.try_send(number);
        history.results[number] = status == ChannelStatus::ok ? "sent" : refusal(status);
      } else if (command == try_receive) {
        const auto result = channel.try_receive();
        history.results[number] = result ? std::to_string(*result) : refusal(result.status);
      } else if (command == cancel_waiter) {
        jobs[target].cancel();
      } else if (command == close) {
        channel.close();
      } else {
        channel.cancel();
      }
      test.run_current();
      agrees = history == model.history;
    }
    test.job().cancel_children();
  });
  RC_ASSERT(agrees);
}

TEST(ChannelModel, EveryCommandDoesWhatTheModelSays) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 500;
  const auto result =
      rc::detail::checkTestable(&agrees_with_the_model, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

}  // namespace
