#include <algorithm>
#include <array>
#include <utility>

#include "codegen/src/cuda/fused/value_writer.h"
#include "codegen/src/cuda/spelling.h"
#include "runtime/src/core/fail.h"
#include "schedules/src/gpu/traffic.h"

// The loops of a ValueWriter, and the totals that they keep.

namespace tenfold::gpu {
namespace {

/// A thread adds at most this many terms in a row, so that a sum has pairwise-sized error.
constexpr std::int64_t longest_run = 32;
/// Unrolling puts the loads of several trips in flight at once.
constexpr std::int64_t unrolled_trips = 4;
/// A longer body has enough loads of its own, and would be slow to compile several times.
constexpr std::ptrdiff_t longest_unrolled_lines = 80;

/// The levels of a sum whose length depends on sizes. More would take more registers, so its runs
/// are longer where these would not do.
constexpr int sized_levels = 3;

int count_levels(Dim trips, bool rounds) {
  if (!rounds || surely_at_most(trips, longest_run)) return 1;
  if (!trips.is_static()) return sized_levels;
  return 1 + count_levels(ceiling(trips, longest_run), rounds);
}

}  // namespace

/// The running total of one reduction, with a level for each of the nested loops.
struct ValueWriter::Total {
  const KernelValue& value;
  std::string stem;
  int lanes;

  std::string at(int level) const {
    return fmt::format("{}_{}{}", stem, level, lanes > 1 ? "[l]" : "");
  }
  std::string combined(std::string a, std::string b) const {
    return apply(combiner(value.op), value.dtype, std::array{std::move(a), std::move(b)});
  }
  std::string neutral() const { return literal(identity(value.op, value.dtype), value.dtype); }
  std::string start(int level) const {
    return fmt::format("{} {}_{}{};\n{}", value_type(value.dtype), stem, level,
                       lanes > 1 ? fmt::format("[{}]", lanes) : "",
                       each_lane(lanes, fmt::format("{} = {};", at(level), neutral())));
  }
  /// Choosing the term leaves the compiler nothing to branch around.
  std::string add(int level, std::string term, const std::string& condition = {}) const {
    if (!condition.empty()) term = fmt::format("({} ? {} : {})", condition, term, neutral());
    return each_lane(lanes,
                     fmt::format("{} = {};", at(level), combined(at(level), std::move(term))));
  }
  std::string across_lanes(int level, int first, int count) const {
    if (count == 1) return fmt::format("{}_{}[{}]", stem, level, first);
    return combined(across_lanes(level, first, count / 2),
                    across_lanes(level, first + (count / 2), count / 2));
  }
};

/// The nested loops that count a thread's trips.
struct ValueWriter::Trips {
  std::string counter;
  Dim count;
  int levels;
  bool is_unrolled;
  bool is_narrow;
  /// The trips to make at a time, if it is not unrolled whole.
  std::int64_t at_once;
};

bool ValueWriter::is_narrow(const Walk& walk) const {
  const Dim units = walk.units(kernel_.extents);
  if (units.is_static()) return units.value() < narrow_index_limit;
  // These are among the kernel's bounds.
  return !is_wide_ && (walk.loops.size() == 1 || is_within_an_array(kernel_, walk.set()));
}

/// Level 0 is the innermost, to which `body` adds.
std::string ValueWriter::trips_text(const std::vector<Total>& totals, const Trips& trips,
                                    std::string body) {
  const std::string_view type = trips.is_narrow ? "int" : "tn::i64";
  const std::string count = sizes_.index(trips.count, type);
  // The trips that so many levels make between them.
  const auto span_of = [&](int levels) {
    if (levels > 0 && !trips.count.is_static())
      return fmt::format("tn::trips_of_levels({}, {})", levels, count);
    std::int64_t span = 1;
    for (int level = 0; level < levels; ++level) span *= longest_run;
    return std::to_string(span);
  };
  for (int level = 0; level < trips.levels; ++level) {
    const auto counter_at = [&](int at) { return fmt::format("{}_{}", trips.counter, at); };
    const std::string counter = level == 0 ? trips.counter : counter_at(level);
    const bool outermost = level + 1 == trips.levels;
    const std::string first = outermost ? "0" : counter_at(level + 1);
    const std::string end = outermost ? count
                                      : fmt::format("tn::at_most<{}>({} + {}, {})", type, first,
                                                    span_of(level + 1), count);
    std::string text;
    for (const Total& total : totals) text += total.start(level);
    if (level == 0 && trips.is_unrolled) {
      text += "#pragma unroll\n";
    } else {
      const bool is_short = std::ranges::count(body, '\n') <= longest_unrolled_lines;
      text += fmt::format("#pragma unroll {}\n", level == 0 && is_short ? trips.at_once : 1);
    }
    text += braced(fmt::format("for ({0} {1} = {2}; {1} < {3}; {1} += {4})", type, counter, first,
                               end, span_of(level)),
                   body);
    for (const Total& total : totals) {
      if (!outermost) text += total.add(level + 1, total.at(level));
    }
    body = std::move(text);
  }
  return body;
}

void ValueWriter::loop(const Walk& given, const Share& share,
                       const std::vector<ValueId>& reductions,
                       const std::function<void(const std::string& live)>& body) {
  const Walk walk = as_written(given);
  const int number = loops_made_++;
  const std::string trip = fmt::format("trip{}", number);
  const Dim units = walk.units(kernel_.extents);
  const Dim needed = ceiling(units, share.stride);
  const bool keeps = share.kept_trips > 0;
  const Dim trips = keeps ? share.kept_trips : needed;
  const std::string_view type = is_narrow(walk) ? "Count" : "tn::u64";
  const std::string unit = fmt::format("unit{}", number);
  std::string place = fmt::format("{}({})", type, trip);
  if (!share.first.empty())
    place += fmt::format(" * {} + {}", sizes_.count(share.stride), share.first);
  std::string live;
  std::string head;
  // The first such loop makes its spare trips, so that no branch comes between its loads.
  if (trips != needed && !in_registers_.empty())
    head = fmt::format("if ({} >= {}) break;\n", trip, sizes_.index(needed, "int"));
  if (trips != needed || units % share.stride != 0) {
    live = fmt::format("live{}", number);
    head += fmt::format("[[maybe_unused]] const bool {} = {} < {};\n", live, place,
                        sizes_.count(units, type));
    place = fmt::format("tn::at_most<{}>({}, {})", type, place, sizes_.count(units - 1, type));
  }
  head += fmt::format("const {} {} = {};\n", type, unit, place);

  std::vector<Total> totals;
  bool rounds = false;
  for (const ValueId id : reductions) {
    const KernelValue& value = kernel_.values[id];
    totals.push_back(
        {value, fmt::format("total{}_{}", number, id), walk.lanes * lanes_of(value.loops)});
    rounds = rounds || (is_inexact(value.dtype) && (value.op == Op::Sum || value.op == Op::Prod));
  }
  open(walk, unit);
  if (keeps) scopes_.back().trip = trip;
  const std::string condition = both(live, lane_condition(walk.lanes > 1 ? &walk : nullptr));
  for (const Total& total : totals)
    write(total.add(0, element(total.value.operands[0]), condition));
  if (body) body(live);
  const int levels = count_levels(trips, rounds);
  std::string text = head + close();
  // A loop of unknown length has fewer registers to spare, and several loads a trip need fewer
  // trips.
  const auto loads = std::ranges::count_if(kernel_.values, [&](const KernelValue& value) {
    return value.kind == KernelValue::Kind::Load && (value.loops & walk.set()) != 0;
  });
  const std::int64_t at_once = !trips.is_static() && loads > 1 ? 2 : unrolled_trips;
  const bool are_few = trips.is_static() ? trips.value() < narrow_index_limit : is_narrow(walk);
  write(trips_text(totals, {trip, trips, levels, keeps, are_few, at_once}, std::move(text)));

  for (std::size_t i = 0; i < totals.size(); ++i) {
    const ValueId id = reductions[i];
    const int lanes = lanes_of(kernel_.values[id].loops);
    if (lanes > 1) {
      write(declare(id, lanes) + ";\n" +
            each_lane(lanes, fmt::format("v{}[l] = {};", id, totals[i].at(levels - 1))));
    } else {
      write(fmt::format("{} = {};\n", declare(id, 1),
                        walk.lanes > 1 ? totals[i].across_lanes(levels - 1, 0, walk.lanes)
                                       : totals[i].at(levels - 1)));
    }
    provide(id, fmt::format("v{}", id));
  }
}

}  // namespace tenfold::gpu
