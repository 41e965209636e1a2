#include "graph/src/sizes/size_names.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/core/sizes.h"

namespace tenfold {
namespace {

constexpr std::string_view prefix = "size";

thread_local int alive = 0;
thread_local std::int64_t last_number = 0;

}  // namespace

SizeNames::SizeNames() {
  if (alive++ == 0) last_number = 0;
}

SizeNames::~SizeNames() { --alive; }

void SizeNames::avoid(Dim size) {
  std::vector<Dim> symbols;
  collect_symbols(size, symbols);
  for (const Dim taken : symbols) {
    const std::string name = to_string(taken);
    if (!name.starts_with(prefix)) continue;
    std::int64_t number = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    // The count never gets this far, and must not overflow.
    if (number < std::int64_t{1} << 62) last_number = std::max(last_number, number);
  }
}

Dim SizeNames::fresh() { return symbol(std::string(prefix) + std::to_string(++last_number)); }

}  // namespace tenfold
