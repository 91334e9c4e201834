// Request a token, create a post, process it: with callbacks, in direct style, and as the state
// machine that a compiler makes of direct style.

#include <chrono>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

// ---- A service with a callback API ----

using Reply = std::function<void(std::string)>;

class Service {
 public:
  void request_token(Reply reply) { answer("requestToken", std::move(reply)); }

  void create_post(const std::string& token, const std::string& item, Reply reply) {
    answer("createPost + " + token + " + " + item, std::move(reply));
  }

  void process_post(const std::string& post, Reply reply) {
    answer("processPost + " + post, std::move(reply));
  }

 private:
  void answer(std::string text, Reply reply) {
    scope_.launch([text = std::move(text), reply = std::move(reply)]() -> Task<> {
      co_await delay(10ms);
      reply(text);
    });
  }

  CoroutineScope scope_;
};

// ---- 1. Nested callbacks ----

void post_with_callbacks(Service& service, const std::string& item, const Reply& done) {
  service.request_token([&service, item, done](const std::string& token) {
    service.create_post(token, item, [&service, done](const std::string& post) {
      service.process_post(post, done);
    });
  });
}

// ---- 2. Direct style ----

Reply resuming(Continuation<std::string> continuation) {
  return [continuation](std::string text) { continuation.resume(std::move(text)); };
}

Task<std::string> request_token(Service& service) {
  co_return co_await suspend_coroutine<std::string>(
      [&](Continuation<std::string> k) { service.request_token(resuming(k)); });
}

Task<std::string> create_post(Service& service, std::string token, std::string item) {
  co_return co_await suspend_coroutine<std::string>(
      [&](Continuation<std::string> k) { service.create_post(token, item, resuming(k)); });
}

Task<std::string> process_post(Service& service, std::string post) {
  co_return co_await suspend_coroutine<std::string>(
      [&](Continuation<std::string> k) { service.process_post(post, resuming(k)); });
}

Task<std::string> post_item(Service& service, std::string item) {
  const std::string token = co_await request_token(service);
  const std::string post = co_await create_post(service, token, item);
  co_return co_await process_post(service, post);
}

// ---- 3. The same by hand: a label, the locals that outlive a suspension, and a switch ----

class PostItemMachine : public std::enable_shared_from_this<PostItemMachine> {
 public:
  PostItemMachine(Service& service, std::string item, Continuation<std::string> completion)
      : service_(service), item_(std::move(item)), completion_(std::move(completion)) {}

  void resume_with(Result<std::string> result) {
    if (!result.is_success()) return completion_.resume_with(std::move(result));
    switch (label_++) {
      case 0:
        return service_.request_token(resuming(next()));
      case 1:
        return service_.create_post(result.value(), item_, resuming(next()));
      case 2:
        return service_.process_post(result.value(), resuming(next()));
      default:
        return completion_.resume_with(std::move(result));
    }
  }

 private:
  Continuation<std::string> next() {
    return {completion_.context(), [self = shared_from_this()](Result<std::string> result) {
              self->resume_with(std::move(result));
            }};
  }

  int label_ = 0;
  Service& service_;
  std::string item_;
  Continuation<std::string> completion_;
};

void post_by_hand(Service& service, std::string item, Continuation<std::string> completion) {
  std::make_shared<PostItemMachine>(service, std::move(item), std::move(completion))
      ->resume_with(Result<std::string>::success());
}

int main() {
  Service service;
  run_blocking([&]() -> Task<> {
    std::string text = co_await suspend_coroutine<std::string>(
        [&](Continuation<std::string> k) { post_with_callbacks(service, "item", resuming(k)); });
    std::cout << text << '\n';

    text = co_await post_item(service, "item");
    std::cout << text << '\n';

    text = co_await suspend_coroutine<std::string>(
        [&](Continuation<std::string> k) { post_by_hand(service, "item", k); });
    std::cout << text << '\n';
  });
}
