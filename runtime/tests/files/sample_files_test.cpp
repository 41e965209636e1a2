// The samples were saved by tools/make_sample_files.py, and must load in every later release.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "runtime/src/files/checksum.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/executable_records.h"
#include "tenfold/creation.h"
#include "tenfold/load_executable.h"

namespace tenfold {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = std::vector<double>;

std::string sample(std::uint32_t version, const std::string& name) {
  return TENFOLD_SAMPLES "/" + std::to_string(version) + "/" + name;
}

/// Unlike the op that the samples were saved with, it needs a workspace.
Extension running_sum(int version = 3, DType gives = float64) {
  return Extension({.name = "samples.running_sum",
                    .version = version,
                    .shape =
                        [gives](const ShapeContext& context) {
                          const Shape shape = context.operand_spec(0).shape;
                          return ResultSpecs{{{gives, shape}}, 8 * shape[0]};
                        },
                    .cpu =
                        [](const CpuKernelContext& context) {
                          const std::span<double> sums = context.workspace<double>();
                          double total = 0;
                          for (std::size_t i = 0; i < sums.size(); ++i) {
                            sums[i] = total += context.operand<double>(0)(i);
                            context.result<double>(0)(i) =
                                context.attribute<double>("scale") * sums[i];
                          }
                        }});
}

Executable load_bytes(const std::string& bytes, std::vector<Extension> ops = {running_sum()}) {
  return load_executable(std::as_bytes(std::span(bytes)), {.extensions = std::move(ops)});
}

const std::string& latest() {
  static const std::string bytes =
      InputFile(sample(file_format_version, "baseline.tfx")).read_all();
  return bytes;
}

std::vector<Numbers> expected_results(const Numbers& x, int k) {
  constexpr int width = 16;
  std::vector<Numbers> results(6);
  double sum = 0;
  double carry = 0;
  for (const double value : x) {
    results[0].push_back(std::exp(value) * std::sin(value) + std::log1p(value) / std::cos(value));
    results[2].push_back(std::exchange(carry, carry / 2 + value));
    results[4].push_back(k > 0 ? value : -value);
    results[5].push_back((sum += value) / 2);
  }
  // The sum of the multiples from column + 1 to the width.
  for (int column = 0; column < width; ++column) {
    results[1].push_back(sum * (width * (width + 1) - column * (column + 1)) / 2);
  }
  while (carry < 100) carry = 2 * carry + 1;
  results[3] = {carry};
  if (k > 0) results[4][k] += 10;
  return results;
}

void expect_right(const Executable& loaded, std::size_t length, int k) {
  Numbers x(length);
  for (std::size_t i = 0; i < length; ++i) x[i] = static_cast<double>(i % 7 + 1) / 8;
  const std::vector<Tensor> results = loaded(tensor(x), scalar(k, int32));
  const std::vector<Numbers> expected = expected_results(x, k);
  ASSERT_EQ(results.size(), expected.size());
  // All but the first are sums of eighths and their halves, in which any order gives the same.
  EXPECT_THAT(results[0].to_vector<double>(),
              testing::Pointwise(testing::DoubleNear(4e-15), expected[0]));
  for (std::size_t i = 1; i < results.size(); ++i) {
    EXPECT_EQ(results[i].to_vector<double>(), expected[i]) << "result " << i << " at " << length;
  }
}

/// The latest sample, with sound checksums, after `change` has been made to its root.
template <class Change>
std::string with_root(const Change& change) {
  Pool read(latest(), FileKind::Executable);
  Archive archive(read, read.root());
  ExecutableRoot root;
  transcribe(archive, root);
  change(root);
  Pool pool;
  pool.add(std::string_view(latest()).substr(64));
  const Pool::Piece piece = write_piece(pool, root);
  return std::move(pool).finish(FileKind::Executable, piece);
}

int mapped_kernels() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find("tenfold-kernels") != std::string::npos) ++count;
  }
  return count;
}

#if defined(__x86_64__)

TEST(SampleFiles, OneOfEachVersionRunsAtEverySizeWithTheRuntimeAlone) {
  for (std::uint32_t version = 1; version <= file_format_version; ++version) {
    const Executable loaded =
        load_executable(sample(version, "baseline.tfx"), {.extensions = {running_sum()}});
    EXPECT_EQ(loaded.symbols(), std::vector<std::string>{"n"});
    expect_right(loaded, 5, 2);
    expect_right(loaded, 1, 0);
    expect_right(loaded, 100'003, 99'999);
    EXPECT_THAT([&] { loaded(tensor({0.5}), scalar(1, int32)); },
                ThrowsMessage<IndexError>(HasSubstr("index 1")));
  }
  EXPECT_EQ(dlopen("libtenfold_halide.so", RTLD_NOW | RTLD_NOLOAD), nullptr);
}

// It sums the squares of as many elements as are positive, from the first on.
TEST(SampleFiles, OneOfEachVersionReadsASizeFromItsData) {
  for (std::uint32_t version = 1; version <= file_format_version; ++version) {
    const Executable loaded = load_executable(sample(version, "phases.tfx"));
    EXPECT_EQ(loaded(tensor({1.0, -2.0, 3.0, -4.0}))[0].item<double>(), 5);
    EXPECT_EQ(loaded(tensor({1.0, 2.0, 3.0}))[0].item<double>(), 14);
    EXPECT_EQ(loaded(tensor({-1.0}))[0].item<double>(), 0);
  }
}

TEST(SampleFiles, CodeStaysMappedForJustAsLongAsItsExecutableLives) {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto open_before = descriptors();
  {
    const Executable first = load_bytes(latest());
    expect_right(load_bytes(latest()), 3, 1);
    expect_right(first, 3, 1);
    EXPECT_GT(mapped_kernels(), 0);
    EXPECT_EQ(descriptors(), open_before);
  }
  EXPECT_EQ(mapped_kernels(), 0);
}

TEST(SampleFiles, AnExtensionOpThatIsMissingOrDifferentIsNamed) {
  const auto is_refused = [](const char* reason) {
    return ThrowsMessage<ArgumentError>(
        AllOf(HasSubstr("'samples.running_sum'"), HasSubstr(reason)));
  };
  EXPECT_THAT([] { load_bytes(latest(), {}); }, is_refused("is missing"));
  EXPECT_THAT([] { load_bytes(latest(), {running_sum(4)}); }, is_refused("versions [4]"));
  EXPECT_THAT([] { load_bytes(latest(), {running_sum(3, float32)}); }, is_refused("float32[n]"));
  EXPECT_THAT([] { load_bytes(latest(), {running_sum(), running_sum()}); }, is_refused("two"));
  expect_right(load_bytes(latest(), {running_sum(4), running_sum(3)}), 3, 0);
}

TEST(SampleFiles, TargetsThatALaterReleaseAddsArePassedOver) {
  const auto add_others = [](ExecutableRoot& root) {
    root.targets.push_back({{"x86_64-linux", "avx10"}, 9, {}});
    root.targets.push_back({{"riscv64-linux", "baseline"}, 1, {}});
  };
  expect_right(load_bytes(with_root(add_others)), 3, 0);
}

TEST(SampleFiles, ALaterKernelConventionIsRefused) {
  EXPECT_THAT([] { load_bytes(with_root([](auto& root) { root.targets[0].convention = 99; })); },
              ThrowsMessage<UnsupportedError>(HasSubstr("version 99 of the kernel convention")));
}

#endif

TEST(SampleFiles, CodeForAnotherProcessorIsRefused) {
  const std::string foreign =
      with_root([](ExecutableRoot& root) { root.targets[0].target.platform = "riscv64-linux"; });
  EXPECT_THAT([&] { load_bytes(foreign); },
              ThrowsMessage<UnsupportedError>(HasSubstr("code for [baseline on riscv64-linux]")));
}

TEST(SampleFiles, ALaterVersionIsRefused) {
  std::string later = latest();
  ++later[12];
  ByteWriter checksum;
  checksum.fixed(checksum_of(later.substr(0, 56)).low);
  later.replace(56, 8, checksum.bytes());
  EXPECT_THAT([&] { load_bytes(later); },
              ThrowsMessage<UnsupportedError>(HasSubstr("upgrade Tenfold")));
}

TEST(SampleFiles, AMissingFileAndOneOfAnotherKindAreRefused) {
  EXPECT_THAT([] { load_executable(sample(1, "absent")); },
              ThrowsMessage<FileError>(AllOf(HasSubstr("absent'"), HasSubstr("No such file"))));
  EXPECT_THAT([] { load_executable(sample(1, "graph.tfg")); },
              ThrowsMessage<FileError>(AllOf(HasSubstr("graph.tfg"), HasSubstr("load_graph"))));
  EXPECT_THAT([] { load_bytes("#!/bin/sh"); },
              ThrowsMessage<FileError>(HasSubstr("not a file that Tenfold saved")));
}

TEST(SampleFiles, ACutOrAFlippedBitIsRefusedBeforeAnyCodeIsMapped) {
  std::string bytes = latest();
  const auto is_refused = [&](std::size_t length, std::string_view reason) {
    try {
      load_executable(std::as_bytes(std::span(bytes).first(length)));
    } catch (const FileError& error) {
      return std::string_view(error.what()).find(reason) != std::string_view::npos;
    }
    return false;
  };
  for (std::size_t place = 0; place < bytes.size(); place += place < 64 ? 1 : 251) {
    ASSERT_TRUE(is_refused(place, "cut short")) << place;
    for (int bit = 0; bit < 8; ++bit) {
      bytes[place] ^= static_cast<char>(1 << bit);
      ASSERT_TRUE(is_refused(bytes.size(), "altered")) << place;
      bytes[place] = latest()[place];
    }
  }
  bytes += '\0';
  EXPECT_TRUE(is_refused(bytes.size(), "altered"));
  EXPECT_EQ(mapped_kernels(), 0);
}

}  // namespace
}  // namespace tenfold
