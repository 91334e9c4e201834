// A line must get the findings that its `finds:` mark names, and any other line none.

#include <algorithm>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "library.hpp"

Lazy<> send(const std::string& line) { co_await Pause{}; co_return use(line); }
Lazy<std::string> fetch();
Lazy<> send_at_once(const std::string& line) { use(line); co_await Pause{}; co_return 0; }

struct Room {
  void join(std::string name) { names.push_back(name); }
  void meet() { boxes.push_back(nullptr); pointers.push_back(nullptr); }
  void leave(int id) { users.erase(id); }
  void learn(int id) { only_grows[id] = text(); hashed.emplace(id, text()); }

  Lazy<> broadcast() {
    for (const auto& name : names) { co_await Pause{}; use(name); }  // finds: stale-element
    for (auto [id, name] : users) co_await Pause{};  // finds: stale-element
    for (auto it = names.begin(); it != names.end(); ++it) co_await Pause{};  // finds: stale-element
    for (auto& entry : hashed) co_await Pause{};  // finds: stale-element

    for (auto& entry : only_grows) co_await Pause{};
    for (const auto& name : std::vector(names)) co_await Pause{};
    for (std::size_t i = 0; i < names.size(); ++i) { const auto& name = names[i]; use(name); co_await Pause{}; }
    for (const auto& name : names) if (name.empty()) { co_await Pause{}; break; }
    for (const auto& name : fixed) co_await Pause{};
    co_return 0;
  }

  Lazy<> reference() { auto& first = names.front(); co_await Pause{}; co_return use(first); }  // finds: stale-element
  Lazy<> pointer() { auto* first = &names[0]; co_await Pause{}; co_return use(*first); }  // finds: stale-element
  Lazy<> found(int id) {
    const auto it = users.find(id);
    if (it == users.end()) co_return 0;
    co_await Pause{};  // finds: stale-element
    co_return use(it->second);
  }
  Lazy<> searched() {
    auto it = std::find(names.begin(), names.end(), "a");
    co_await Pause{};  // finds: stale-element
    co_return use(*it);
  }
  Lazy<> argument() { co_return co_await send(names[0]); }  // finds: stale-element
  Lazy<> assigned(int id) { auto& user = users.at(id); user = co_await fetch(); co_return 0; }  // finds: stale-element
  Lazy<> assigned_through(int id) { auto it = users.find(id); it->second += co_await fetch(); co_return 0; }  // finds: stale-element
  Lazy<> appended() { names[0].append(co_await fetch()); co_return 0; }  // finds: stale-element

  Lazy<> found_afterwards() { names[0] = co_await fetch(); co_return 0; }
  Lazy<> read_first() { auto& first = names.front(); co_return first.size() + co_await send_at_once(first); }
  Lazy<> assigned_to_stable() { auto& node = only_grows[1]; node = co_await fetch(); co_return 0; }
  Lazy<> assigned_to_boxed() { auto& box = boxes[0]; box->append(co_await fetch()); co_return 0; }
  Lazy<> quick_argument() { co_return co_await send_at_once(names[0]); }
  Lazy<> copy() { auto first = names.front(); co_await Pause{}; co_return use(first); }
  Lazy<> used_first() { auto& first = names.front(); use(first); co_await Pause{}; co_return 0; }
  Lazy<> found_again(int id) { auto it = users.find(id); co_await Pause{}; it = users.find(id); co_return use(it->second); }
  Lazy<> other_branch(int id) {
    const auto it = users.find(id);
    if (it == users.end()) { co_await Pause{}; co_return 0; }
    co_return use(it->second);
  }
  Lazy<> stable() {
    auto& boxed = *boxes[0];
    auto* stored = pointers[0];
    auto& node = hashed.at(1);
    co_await Pause{};
    co_return use(boxed + *stored + node);
  }
  Pause lock();
  Lazy<> under_a_lock() { co_await lock(); for (auto& name : names) co_await Pause{}; co_return 0; }

  Room() { fixed.push_back(text()); }
  std::vector<std::string> names, fixed;
  std::vector<std::unique_ptr<std::string>> boxes;
  std::vector<std::string*> pointers;
  std::map<int, std::string> users, only_grows;
  std::unordered_map<int, std::string> hashed;
};

struct Peer { Lazy<> greet() { co_await Pause{}; co_return use(name); } std::string name; };
struct Peers {
  void add() { values.emplace_back(); pointers.emplace_back(); shared.emplace_back(); }
  Lazy<> by_value() { co_return co_await values[0].greet(); }  // finds: stale-element
  Lazy<> by_pointer() { co_await pointers[0]->greet(); co_return co_await shared[0]->greet(); }
  Lazy<> by_copied_pointer() { Peer* peer = pointers[0]; Peer& same = *peer; co_return co_await same.greet(); }
  std::vector<Peer> values;
  std::vector<Peer*> pointers;
  std::vector<std::shared_ptr<Peer>> shared;
};

struct Tree { std::vector<Tree> children; };
Tree make_tree() { Tree tree; tree.children.resize(2); return tree; }
Lazy<> walk(const Tree& tree) { for (const Tree& child : tree.children) co_await walk(child); co_return 0; }

std::vector<std::string> requests;
Fire serve() {
  auto& request = requests.emplace_back();
  co_await Pause{};  // finds: stale-element
  use(request);
}

struct Database {
  Fire flush() { for (auto& table : tables) co_await Pause{}; }  // finds: stale-element
  void add_hook() { hooks.push_back(text()); }
  Fire call_hooks() { for (auto& hook : hooks) co_await Pause{}; hooks.clear(); }
  std::vector<std::string> tables, hooks;
};
Fire send_all(const std::vector<int>& items) { for (const int item : items) co_await Pause{}; }  // finds: stale-element
Lazy<> sum(const std::vector<int>& items) { for (const int item : items) co_await Pause{}; co_return 0; }

Lazy<> in_sequence() {
  std::vector<int> items;
  items.push_back(1);
  co_await sum(items);
  items.clear();
  co_return 0;
}

int main() {
  Database database;
  database.add_hook();
  database.call_hooks();
  database.flush();
  database.tables.resize(100);
  std::vector<int> items(3);
  send_all(items);
  items.push_back(4);
  run_loop();
}
