#include <algorithm>
#include <cmath>

#include "autodiff/src/gradcheck/checks.h"
#include "runtime/src/core/fail.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"

namespace tenfold::checking {
namespace {

constexpr int batch_size = 3;

/// Each element changes by up to a tenth of itself, and so keeps its sign. Bools and integers stay
/// as they are, since they may be indexes.
Tensor varied(const Tensor& x, Directions& directions) {
  if (!is_inexact(x.dtype())) return x;
  Elements change = directions.unit(x);
  const Elements sizes = elements_of(x);
  for (std::size_t i = 0; i < change.size(); ++i) {
    if (std::isnormal(std::abs(sizes[i]))) change[i] *= std::abs(sizes[i]);
  }
  return moved(x, change, 0.1);
}

void check_mapped(const Subject& subject, const std::vector<std::size_t>& mapped,
                  std::string_view name, const Precision& precision, Directions& directions) {
  std::vector<std::vector<Tensor>> items(batch_size, subject.arguments);
  std::vector<Tensor> batches = subject.arguments;
  std::vector<detail::MappedAxis> in_axes(batches.size());
  for (const std::size_t argument : mapped) {
    std::vector<Tensor> slices;
    for (std::vector<Tensor>& item : items) {
      item[argument] = varied(item[argument], directions);
      slices.push_back(item[argument]);
    }
    batches[argument] = stack(slices);
    in_axes[argument] = 0;
  }
  const std::vector<Tensor> stacked =
      detail::vmap(subject.function, batches, in_axes, [](std::size_t /*result*/) { return 0; });
  const std::string transform =
      fmt::format("vmap{}, of order {}, mapped over {},", subject.modes, subject.order, name);
  for (int item = 0; item < batch_size; ++item) {
    const std::vector<Tensor> expected = subject.function(items[item]);
    for (std::size_t result = 0; result < std::min(expected.size(), stacked.size()); ++result) {
      const Precision exact = {0, 0, 0};
      check_value(elements_of(stacked[result][item]), elements_of(expected[result]),
                  is_inexact(expected[result].dtype()) ? precision : exact, transform,
                  subject.result_names[result], "a loop");
    }
  }
}

}  // namespace

void check_value(const Elements& found, const Elements& expected, const Precision& precision,
                 const std::string& transform, std::string_view result,
                 std::string_view reference) {
  if (found.size() != expected.size()) {
    fail<ShapeError>("gradcheck: {} gives {} element(s) for {}, but {} gives {}", transform,
                     found.size(), result, reference, expected.size());
  }
  // Terms that cancel leave rounding errors of their own size, which is taken to be about 1.
  double size = 1;
  for (const std::complex<double> element : expected) {
    if (std::isfinite(std::abs(element))) size = std::max(size, std::abs(element));
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - expected[i]);
    const double allowed =
        precision.tolerance * std::abs(expected[i]) + 64 * precision.epsilon * size;
    const bool are_both_nan = std::isnan(std::norm(found[i])) && std::isnan(std::norm(expected[i]));
    if (found[i] == expected[i] || are_both_nan || (std::isfinite(error) && error <= allowed)) {
      continue;
    }
    fail<NumericalError>(
        "gradcheck: {} changes a value: at element {} of {} it gives {}, but {} "
        "gives {}",
        transform, i, result, number_text(found[i]), reference, number_text(expected[i]));
  }
}

void check_batching(const Subject& subject, const GradcheckOptions& options,
                    Directions& directions) {
  const Precision precision = choose_precision(subject, options);
  std::vector<std::size_t> all;
  for (std::size_t argument = 0; argument < subject.arguments.size(); ++argument) {
    // A batch of numbers would not be weak, and so might promote differently.
    if (subject.arguments[argument].is_weak()) continue;
    check_mapped(subject, {argument}, subject.argument_names[argument], precision, directions);
    all.push_back(argument);
  }
  if (all.empty()) {
    fail<ArgumentError>("gradcheck: vmap has no tensor to map over; pass scalar(x) for a number");
  }
  if (all.size() > 1) check_mapped(subject, all, "all arguments", precision, directions);
}

}  // namespace tenfold::checking
