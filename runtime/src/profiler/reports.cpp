#include "runtime/src/profiler/reports.h"

#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

constexpr std::string_view gpu_remark =
    "Times on a GPU are the host's, from a launch to the end of a wait for it, with no overlap.";

std::string as_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool has_gpu(std::span<const ProfileRow> rows) {
  return std::ranges::any_of(rows, [](const ProfileRow& row) { return !row.device.is_cpu(); });
}

std::string billions_a_second(double count, double seconds) {
  return count > 0 && seconds > 0 ? fmt::format("{:.2f}", count / seconds / 1e9) : "-";
}

}  // namespace

std::string as_table(std::span<const ProfileRow> rows) {
  double total = 0;
  for (const ProfileRow& row : rows) total += row.seconds;
  std::string text = fmt::format(
      "{:>11} {:>6} {:>9} {:>11} {:>9} {:>8} {:>9} {:>8}  {:8}  {:7} name\n", "ms", "share",
      "calls", "us/call", "bytes", "GB/s", "flops", "GFLOP/s", "kind", "device");
  for (const ProfileRow& row : rows) {
    text += fmt::format(
        "{:11.3f} {:5.1f}% {:9} {:11.2f} {:9.3g} {:>8} {:9.3g} {:>8}  {:8}  {:7} {}\n",
        row.seconds * 1e3, total > 0 ? 100 * row.seconds / total : 0, row.calls,
        row.seconds * 1e6 / static_cast<double>(row.calls), row.bytes,
        billions_a_second(row.bytes, row.seconds), row.flops,
        billions_a_second(row.flops, row.seconds), row.kind, to_string(row.device), row.name);
  }
  if (has_gpu(rows)) text.append(gpu_remark).append("\n");
  return text;
}

std::string as_chrome_trace(const Profile& profile) {
  std::vector<std::string> starts;
  starts.reserve(profile.rows.size());
  for (const ProfileRow& row : profile.rows) {
    starts.push_back(fmt::format(R"({{"name":{},"cat":"{}","ph":"X","pid":{},"args":{{"device":{})",
                                 as_json(row.name), row.kind, getpid(),
                                 as_json(to_string(row.device))));
  }
  std::string json = fmt::format(
      R"({{"displayTimeUnit":"ns","otherData":{{"dropped_events":{},"remark":{}}},"traceEvents":[)",
      profile.dropped_events, as_json(has_gpu(profile.rows) ? gpu_remark : ""));
  for (const TraceEvent& event : profile.events) {
    // The format's unit is the microsecond.
    fmt::format_to(std::back_inserter(json),
                   R"({}{},"bytes":{},"flops":{}}},"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})",
                   &event == profile.events.data() ? "\n" : ",\n", starts[event.row], event.bytes,
                   event.flops, event.thread, event.start / 1000, event.start % 1000,
                   event.duration / 1000, event.duration % 1000);
  }
  return json + "\n]}\n";
}

}  // namespace tenfold
