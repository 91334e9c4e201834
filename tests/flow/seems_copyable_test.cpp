// Values that claim a copy constructor which would not compile.

#include <any>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <galpi/channel/channel.hpp>
#include <galpi/job/when_all.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>
#include <galpi/support/copyable.hpp>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

using Leaves = std::vector<std::unique_ptr<int>>;

struct Tree {
  std::string name;
  std::optional<int> age;
  Leaves leaves;
};

template <class T>
struct Holder {
  std::any before;
  T held;
  std::function<void()> after;
};

struct Branch : Tree {};

template <class Leaf>
struct Recursive {
  std::vector<Recursive> children;
  Leaf leaf;
};

template <class... T>
struct AllCopy : std::bool_constant<(detail::is_copyable<T>() && ...)> {};
template <class... T>
struct NoneCopies : std::bool_constant<(!detail::is_copyable<T>() && ...)> {};

template <class T, template <class...> class Question>
using OfEachHolder = Question<Holder<T>, Holder<Holder<std::optional<T>>>, Recursive<T>,
                              std::pair<int, T>, std::tuple<int, T>, std::variant<int, T>,
                              std::array<T, 2>, std::map<int, T>, std::queue<T>, Result<T>>;

static_assert(OfEachHolder<Leaves, NoneCopies>() && OfEachHolder<std::string, AllCopy>());
static_assert(NoneCopies<Tree, const Tree, Branch, std::vector<Tree>>::value);

// Taking one of these for uncopyable would move a value that others still await.
struct Borrower {
  std::string name;
  const Tree& tree;
};
class Cloner {
 public:
  Cloner(const Cloner& other);
  Leaves leaves;
};
struct WithArray {
  std::string name;
  int sizes[2];  // NOLINT(modernize-avoid-c-arrays): the kind of field under test
};
static_assert(AllCopy<Borrower, Holder<Cloner>, WithArray, Holder<std::shared_ptr<Tree>>,
                      Holder<Tree*>, Holder<Deferred<Tree>>, std::tuple<std::string, Tree&>,
                      Result<Tree&>, Result<>>::value);

struct Session : std::enable_shared_from_this<Session> {
  std::string name;
};
struct CloningLeaves : Leaves {
  CloningLeaves(const CloningLeaves& other);
  CloningLeaves& operator=(const CloningLeaves& other);
};
struct QueueHandle {
  using container_type = Leaves;
  void pop();
  std::shared_ptr<Leaves> shared;
};
static_assert(
    AllCopy<Session, Holder<CloningLeaves>, std::optional<CloningLeaves>, QueueHandle>::value);

// The question is asked before the elements are defined.
struct Late;
struct Early {
  std::vector<Late> elements;
};
static_assert(detail::is_copyable<Early>());
struct Late {
  Leaves leaves;
};
static_assert(NoneCopies<Late>::value);

// The question is asked before the default member initializers have been read.
struct Model {
  struct State {
    std::string title = "none";
    int count = 0;
  };
  static_assert(detail::is_copyable<State>());
  State state{"first"};
};

Tree grow() {
  Tree tree;
  tree.leaves.push_back(std::make_unique<int>(7));
  return tree;
}

TEST(SeemsCopyable, IsCopiedForEachAwaitIfItsBaseOnlyProtectsItsCopy) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<Session> opening = test.async([] {
      Session session;
      session.name = "first";
      return session;
    });
    const Session one = co_await opening.await();
    const Session other = co_await opening.await();
    EXPECT_EQ(one.name, "first");
    EXPECT_EQ(other.name, "first");
  });
}

TEST(SeemsCopyable, IsMovedOutOfADeferred) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<Tree> growing = test.async(grow);
    const Tree tree = co_await growing.await();
    EXPECT_EQ(*tree.leaves.at(0), 7);
    EXPECT_THROW(growing.get_completed(), Misuse);

    const CompletableDeferred<std::optional<Tree>> planted;
    planted.complete(grow());
    const auto count = [](std::optional<Tree> one) { return one ? one->leaves.size() : 0; };
    const std::size_t leaves = co_await select(on_await(planted, count));
    EXPECT_EQ(leaves, 1U);
  });
}

TEST(SeemsCopyable, IsMovedByAwaitAllAndWhenAll) {
  run_test([](TestScope& test) -> Task<> {
    const std::vector<Deferred<Tree>> growing{test.async(grow), test.async(grow)};
    const std::vector<Tree> trees = co_await await_all(growing);
    EXPECT_EQ(*trees.at(1).leaves.at(0), 7);

    const auto pair = test.async(when_all(grow, grow));
    const auto both = co_await await_all(pair);
    EXPECT_EQ(*std::get<1>(std::get<0>(both)).leaves.at(0), 7);
  });
}

TEST(SeemsCopyable, IsMovedThroughFlowsAndChannels) {
  run_test([](TestScope& /*test*/) -> Task<> {
    const Channel<Tree> channel(unlimited);
    auto sending = flow_of(grow(), grow()) | flows::buffer() |
                   flows::collect([&](Tree tree) { return channel.send(std::move(tree)); });
    co_await sending;
    channel.close();
    auto gathering = as_flow(co_await channel.to_vector()) | flows::to_vector();
    const std::vector<Tree> trees = co_await gathering;
    EXPECT_EQ(*trees.at(1).leaves.at(0), 7);
  });
}

}  // namespace
}  // namespace galpi::flow_tests
