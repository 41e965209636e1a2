#include <gtest/gtest.h>

#include <bit>
#include <boost/crc.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/tests/ops/expectations.h"
#include "tenfold/extension_attributes.h"

namespace tenfold::op_tests {
namespace {

using namespace std::string_literals;

constexpr std::uint64_t nan_with_payload = 0xfff4'0000'0000'beefU;

ExtensionAttributes one_of_each() {
  return {{"lower", true},
          {"axis", INT64_MIN},
          {"zero", -0.0},
          {"nan", std::bit_cast<double>(nan_with_payload)},
          {"shift", std::complex(5e-324, -inf)},
          {"mode", "a\0\n\xff"s},
          {"type", complex64},
          {"axes", std::vector{0, -1}},
          {"flags", std::vector{true, false}},
          {"mixed", std::vector<Attribute>{1, 1.0, "1", int32}},
          {"", std::vector<double>()}};
}

std::string word(int number) { return static_cast<char>(number) + std::string(7, '\0'); }

/// Entries with a header and a checksum that is right.
std::string sealed(const std::string& entries, char version = 1) {
  std::string bytes = "TFAT"s + version + "\0\0\0"s + entries;
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  for (int i = 0; i < 4; ++i) bytes += static_cast<char>(crc.checksum() >> (8 * i));
  return bytes;
}

TEST(ExtensionAttributes, AreReadAsTheirOwnTypes) {
  const ExtensionAttributes all = one_of_each();
  EXPECT_TRUE(all.get<bool>("lower"));
  EXPECT_EQ(all.get<std::int64_t>("axis"), INT64_MIN);
  EXPECT_EQ(all.get<std::complex<double>>("shift"), std::complex(5e-324, -inf));
  EXPECT_EQ(all.get<std::string>("mode"), "a\0\n\xff"s);
  EXPECT_EQ(all.get<DType>("type"), complex64);
  EXPECT_EQ(all.get<std::vector<int>>("axes"), (std::vector{0, -1}));
  EXPECT_EQ(all.get<std::vector<bool>>("flags"), (std::vector{true, false}));
  EXPECT_TRUE(all.get<std::vector<std::string>>("").empty());
  EXPECT_EQ(all.get("absent", 7), 7);
  EXPECT_EQ(all.with("axis", 2).get("axis", 7), 2);
  EXPECT_EQ(all.with("new", 2).entries().size(), all.entries().size() + 1);
}

TEST(ExtensionAttributes, TakeBracedListsAndNarrowerTypes) {
  const ExtensionAttributes given = {
      {"axes", {0, 1}}, {"one", {2}}, {"names", {"a", "b"}}, {"step", 0.5}};
  EXPECT_EQ(given.get<std::vector<int>>("axes"), (std::vector{0, 1}));
  EXPECT_EQ(given.get<std::vector<int>>("one"), std::vector{2});
  EXPECT_EQ(given.get<std::vector<std::string>>("names"), (std::vector{"a"s, "b"s}));
  EXPECT_EQ(given.get<float>("step"), 0.5F);
  EXPECT_EQ(given.get("mode", "wrap"), "wrap");
  EXPECT_EQ(given.with("mode", "clip").get("mode", "wrap"), "clip");
}

TEST(ExtensionAttributes, SayWhatIsWrongWithARead) {
  const ExtensionAttributes given = {{"n", 300}, {"mode", "wrap"}, {"axes", std::vector{0.5}}};
  EXPECT_REFUSED(ArgumentError, R"('m' is missing from {axes=[0.5], mode="wrap", n=300})",
                 given.get<int>("m"));
  EXPECT_REFUSED(ArgumentError, "'n' holds an integer, 300, where a float is needed",
                 given.get("n", 1.0));
  EXPECT_REFUSED(ArgumentError, "not between 0 and 255", given.get<std::uint8_t>("n"));
  EXPECT_REFUSED(ArgumentError, "where an integer is needed", given.get<std::vector<int>>("axes"));
  EXPECT_REFUSED(ArgumentError, "'n' is given twice", ExtensionAttributes{{"n", 1}, {"n", 1}});
  EXPECT_REFUSED(ArgumentError, "cannot hold a list", Attribute(std::vector<std::vector<int>>(1)));
  EXPECT_REFUSED(ArgumentError, "null", Attribute(static_cast<const char*>(nullptr)));
}

TEST(ExtensionAttributes, AreComparedBitForBitAndInAnyOrder) {
  EXPECT_EQ(one_of_each(), one_of_each());
  EXPECT_EQ((ExtensionAttributes{{"a", 1}, {"b", 2}}), (ExtensionAttributes{{"b", 2}, {"a", 1}}));
  const std::vector<Attribute> distinct = {0,
                                           0.0,
                                           -0.0,
                                           false,
                                           nan,
                                           -nan,
                                           std::complex(0.0, 0.0),
                                           std::complex(0.0, -0.0),
                                           "0",
                                           "",
                                           int32,
                                           "int32",
                                           std::vector{0.0},
                                           std::vector{-0.0},
                                           std::vector<int>()};
  for (const Attribute& a : distinct) {
    for (const Attribute& b : distinct) {
      const ExtensionAttributes left = {{"x", a}};
      const ExtensionAttributes right = {{"x", b}};
      EXPECT_EQ(left == right, &a == &b) << to_string(a) << " " << to_string(b);
      EXPECT_EQ(left.to_bytes() == right.to_bytes(), &a == &b);
    }
  }
}

TEST(ExtensionAttributes, KeepEveryBitThroughTheirBytes) {
  const auto read = ExtensionAttributes::from_bytes(one_of_each().to_bytes());
  EXPECT_EQ(read, one_of_each());
  EXPECT_EQ(std::bit_cast<std::uint64_t>(read.get<double>("nan")), nan_with_payload);
  EXPECT_EQ(std::bit_cast<std::uint64_t>(read.get<double>("zero")), std::uint64_t{1} << 63);
  EXPECT_EQ(ExtensionAttributes::from_bytes(ExtensionAttributes().to_bytes()),
            ExtensionAttributes());
}

TEST(ExtensionAttributes, HaveTheBytesThatFormatOneLaysDown) {
  const ExtensionAttributes given = {
      {"b", std::vector<Attribute>{true, 5, 2.0, std::complex(0.0, 2.0), "hi"}}, {"a", int32}};
  const std::string two = std::string(7, '\0') + '\x40';
  const std::string bytes =
      sealed(word(2) + word(1) + "ad" + word(5) + "int32" + word(1) + "bl" + word(5) + "b\1i" +
             word(5) + "f" + two + "c" + word(0) + two + "s" + word(2) + "hi");
  EXPECT_EQ(given.to_bytes(), bytes);
  EXPECT_EQ(ExtensionAttributes::from_bytes(bytes), given);
}

TEST(ExtensionAttributes, RefuseEveryCutAndEveryFlippedBit) {
  const std::string bytes = one_of_each().to_bytes();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THROW(ExtensionAttributes::from_bytes(bytes.substr(0, at)), ArgumentError);
    for (int bit = 0; bit < 8; ++bit) {
      std::string altered = bytes;
      altered[at] = static_cast<char>(altered[at] ^ (1 << bit));
      EXPECT_THROW(ExtensionAttributes::from_bytes(altered), ArgumentError);
    }
  }
  EXPECT_THROW(ExtensionAttributes::from_bytes(bytes + '\n'), ArgumentError);
}

TEST(ExtensionAttributes, RefuseMalformedBytesWhoseChecksumIsRight) {
  const auto read = [](const std::string& entries, char version = 1) {
    return ExtensionAttributes::from_bytes(sealed(entries, version));
  };
  const std::string huge(8, '\xff');
  const std::string named = word(1) + word(1) + "x";
  EXPECT_REFUSED(UnsupportedError, "format version 2", read(word(0), 2));
  EXPECT_REFUSED(UnsupportedError, "no dtype \"int3\"", read(named + "d" + word(4) + "int3"));
  EXPECT_REFUSED(ArgumentError, "cut short", read(huge));
  EXPECT_REFUSED(ArgumentError, "cut short", read(named + "s" + huge));
  EXPECT_REFUSED(ArgumentError, "cut short", read(named + "l" + huge));
  EXPECT_REFUSED(ArgumentError, "no known kind", read(named + "?"));
  EXPECT_REFUSED(ArgumentError, "no known kind", read(named + "l" + word(1) + "l" + word(0)));
  EXPECT_REFUSED(ArgumentError, "neither 0 nor 1", read(named + "b\2"));
  EXPECT_REFUSED(ArgumentError, "more follows", read(named + "b\1\1"));
  EXPECT_REFUSED(ArgumentError, "out of order",
                 read(word(2) + word(1) + "xb\1" + word(1) + "xb\1"));
}

}  // namespace
}  // namespace tenfold::op_tests
