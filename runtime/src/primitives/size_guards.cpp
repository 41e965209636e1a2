#include "tenfold/detail/size_guards.h"

#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold::detail {
namespace {

[[noreturn]] void throw_undecided(std::string_view asker, const std::string& question) {
  fail<ShapeError>(
      "{}: {} is not known, since a symbol stands for every size. Compute with the size itself "
      "(in a shape, a slice or a scan's length, or as a tensor in where() or cond()), or make that "
      "axis static",
      asker, question);
}

std::optional<std::int64_t> guess(Dim size) {
  return active_interpreter() == nullptr ? std::nullopt : hinted_value(size, current_hints());
}

}  // namespace

bool decide_less_equal(std::string_view asker, Dim a, Dim b) {
  if (const Truth truth = is_less_equal(a, b); truth != Truth::Unknown) return truth == Truth::Yes;
  const std::optional<std::int64_t> gap = guess(b - a);
  if (!gap) throw_undecided(asker, fmt::format("whether {} <= {}", a, b));
  return *gap >= 0 ? assume_less_equal(asker, a, b) : !assume_less_equal(asker, b + 1, a);
}

bool decide_equal(std::string_view asker, Dim a, Dim b) {
  if (const Truth truth = is_equal(a, b); truth != Truth::Unknown) return truth == Truth::Yes;
  const std::optional<std::int64_t> gap = guess(b - a);
  if (!gap) throw_undecided(asker, fmt::format("whether {} == {}", a, b));
  if (*gap == 0) return assume_equal(asker, a, b);
  // One guard serves the sizes on both sides, so that they share a trace.
  return !assume_less_equal(asker, 1, maximum(a - b, b - a));
}

/// Declared in dim.h, for code that is not Tenfold's own.
bool are_equal_in_this_trace(Dim a, Dim b) {
  return active_interpreter() != nullptr && decide_equal("operator==", a, b);
}

std::int64_t decide_value(std::string_view asker, Dim size) {
  if (size.is_static()) return size.value();
  const std::optional<std::int64_t> value = guess(size);
  if (!value) throw_undecided(asker, fmt::format("the value of the size {}", size));
  ensure(assume_equal(asker, size, *value), "a size can have the value that its hints give it");
  return *value;
}

}  // namespace tenfold::detail
