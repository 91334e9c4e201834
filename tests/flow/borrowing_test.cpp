// What a plain callable gives may refer into the element that it was given.

#include <ranges>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

struct Parcel {
  Ints contents;
};

Flow<Parcel> one_parcel() { return flow_of(Parcel{{1, 2, 3}}); }

TEST(BorrowedElement, LivesAsLongAsItsInnerFlow) {
  const auto unpack = [](const Parcel& parcel) {
    return as_flow(std::views::all(parcel.contents));
  };
  EXPECT_EQ(story(one_parcel() | flows::flat_map_concat(unpack)), "1 2 3 completed");
  EXPECT_EQ(story(one_parcel() | flows::flat_map_merge(2, unpack)), "1 2 3 completed");
  EXPECT_EQ(story(one_parcel() | flows::flat_map_latest(unpack)), "1 2 3 completed");
}

TEST(BorrowedElement, LivesUntilAReferenceIntoItHasBeenCopied) {
  const auto contents = [](const Parcel& parcel) -> const Ints& { return parcel.contents; };
  const Ints all{1, 2, 3};
  EXPECT_EQ(result_of(one_parcel() | flows::map_latest(contents) | flows::single()), all);
  EXPECT_EQ(result_of(one_parcel() | flows::map_concurrent(2, contents) | flows::single()), all);
  const auto made_on_demand = std::views::single(all) |
                              std::views::transform([](const Ints& ints) { return Parcel{ints}; });
  EXPECT_THAT(result_of(map_concurrent(made_on_demand, 2, contents)), ElementsAre(all));
}

}  // namespace
}  // namespace galpi::flow_tests
