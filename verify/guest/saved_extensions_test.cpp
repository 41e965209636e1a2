#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tenfold/tenfold.h"

namespace tenfold {
namespace {

TEST(LibraryExtensions, LoadASavedFactorisationAndAreNamedWhereTheyAreMissing) {
  const auto factor = [](const Tensor& a) { return linalg::cholesky(a); };
  const std::string path = testing::TempDir() + "saved_extensions_test.tfx";
  save_executable(path, compile(factor, Spec{float64, {2, 2}}), {.targets = {"baseline"}});
  EXPECT_THAT([&] { load_executable(path); },
              testing::ThrowsMessage<ArgumentError>(testing::HasSubstr("library_extensions()")));
  const Executable loaded = load_executable(path, {.extensions = library_extensions()});
  EXPECT_THAT(loaded(tensor({4.0, 2.0, 2.0, 10.0}, {2, 2}))[0].to_vector<double>(),
              testing::ElementsAre(2, 0, 1, 3));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace tenfold
