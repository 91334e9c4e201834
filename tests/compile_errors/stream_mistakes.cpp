// Mistakes with channels, select and flows.

#include <memory>
#include <string>
#include <vector>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

void use(int value);
struct Tree {
  std::vector<std::unique_ptr<int>> leaves;
};

// error: such as try_send(), remove the co_await
Task<> await_value(Channel<int> channel) { co_await channel.try_send(1); }

// error: write `co_await channel.receive()`
Task<> await_channel(Channel<int> channel) { co_await channel; }

// error: convert this to the element type of the channel
Task<> send_wrong(Channel<int> channel) { co_await channel.send("x"); }

// error: Write `send(std::move(element))`
Task<> send_move_only(Channel<std::unique_ptr<int>> channel, std::unique_ptr<int> pointer) {
  co_await channel.send(pointer);
}

// error: use a Channel<std::monostate>
void channel_void() { Channel<void> channel; }

// error: Write `while (auto element = co_await source.next())`
Task<> channel_for(Channel<int> channel) {
  for (int x : channel) use(x);
  co_return;
}

// error: name the element type
void produce_no_type(Scope& scope) {
  auto channel = produce(scope, [](ProducerScope<int>& out) -> Task<> { co_await out.send(1); });
}

// error: take a ProducerScope of it
void produce_wrong_body(Scope& scope) {
  auto channel = produce<int>(scope, [](Channel<int> out) -> Task<> { co_await out.send(1); });
}

// error: such as `on_receive(channel, handler)`
Task<> select_operations(Channel<int> a, Channel<int> b) {
  co_await select(a.receive(), b.receive());
}

// error: all the handlers of a select must give the same type
Task<> select_types(Channel<int> a) {
  co_await select(on_receive(a, [](int x) { return x; }), on_timeout(1s, [] {}));
}

// error: such as the element for on_receive
Task<> select_handler(Channel<int> a) {
  co_await select(on_receive(a, [] {}));
}

// error: Write `co_await (flow | flows::collect(action))`
void flow_for(Flow<int> numbers) {
  for (int x : numbers) use(x);
}

// error: put parentheses round it all
Task<> flow_no_parentheses(Flow<int> numbers) { co_await numbers | flows::to_vector(); }

// error: end a flow in a terminal
Task<> flow_no_terminal(Flow<int> numbers) { co_await (numbers | flows::take(1)); }

// error: the operators of a flow are applied with |
Task<> flow_member(Flow<int> numbers) {
  co_await numbers.collect([](int) {});
}

// error: the operators of a flow are applied with |
void flow_member_map(Flow<int> numbers) {
  auto result = numbers.map([](int x) { return x; });
}

// error: as in `flow<int>(body)`
void flow_no_type() {
  auto numbers = flow([](FlowCollector<int>& out) -> Task<> { co_await out.emit(1); });
}

// error: take the collector as `FlowCollector<T>&`
void flow_collector_by_value() {
  auto numbers = flow<int>([](FlowCollector<int> out) -> Task<> { co_await out.emit(1); });
}

// error: call it, as in `flow | flows::to_vector()`
void flow_uncalled(Flow<int> numbers) { auto task = numbers | flows::to_vector; }

// error: with `as_flow(source)`
void vector_piped(std::vector<int> values) {
  auto numbers = values | flows::map([](int x) { return x; });
}

// error: with `as_flow(source)`
void channel_piped(Channel<int> channel) { auto numbers = channel | flows::take(1); }

// error: write `state.set(value)`
void state_assign(MutableStateFlow<int> state) { state = 1; }

// error: Give a struct `bool operator==(const T&) const = default;`
struct Point {
  int x;
};
void state_no_equal() { MutableStateFlow<Point> state(Point{1}); }

// error: hold what cannot be copied in a std::shared_ptr
struct Forest {
  std::vector<std::unique_ptr<int>> trees;
  bool operator==(const Forest&) const = default;
};
void state_tree() { MutableStateFlow<Forest> state(Forest{}); }

// error: Put others in a std::shared_ptr
void shared_tree() { MutableSharedFlow<Tree> trees; }

// error: Give a std::shared_ptr to it
static_assert(sizeof(SingleFlight<int, Tree>) > 0);

// error: flows::scan
void scan_tree(Flow<int> numbers) {
  auto result = numbers | flows::scan(Tree(), [](Tree tree, int /*leaf*/) { return tree; });
}
