#include "tenfold/tree.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tenfold/creation.h"
#include "tenfold/operators.h"

namespace {

struct Layer {
  tenfold::Tensor weight;
  std::optional<tenfold::Tensor> bias;
  int width;
};

/// Has no default constructor.
template <class T>
struct Named {
  Named(std::string given_name, T given_value)
      : name(std::move(given_name)), value(std::move(given_value)) {}

  std::string name;
  T value;
};

}  // namespace

template <>
inline constexpr auto tenfold::tree_members<Layer> =
    std::tuple(&Layer::weight, &Layer::bias, &Layer::width);
template <class T>
inline constexpr auto tenfold::tree_members<Named<T>> =
    std::tuple(&Named<T>::name, &Named<T>::value);

namespace tenfold {
namespace {

static_assert(detail::has_more_members<Layer>(std::make_index_sequence<2>()));
static_assert(!detail::has_more_members<Layer>(std::make_index_sequence<3>()));

auto nested_tree() {
  return std::tuple(
      std::vector<Layer>{{scalar(1.0), scalar(2.0), 7}, {scalar(3.0), std::nullopt, 8}},
      std::map<std::string, Tensor>{{"b", scalar(5.0)}, {"a", scalar(4.0)}},
      Named("pair", std::pair(std::array{scalar(6.0), scalar(7.0)}, float32)));
}

template <class Tree>
std::vector<double> leaf_values(const Tree& tree) {
  std::vector<double> values;
  for (const Tensor& x : tree_leaves(tree)) values.push_back(x.item<double>());
  return values;
}

template <class Tree>
std::string structure(const Tree& tree) {
  return detail::structure_of(tree);
}

TEST(Tree, LeavesComeInOrderOfMembersAndKeys) {
  EXPECT_EQ(leaf_values(nested_tree()), (std::vector<double>{1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(tree_leaves(std::tuple(1, "text", std::vector<bool>{true})).empty());
}

TEST(Tree, MappingChangesTheLeavesOfACopyAndNothingElse) {
  const auto tree = nested_tree();
  const auto doubled = tree_map([](const Tensor& x) { return 2 * x; }, tree);
  EXPECT_EQ(leaf_values(doubled), (std::vector<double>{2, 4, 6, 8, 10, 12, 14}));
  EXPECT_EQ(leaf_values(tree), (std::vector<double>{1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(std::get<0>(doubled)[1].width, 8);
  EXPECT_EQ(structure(doubled), structure(tree));
}

TEST(Tree, MappingPairsUpTreesOfOneStructure) {
  const auto times = [](const Tensor& a, const Tensor& b) { return a * b; };
  EXPECT_EQ(leaf_values(tree_map(times, nested_tree(), nested_tree())),
            (std::vector<double>{1, 4, 9, 16, 25, 36, 49}));
  const Tensor x = scalar(1.0);
  EXPECT_THROW(tree_map(times, std::vector{x, x}, std::vector{x}), ArgumentError);
  EXPECT_THROW(tree_map(times, Layer{x, x, 7}, Layer{x, x, 8}), ArgumentError);
}

TEST(Tree, UnflatteningNeedsOneTensorForEachLeaf) {
  const Layer layer = {scalar(1.0), scalar(2.0), 7};
  const std::vector<Tensor> leaves = {scalar(8.0), scalar(9.0), scalar(10.0)};
  EXPECT_EQ(leaf_values(tree_unflatten(layer, std::span(leaves).first(2))),
            (std::vector<double>{8, 9}));
  EXPECT_THROW(tree_unflatten(layer, leaves), ArgumentError);
  EXPECT_THROW(tree_unflatten(layer, std::span(leaves).first(1)), ArgumentError);
}

TEST(Tree, StructureTellsApartWhereTheLeavesAre) {
  const Tensor x = scalar(1.0);
  using Lists = std::vector<std::vector<Tensor>>;
  EXPECT_NE(structure(Lists{{x, x}, {x}}), structure(Lists{{x}, {x, x}}));
  using Options = std::array<std::optional<Tensor>, 2>;
  EXPECT_NE(structure(Options{x, std::nullopt}), structure(Options{std::nullopt, x}));
  using Map = std::map<std::string, Tensor>;
  EXPECT_NE(structure(Map{{"a", x}, {"bc", x}}), structure(Map{{"ab", x}, {"c", x}}));
}

TEST(Tree, StaticValuesAreComparedByTheirBits) {
  EXPECT_NE(structure(0.0), structure(-0.0));
  EXPECT_EQ(structure(std::nan("")), structure(std::nan("")));
  EXPECT_EQ(structure(1.5L), structure(1.5L));
  EXPECT_NE(structure(1.5L), structure(-1.5L));
  EXPECT_NE(structure(std::complex(1.0, 2.0)), structure(std::complex(1.0, 3.0)));
  EXPECT_NE(structure(Scalar(1)), structure(Scalar(true)));
  EXPECT_NE(structure(Shape{2, 3}), structure(Shape{3, 2}));
  EXPECT_NE(structure(std::vector<bool>{true}), structure(std::vector<bool>{false}));
  const std::string text = "text";
  EXPECT_EQ(structure(text.c_str()), structure(static_cast<const char*>("text")));
}

}  // namespace
}  // namespace tenfold
