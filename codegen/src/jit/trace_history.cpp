#include "codegen/src/jit/trace_history.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

using Record = TraceHistory::Record;

constexpr std::size_t most_records = 16;
constexpr std::size_t most_changes_listed = 4;

std::string describe(const TraceInput& input) {
  std::vector<std::string> extents;
  extents.reserve(input.type.shape.size());
  for (const Dim extent : input.type.shape)
    extents.push_back(extent == -1 ? "*" : to_string(extent));
  return fmt::format("{}{}{}{}", input.weak ? "a weak " : "", input.type.dtype,
                     list_to_string(extents),
                     input.type.device.is_cpu() ? "" : " on " + to_string(input.type.device));
}

void add_changes(const std::string& which, const Record::Argument& now,
                 const Record::Argument& before, std::vector<std::string>& changes) {
  if (now.hash != before.hash || now.tensors.size() != before.tensors.size()) {
    const bool can_show = !now.static_value.empty() && !before.static_value.empty();
    changes.push_back(
        can_show ? fmt::format("{} is {}, and was {}", which, now.static_value, before.static_value)
                 : fmt::format("{} has another static value or structure", which));
    return;
  }
  for (std::size_t i = 0; i < now.tensors.size(); ++i) {
    const TraceInput& tensor = now.tensors[i];
    const TraceInput& old = before.tensors[i];
    if (tensor.type == old.type && tensor.weak == old.weak) continue;
    changes.push_back(fmt::format("{}{} is {}, and was {}",
                                  now.tensors.size() == 1 ? "" : fmt::format("tensor {} of ", i),
                                  which, describe(tensor), describe(old)));
  }
}

/// Nothing if the two cannot be compared an argument at a time.
std::optional<std::vector<std::string>> changes_between(const Record& now, const Record& before) {
  if (now.call_hash != before.call_hash || now.arguments.size() != before.arguments.size()) {
    return std::nullopt;
  }
  std::vector<std::string> changes;
  for (std::size_t k = 0; k < now.arguments.size(); ++k) {
    const std::string& name = now.arguments[k].name;
    add_changes(fmt::format("argument {}{}", k, name.empty() ? "" : " (" + name + ")"),
                now.arguments[k], before.arguments[k], changes);
  }
  return changes;
}

}  // namespace

Record TraceHistory::record_of(const detail::FlatArguments& arguments, const AxisMasks& masks,
                               const detail::CallNames& names) {
  const auto hash = [&](std::size_t begin, std::size_t end) {
    return std::hash<std::string_view>()(arguments.static_key.substr(begin, end - begin));
  };
  std::size_t key_begin = arguments.key_start;
  Record record{.call_hash = hash(0, arguments.ends.empty() ? std::string_view::npos : key_begin)};
  std::size_t number = 0;
  for (const detail::ArgumentEnd& end : arguments.ends) {
    const std::size_t k = record.arguments.size();
    Record::Argument argument{names.arguments[k], hash(key_begin, end.key_end),
                              names.static_values[k]};
    key_begin = end.key_end;
    for (; number < end.tensor_end; ++number) {
      const Tensor& x = arguments.tensors[number];
      argument.tensors.push_back({type_of(x), x.is_weak()});
      for (int axis = 0; axis < x.ndim() && !masks.empty(); ++axis) {
        if (((masks[number] >> axis) & 1) != 0) argument.tensors.back().type.shape[axis] = -1;
      }
    }
    record.arguments.push_back(std::move(argument));
  }
  return record;
}

std::optional<std::string> TraceHistory::what_is_new(const Record& call) const {
  const std::scoped_lock lock(mutex_);
  if (records_.empty()) return std::nullopt;
  std::optional<std::vector<std::string>> fewest;
  for (const Record& earlier : records_) {
    auto changes = changes_between(call, earlier);
    if (changes && changes->empty()) {
      return earlier.captured
                 ? "it captures a tensor or a size of an enclosing transform, so no trace is kept; "
                   "pass that as an argument"
                 : "its trace for these arguments was evicted from the cache, or cleared";
    }
    if (changes && (!fewest || changes->size() < fewest->size())) fewest = std::move(changes);
  }
  if (!fewest) return "the number, the keywords or the C++ types of its arguments are new";
  std::string text;
  for (std::size_t i = 0; i < std::min(fewest->size(), most_changes_listed); ++i) {
    text += (i == 0 ? "" : "; ") + (*fewest)[i];
  }
  if (fewest->size() > most_changes_listed) {
    text += fmt::format("; and {} more", fewest->size() - most_changes_listed);
  }
  return text;
}

void TraceHistory::add(Record call) {
  const std::scoped_lock lock(mutex_);
  records_.push_front(std::move(call));
  if (records_.size() > most_records) records_.pop_back();
}

}  // namespace tenfold
