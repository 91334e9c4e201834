// A line must get the findings that its `finds:` mark names, and any other line none.

#include <coroutine>
#include <initializer_list>
#include <memory>

struct Task {
  struct promise_type {
    Task get_return_object();
    std::suspend_always initial_suspend();
    std::suspend_always final_suspend() noexcept;
    void return_value(int);
    std::suspend_always yield_value(int);
    void unhandled_exception();
  };
};

template <class T>
struct Wait : std::suspend_always {
  Wait();
  ~Wait();
  T await_resume();
};

struct Text { Text(); Text(const Text&); ~Text(); };
struct Message { Text text; int number; };
struct Point { int x, y; };
struct Borrowed { const Text& text; };
struct List { List(); List(std::initializer_list<int>); };
struct Owning : std::suspend_always { Text text; };

Wait<int> load();
Wait<bool> next();
Wait<Text> read();
Wait<int> sum(List list);
Wait<int> post(Message message);
template <class T> Wait<int> send(T&& /*value*/) { return {}; }
int use(int);
Message make_message();

Task temporaries(Text text, bool c) {
  int n = 0;
  co_await send([text] {});  // finds: gcc12-temporary
  co_await send([=] { (void)&text; });  // finds: gcc12-temporary
  co_await send([copy = Text()] {});  // finds: gcc12-temporary
  co_await send(Message{text, 1});  // finds: gcc12-temporary
  co_await send(Message{.text = text});  // finds: gcc12-temporary
  co_await post({text, 1});  // finds: gcc12-temporary
  co_await Owning{{}, text};  // finds: gcc12-temporary
  co_await (c ? load() : load());  // finds: gcc12-temporary
  Message message{co_await read(), 1};  // finds: gcc12-temporary
  Text chosen = c ? text : co_await read();  // finds: gcc12-temporary

  co_await send([&] { (void)&text; });
  co_await send([n] {});
  co_await send([&] { return send([text] {}); });
  auto named = [text] {};
  co_await send(named);
  co_await send(Text());
  co_await send(make_message());
  co_await send(Message{message});
  co_await send(Point{1, 2});
  co_await send(Borrowed{text});
  co_await send(c ? text : chosen);
  co_return 0;
}

Task conditionals(bool c, bool d) {
  int n = c ? co_await load() : 0;
  long wide = c ? co_await load() : 0;
  bool b = c && co_await next();
  n = c ? 1 : d ? co_await load() : 2;
  b = c || !co_await next();
  if (c && co_await next()) {}
  if (c && d && co_await load() == 1) {}
  if (!(c || co_await next())) {}
  if (co_await next() && c) {}
  c && co_await next();
  while (co_await next() && c) {}
  use(co_await next() ? 1 : 2);

  while (c && co_await next()) {}  // finds: gcc-conditional
  for (; c || co_await next();) {}  // finds: gcc-conditional
  do {} while (c && co_await next());  // finds: gcc-conditional
  use(c ? co_await load() : 0);  // finds: gcc-conditional
  n = 1 + (c ? co_await load() : 0);  // finds: gcc-conditional
  n += c ? co_await load() : 0;  // finds: gcc-conditional
  n = c && co_await next();  // finds: gcc-conditional
  wide = c ? co_await load() : 0;  // finds: gcc-conditional
  if (c && co_await next() && d) {}  // finds: gcc-conditional
  if (c ? co_await load() : 0) {}  // finds: gcc-conditional
  co_yield c ? co_await load() : 0;  // finds: gcc-conditional
  co_return c ? 1 : co_await load();  // finds: gcc-conditional
}

template <class T>
Task in_a_template(T c) { co_return c ? 1 : co_await send(c); }  // finds: gcc-conditional
template Task in_a_template(bool);
template Task in_a_template(int);

Task no_local(int parameter) {
  if (co_await next()) {}  // finds: gcc12-condition
  switch (co_await load()) {}  // finds: gcc12-condition
  while (co_await next()) {}  // finds: gcc12-condition
  if (parameter) co_await next();
  co_return 0;
}

Task local_in_the_condition() {
  while (const int n = co_await load()) use(n);
  if (co_await next()) {}
  co_return 0;
}

Task lists(int n) {
  co_await sum({1, n});  // finds: gcc12-list
  co_await send(List{1, 2});  // finds: gcc12-list
  const List list{1, n};
  co_await sum(list);
  co_await sum({});
  for (const int i : {1, 2}) co_await send(i);
  co_return 0;
}

// The shape of std::ranges::elements_of.
struct Elements { int& range; [[no_unique_address]] std::allocator<char> allocator{}; };
Task recurses(int n) {
  co_await send(Elements{n});
  co_return 0;
}
