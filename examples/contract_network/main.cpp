// Contracts a tensor network from a file, op by op and compiled, and checks that the two agree.

#include <tenfold/tenfold.h>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "../timing.h"
#include "instance.h"

namespace tn = tenfold;

namespace {

constexpr const char* usage = R"(usage: tenfold_contract_network FILE [OPTION]...
  FILE          JSON with "format_string" and "shapes", and optionally "dtype" and "paths"
  --path NAME   one of the file's paths, or "automatic" for Tenfold's own;
                by default opt_flops, if the file has it
  --plan-only   print the cost of each path, and contract nothing
  --expect SUM  fail unless the result's elements add up to SUM)";

struct Request {
  std::string file;
  std::optional<std::string> path;
  bool plan_only = false;
  std::optional<double> expected_sum;
};

double read_number(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0') {
    throw std::invalid_argument("'" + text + "' is not a number");
  }
  return number;
}

Request read_request(const std::vector<std::string>& words) {
  Request request;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_value = i + 1 < words.size();
    if (words[i] == "--path" && has_value) {
      request.path = words[++i];
    } else if (words[i] == "--expect" && has_value) {
      request.expected_sum = read_number(words[++i]);
    } else if (words[i] == "--plan-only") {
      request.plan_only = true;
    } else if (request.file.empty() && !words[i].starts_with("--")) {
      request.file = words[i];
    } else {
      throw std::invalid_argument("cannot use '" + words[i] + "'\n" + usage);
    }
  }
  if (request.file.empty()) throw std::invalid_argument(std::string("name a file\n") + usage);
  return request;
}

/// Prints the cost of every path, and gives the one that is asked for.
tn::EinsumPlan choose_plan(const Instance& instance, const std::optional<std::string>& asked) {
  std::map<std::string, tn::EinsumPlan> plans;
  plans["automatic"] = tn::einsum_path(instance.equation, instance.shapes);
  for (const auto& [name, path] : instance.paths) {
    plans.emplace(name, tn::einsum_path(instance.equation, instance.shapes, {.optimize = path}));
  }
  const std::string chosen =
      asked.value_or(plans.contains("opt_flops") ? "opt_flops" : "automatic");
  std::printf("  %-12s %12s %16s\n", "path", "flops", "largest tensor");
  for (const auto& [name, plan] : plans) {
    std::printf("%c %-12s %12.4g %16.4g\n", name == chosen ? '*' : ' ', name.c_str(), plan.flops,
                plan.peak_size);
  }
  if (!plans.contains(chosen)) throw std::invalid_argument("there is no path '" + chosen + "'");
  return plans.at(chosen);
}

double total(const tn::Tensor& x) {
  return tn::sum(tn::astype(tn::real(x), tn::float64)).item<double>();
}

tn::Tensor report(const char* mode, const std::function<tn::Tensor()>& function, double flops) {
  const TimedResult timed = time_calls(function, 2);
  std::printf("%-9s first call %9.2f ms, then %9.2f ms (%.1f GFLOP/s); sum of the result %.15g\n",
              mode, timed.first_milliseconds, timed.best_milliseconds,
              flops / timed.best_milliseconds / 1e6, total(timed.result));
  return timed.result;
}

void contract(const Request& request) {
  const Instance instance = read_instance(request.file);
  std::printf("%s: %zu operands\n", request.file.c_str(), instance.shapes.size());
  const tn::EinsumPlan plan = choose_plan(instance, request.path);
  if (request.plan_only) return;

  const std::vector<tn::Tensor> operands = make_operands(instance);
  const tn::EinsumOptions options = {.optimize = plan};
  const auto network = [&](const std::vector<tn::Tensor>& tensors) {
    return tn::einsum(instance.equation, tensors, options);
  };
  const auto jitted = tn::jit(network);
  const tn::Tensor eager = report("eager", [&] { return network(operands); }, plan.flops);
  const tn::Tensor compiled = report("compiled", [&] { return jitted(operands); }, plan.flops);

  // Nothing cancels, so each element has a small relative error in any order of summation.
  const double tolerance = tn::real_dtype(instance.dtype) == tn::float64 ? 1e-11 : 1e-3;
  if (!tn::all(tn::abs(compiled - eager) <= tolerance * tn::abs(eager)).item<bool>()) {
    throw std::runtime_error("the eager and compiled results differ");
  }
  std::printf("The results, of shape %s, agree to %g.\n", tn::to_string(eager.shape()).c_str(),
              tolerance);
  const double sum = total(eager);
  if (request.expected_sum && !(std::abs(sum - *request.expected_sum) <= tolerance * sum)) {
    throw std::runtime_error("the sum of the result is not the expected one");
  }
}

}  // namespace

int main(int argument_count, char** arguments) try {
  contract(read_request({arguments + 1, arguments + argument_count}));
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "tenfold_contract_network: %s\n", error.what());
  return EXIT_FAILURE;
}
