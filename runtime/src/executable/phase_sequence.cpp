#include "runtime/src/executable/phase_sequence.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

TensorType type_showing(Dim size) { return {bool_, {size, 0}}; }

Tensor showing(Dim size) { return allocate_tensor(type_showing(size)); }

/// What goes to a later phase stays on the device, and sizes come to the host.
std::vector<TensorType> results_of(const Phase& phase, Device device) {
  std::vector<TensorType> types;
  const std::size_t kept = phase.program.results.size() - phase.links.reads.size();
  for (const BufferView& view : phase.program.results) {
    const DType dtype = phase.program.buffers[view.buffer].type.dtype;
    types.push_back({dtype, view.shape, types.size() < kept ? device : cpu()});
  }
  return types;
}

Executable executable_of(const ExecutableData& whole, std::size_t number) {
  const Phase& phase = whole.phases[number];
  const bool is_last = number + 1 == whole.phases.size();
  ExecutableData part{.inputs = number == 0 ? whole.inputs : phase.links.argument_types,
                      .outputs = is_last ? whole.outputs : results_of(phase, whole.device),
                      .constraints = number == 0 ? whole.constraints : phase.links.constraints,
                      .device = whole.device,
                      .gpu_planner = whole.gpu_planner};
  for (const Dim symbol : phase.links.symbols) part.inputs.push_back(type_showing(symbol));
  part.phases.push_back(phase);
  return make_executable(std::move(part));
}

std::optional<std::pair<std::size_t, std::size_t>> find_extent(
    const std::vector<TensorType>& inputs, Dim symbol) {
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const Shape& shape = inputs[input].shape;
    const auto axis = static_cast<std::size_t>(std::ranges::find(shape, symbol) - shape.begin());
    if (axis < shape.size()) return std::pair(input, axis);
  }
  return std::nullopt;
}

}  // namespace

PhaseSequence::PhaseSequence(const ExecutableData& data, const SizeBinding& binding)
    : data_(data), binding_(binding), symbols_(binding.symbols()) {
  std::unordered_map<std::int64_t, std::size_t> places;
  for (const Dim symbol : symbols_) {
    places.emplace(symbol.bits(), extents_.size());
    extents_.push_back(find_extent(data.inputs, symbol));
  }
  for (std::size_t number = 0; number < data.phases.size(); ++number) {
    const PhaseLinks& links = data.phases[number].links;
    links_.push_back({executable_of(data, number)});
    for (const Dim symbol : links.symbols) {
      const auto place = places.find(symbol.bits());
      if (place == places.end()) {
        fail<ShapeError>("Executable: it uses the symbol {}, which no input's shape has", symbol);
      }
      links_.back().symbols.push_back(place->second);
    }
    for (const Dim symbol : links.reads) {
      places.emplace(symbol.bits(), symbols_.size());
      symbols_.push_back(symbol);
    }
  }
  std::unordered_set<int> used_later;
  for (std::size_t number = links_.size(); number-- > 0;) {
    for (const int value : data.phases[number].links.arguments) {
      if (used_later.insert(value).second) links_[number].last_uses.push_back(value);
    }
  }
}

std::vector<Tensor> PhaseSequence::input_sizes(std::span<const Tensor> arguments) const {
  std::vector<Tensor> sizes;
  sizes.reserve(symbols_.size());
  std::optional<SizeValues> solved;
  for (const auto& extent : extents_) {
    if (!extent && !solved) solved = binding_.bind(arguments);
    sizes.push_back(showing(extent ? arguments[extent->first].shape()[extent->second]
                                   : Dim((*solved)(symbols_[sizes.size()]))));
  }
  return sizes;
}

std::vector<Tensor> PhaseSequence::run(std::span<const Tensor> arguments) const {
  std::vector<Tensor> results = execute(links_[0].executable, arguments);
  std::vector<Tensor> values(arguments.begin(), arguments.end());
  std::vector<Tensor> sizes = input_sizes(arguments);
  std::vector<Tensor> given;
  for (std::size_t number = 1; number < links_.size(); ++number) {
    const std::size_t kept = results.size() - data_.phases[number - 1].links.reads.size();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (i >= kept) {
        sizes.push_back(showing(results[i].item().integer()));
      } else {
        values.push_back(results[i].is_contiguous() ? std::move(results[i]) : copy_of(results[i]));
      }
    }
    const Link& link = links_[number];
    given.clear();
    for (const int value : data_.phases[number].links.arguments) given.push_back(values.at(value));
    for (const std::size_t symbol : link.symbols) given.push_back(sizes[symbol]);
    for (const int value : link.last_uses) values[value] = Tensor();
    try {
      results = execute(link.executable, given);
    } catch (const ShapeError&) {
      // The phase would speak of its own arguments, which the caller has never seen.
      check_constraints(number, sizes);
      throw;
    }
  }
  return results;
}

void PhaseSequence::check_constraints(std::size_t phase, std::span<const Tensor> sizes) const {
  SizeValues values;
  for (std::size_t i = 0; i < sizes.size(); ++i) values.set(symbols_[i], sizes[i].size(0));
  for (const Constraint& constraint : data_.phases[phase].links.constraints) {
    if (values.holds(constraint)) continue;
    const auto& [relation, left, right, op] = constraint;
    std::vector<Dim> used;
    collect_symbols(left, used);
    collect_symbols(right, used);
    std::string where;
    for (const Dim symbol : used) {
      const bool is_read = std::ranges::count(binding_.symbols(), symbol) == 0;
      where += fmt::format("{} {} = {}{}", where.empty() ? ", where" : " and", symbol,
                           values(symbol), is_read ? " (a size that depends on data)" : "");
    }
    fail<ShapeError>("Executable: {} needs {} {} {}, but they are {} and {}{}", op, left,
                     relation == Constraint::Relation::Equal ? "==" : "<=", right, values(left),
                     values(right), where);
  }
}

void check_shapes_are_known(const std::vector<TensorType>& outputs, const std::vector<Dim>& known) {
  std::vector<Dim> symbols = known;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (const Dim extent : outputs[output].shape) collect_symbols(extent, symbols);
    if (symbols.size() == known.size()) continue;
    fail<UnsupportedError>(
        "Executable: output {} has shape {}, and {} depends on data, so only a call can tell it; "
        "pad_to_match would give it a known shape",
        output, outputs[output].shape, symbols.back());
  }
}

}  // namespace tenfold
