#include "codegen/src/jit/call_signature.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "graph/src/ir/each_node.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

using detail::ArgumentEnd;
using detail::FlatArguments;

std::uint64_t mask_for(const Axes& axes, const TensorImpl& x, int position) {
  const int rank = x.type.rank();
  std::uint64_t mask = 0;
  const auto include = [&](int axis) {
    if (x.type.shape[axis] != 1) mask |= std::uint64_t{1} << axis;
  };
  if (axes.is_all()) {
    for (int axis = 0; axis < rank; ++axis) include(axis);
  }
  if (x.weak) return mask;
  for (const int axis : axes.list()) {
    if (axis < -rank || axis >= rank) {
      fail<ArgumentError>(
          "jit: dynamic has axis {} for argument {}, which holds a tensor of shape {}; make all "
          "its axes dynamic, or pass that tensor as another argument",
          axis, position, x.type.shape);
    }
    include(axis < 0 ? axis + rank : axis);
  }
  return mask;
}

bool has_axis(std::uint64_t mask, int axis) { return ((mask >> axis) & 1) != 0; }

/// A keyword may be any text, but a symbol's name may not.
bool can_name_symbols(std::string_view name) {
  const auto is_allowed = [](unsigned char c) { return c > 127 || c == '_' || std::isalnum(c); };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_allowed);
}

}  // namespace

void check_positions(std::string_view op, const JitOptions& options,
                     const FlatArguments& arguments) {
  if (arguments.names) return;
  const auto check = [&](std::string_view option, int position) {
    if (position >= 0 && position < std::ssize(arguments.ends)) return;
    fail<ArgumentError>("{}: {} has the position {}, but the call has {} argument(s)", op, option,
                        position, arguments.ends.size());
  };
  for (const int position : options.donate_argnums) check("donate_argnums", position);
  for (const auto& [position, axes] : options.dynamic.by_argument()) check("dynamic", position);
}

AxisMasks masks_for(const DynamicAxes& dynamic, const FlatArguments& arguments) {
  static const Axes all = Axes::all();
  AxisMasks masks;
  std::uint64_t any = 0;
  for (const ArgumentEnd& end : arguments.ends) {
    const auto named = dynamic.by_argument().find(end.position);
    const Axes* const axes = dynamic.is_all()                       ? &all
                             : named == dynamic.by_argument().end() ? nullptr
                                                                    : &named->second;
    while (masks.size() < end.tensor_end) {
      const TensorImpl& x = TensorImpl::of(arguments.tensors[masks.size()]);
      masks.push_back(axes == nullptr ? 0 : mask_for(*axes, x, end.position));
      any |= masks.back();
    }
  }
  return any == 0 ? AxisMasks() : masks;
}

std::vector<int> tensors_at(std::span<const int> positions, const FlatArguments& arguments) {
  std::vector<int> numbers;
  std::size_t number = 0;
  for (const ArgumentEnd& end : arguments.ends) {
    const bool is_wanted = std::ranges::count(positions, end.position) > 0;
    for (; number < end.tensor_end; ++number) {
      if (is_wanted) numbers.push_back(static_cast<int>(number));
    }
  }
  return numbers;
}

std::string trace_key(const FlatArguments& arguments, const AxisMasks& masks) {
  struct Header {
    DType dtype;
    bool weak;
    std::uint8_t rank;
  };
  static_assert(std::has_unique_object_representations_v<Header>);
  std::size_t bytes = sizeof(std::size_t) + arguments.static_key.size();
  for (const Tensor& x : arguments.tensors) {
    bytes += sizeof(Header) + sizeof(Device) + sizeof(Dim) * type_of(x).shape.size();
  }
  std::string key(bytes, '\0');
  char* next = key.data();
  const auto append = [&](const auto& word) {
    next = std::copy_n(reinterpret_cast<const char*>(&word), sizeof word, next);
  };
  append(arguments.static_key.size());
  next = std::ranges::copy(arguments.static_key, next).out;
  for (std::size_t i = 0; i < arguments.tensors.size(); ++i) {
    const TensorImpl& x = TensorImpl::of(arguments.tensors[i]);
    append(Header{x.type.dtype, x.weak, static_cast<std::uint8_t>(x.type.rank())});
    append(x.type.device);
    const std::uint64_t mask = masks.empty() ? 0 : masks[i];
    for (int axis = 0; axis < x.type.rank(); ++axis) {
      append(has_axis(mask, axis) ? std::int64_t{-1} : x.type.shape[axis].bits());
    }
  }
  return key;
}

TracedCall trace_call(std::span<const TraceInput> inputs, const detail::FlatFunction& function,
                      const Substitution& hints) {
  std::optional<HintScope> scope;
  if (!hints.empty()) scope.emplace(hints);
  TracedCall call;
  call.graph = trace(inputs, [&](std::span<const Tensor> stand_ins) {
    detail::FlatResult result = function(stand_ins);
    call.structure = std::move(result.structure);
    return std::move(result.tensors);
  });
  return call;
}

std::vector<Dim> unbound_symbols(const Graph& graph) {
  std::vector<Dim> symbols = symbols_of(graph);
  if (symbols.empty()) return symbols;
  std::vector<Dim> bound;
  for (const TensorType& type : input_types(graph)) {
    for (const Dim extent : type.shape) collect_symbols(extent, bound);
  }
  for_each_node(graph, [&](const Node& node) {
    if (node.is(Op::ReadSize)) collect_symbols(node.get<SizeAttributes>().size, bound);
  });
  std::erase_if(symbols, [&](Dim symbol) { return std::ranges::count(bound, symbol) > 0; });
  return symbols;
}

SymbolicInputs symbolic_inputs(const FlatArguments& arguments, const AxisMasks& masks,
                               const detail::CallNames& names) {
  SymbolicInputs symbolic{.inputs = inputs_like(arguments.tensors), .sizes = {}};
  std::size_t first = 0;
  for (std::size_t k = 0; k < arguments.ends.size() && !masks.empty(); ++k) {
    const std::size_t count = arguments.ends[k].tensor_end - first;
    const std::string& given = names.arguments[k];
    const std::string base = can_name_symbols(given) ? given : fmt::format("arg{}", k);
    for (std::size_t i = 0; i < count; ++i) {
      Shape& shape = symbolic.inputs[first + i].type.shape;
      for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (!has_axis(masks[first + i], axis)) continue;
        std::string name =
            count == 1 ? fmt::format("{}_{}", base, axis) : fmt::format("{}_{}_{}", base, i, axis);
        while (!symbolic.sizes.try_emplace(name, shape[axis]).second) name += '_';
        shape[axis] = symbol(name);
      }
    }
    first += count;
  }
  return symbolic;
}

detail::CallNames names_of(const FlatArguments& arguments) {
  detail::CallNames names = arguments.names ? arguments.names() : detail::CallNames();
  names.arguments.resize(arguments.ends.size());
  names.static_values.resize(arguments.ends.size());
  return names;
}

}  // namespace tenfold
