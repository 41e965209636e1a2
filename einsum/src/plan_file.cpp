#include <nlohmann/json.hpp>

#include <limits>
#include <string>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/file_errors.h"
#include "tenfold/einsum.h"

namespace tenfold {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "tenfold einsum plan";
constexpr int format_version = 1;
/// That of an element of the path or of a step.
constexpr int deepest = 3;

/// A NaN or an infinity would be written as null, and the file could not be read.
double checked_cost(double cost) {
  if (cost >= 0 && cost <= std::numeric_limits<double>::max()) return cost;
  fail<ArgumentError>("a cost is {}, but must be finite and not negative", cost);
}

Json json_of(const EinsumPlan& plan) {
  Json steps = Json::array();
  for (const auto& [equation, flops, size] : plan.steps) {
    steps.push_back(
        {{"equation", equation}, {"flops", checked_cost(flops)}, {"size", checked_cost(size)}});
  }
  return {{"format", format_name},
          {"version", format_version},
          {"flops", checked_cost(plan.flops)},
          {"peak_size", checked_cost(plan.peak_size)},
          {"memory", checked_cost(plan.memory)},
          {"sliced", plan.sliced},
          {"slices", checked_cost(plan.slices)},
          {"path", plan.path},
          {"steps", std::move(steps)}};
}

/// The library would round a fraction, wrap a large number, and iterate over what is no list.
EinsumPath path_of(const Json& steps) {
  EinsumPath path;
  for (const Json& step : steps.get_ref<const Json::array_t&>()) {
    std::vector<int>& positions = path.emplace_back();
    for (const Json& position : step.get_ref<const Json::array_t&>()) {
      if (!position.is_number_unsigned() || position > std::numeric_limits<int>::max()) {
        fail<FileError>("step {} of its path holds {}, which is not a position", path.size() - 1,
                        position.dump());
      }
      positions.push_back(position.get<int>());
    }
  }
  return path;
}

EinsumPlan plan_of(const Json& json) {
  if (!json.is_object() || json.value("format", Json()) != Json(format_name)) {
    fail<FileError>("it is JSON, but not an einsum plan");
  }
  if (json.at("version") != format_version) {
    fail<FileError>("it has version {}, but this release reads only {}", json.at("version").dump(),
                    format_version);
  }
  const auto cost = [](const Json& within, const char* name) {
    return checked_cost(within.at(name).get<double>());
  };
  EinsumPlan plan = {.path = path_of(json.at("path")),
                     .flops = cost(json, "flops"),
                     .peak_size = cost(json, "peak_size"),
                     .sliced = json.at("sliced").get<std::vector<std::string>>(),
                     .slices = cost(json, "slices"),
                     .memory = cost(json, "memory")};
  for (const Json& step : json.at("steps").get_ref<const Json::array_t&>()) {
    plan.steps.push_back(
        {step.at("equation").get<std::string>(), cost(step, "flops"), cost(step, "size")});
  }
  return plan;
}

void check_whole(const EinsumPlan& plan) {
  if (ssa_path(plan).size() != plan.steps.size() || plan.steps.empty()) {
    fail<ArgumentError>(
        "the path has {} steps and the table {}, but both must have the same, and some",
        plan.path.size(), plan.steps.size());
  }
}

bool refuse_depth(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > deepest) fail<FileError>("it nests more deeply than an einsum plan does");
  return true;
}

}  // namespace

void save_einsum_plan(const std::string& path, const EinsumPlan& plan) {
  naming_file("save_einsum_plan", quoted_path(path), [&] {
    check_whole(plan);
    // The equations are only for people, so a byte that is not UTF-8 need not stop the saving.
    write_atomically(path,
                     json_of(plan).dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  });
}

EinsumPlan load_einsum_plan(const std::string& path) {
  return naming_file("load_einsum_plan", quoted_path(path), [&] {
    const std::string text = InputFile(path).read_all();
    try {
      EinsumPlan plan = plan_of(Json::parse(text, refuse_depth));
      check_whole(plan);
      return plan;
    } catch (const Json::exception& error) {
      fail<FileError>("it is not an einsum plan in UTF-8, or is damaged: {}", error.what());
    } catch (const ArgumentError& error) {
      fail<FileError>("it is damaged: {}", error.what());
    }
  });
}

}  // namespace tenfold
