#include "tenfold/library_extensions.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

namespace tenfold {
namespace {

TEST(LibraryExtensions, HaveNamesOfTheirOwnThatUsersAreUnlikelyToTake) {
  std::set<std::string> names;
  for (const Extension& op : library_extensions()) {
    EXPECT_TRUE(op.name().starts_with("tenfold.")) << op.name();
    EXPECT_TRUE(names.insert(op.name()).second) << op.name();
  }
  EXPECT_FALSE(names.empty());
}

}  // namespace
}  // namespace tenfold
