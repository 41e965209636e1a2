#include "tenfold/einsum.h"

#include <bit>
#include <memory>
#include <type_traits>

#include "einsum/src/notation/network.h"
#include "einsum/src/notation/notation.h"
#include "einsum/src/order/choose_order.h"
#include "einsum/src/planning.h"
#include "einsum/src/program/program.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/core/sizes.h"

namespace tenfold {
namespace contraction {
namespace {

LruCache<const Program>& program_cache() {
  // Never destroyed, because other threads may use it while the process exits.
  static auto* const cache = new LruCache<const Program>(Cache::EinsumPlans);
  return *cache;
}

/// The bytes of all that a program depends on. Each list starts with its length, so that two
/// requests have equal bytes only if they are equal.
class Key {
 public:
  Key(const EinsumEquation& equation, std::span<const Tensor> operands,
      const EinsumOptions& options, int ranks) {
    const EquationForms forms(equation);
    const EinsumPath* path = given_path(options);
    const EinsumSearch* search = given_search(options);
    const std::array flags = {forms.text.has_value(),
                              forms.output.has_value(),
                              path != nullptr,
                              search != nullptr,
                              options.strict,
                              options.differentiable,
                              options.memory_limit.has_value()};
    bytes_.reserve(typical_bytes);
    append(flags.data(), flags.size());
    if (forms.text) append_list(*forms.text);
    append_lists(forms.inputs);
    if (forms.output) append_list(*forms.output);
    if (path != nullptr) append_lists(*path);
    if (search != nullptr) append_search(*search);
    const auto limit = std::bit_cast<std::uint64_t>(options.memory_limit.value_or(0));
    append(&limit, 1);
    append(&ranks, 1);
    append_lists(given_slices(options));
    for (const Tensor& x : operands) {
      append_list(x.shape());
      for (const Dim extent : x.shape()) {
        if (extent.is_static()) continue;
        const std::int64_t likely = estimate(extent);
        append(&likely, 1);
      }
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  static constexpr std::size_t typical_bytes = 256;

  template <class T>
  void append(const T* items, std::size_t count) {
    static_assert(std::has_unique_object_representations_v<T>);
    bytes_.append(reinterpret_cast<const char*>(items), count * sizeof(T));
  }

  void append_search(const EinsumSearch& search) {
    const std::array fields = {static_cast<std::uint64_t>(search.minimize),
                               std::bit_cast<std::uint64_t>(search.time_limit.value_or(-1)),
                               static_cast<std::uint64_t>(search.trials.value_or(-1)), search.seed};
    append(fields.data(), fields.size());
  }

  void append_length(std::size_t length) { append(&length, 1); }

  template <class List>
  void append_list(const List& list) {
    append_length(list.size());
    append(list.data(), list.size());
  }

  template <class List>
  void append_lists(const std::vector<List>& lists) {
    append_length(lists.size());
    for (const List& list : lists) append_list(list);
  }

  std::string bytes_;
};

Program plan(const EinsumEquation& equation, std::span<const Tensor> operands,
             const EinsumOptions& options, int ranks) {
  // The host's rounding could break a tie between costs, and so change the result's bits.
  const DefaultFloatMode mode;
  const std::vector<Shape> shapes = shapes_of(operands);
  const Notation notation = read_notation(equation);
  const Network network = make_network(notation, shapes, options.strict);
  return make_program(notation, network, choose_order(notation, network, options, {ranks}));
}

}  // namespace

std::vector<Shape> shapes_of(std::span<const Tensor> operands) {
  std::vector<Shape> shapes;
  shapes.reserve(operands.size());
  for (const Tensor& x : operands) shapes.push_back(x.shape());
  return shapes;
}

std::shared_ptr<const Program> program_for(const EinsumEquation& equation,
                                           std::span<const Tensor> operands,
                                           const EinsumOptions& options, int ranks) {
  const Key key(equation, operands, options, ranks);
  std::shared_ptr<const Program> program = program_cache().find(key.bytes());
  if (program != nullptr) return program;
  program = std::make_shared<const Program>(plan(equation, operands, options, ranks));
  // A callback may have cut the search short, which the key cannot show.
  const EinsumSearch* const search = given_search(options);
  if (search == nullptr || !search->progress)
    program_cache().insert(key.bytes(), program, byte_count(*program));
  return program;
}

}  // namespace contraction

Tensor einsum(const EinsumEquation& equation, std::span<const Tensor> operands,
              const EinsumOptions& options) {
  return run(*contraction::program_for(equation, operands, options), operands);
}

ScaledTensor einsum_scaled(const EinsumEquation& equation, std::span<const Tensor> operands,
                           const EinsumOptions& options) {
  return run_scaled(*contraction::program_for(equation, operands, options), operands);
}

Tensor einsum_over(const Semiring& semiring, const EinsumEquation& equation,
                   std::span<const Tensor> operands, const EinsumOptions& options) {
  if (!semiring.add || !semiring.multiply || !semiring.sum || !semiring.matmul) {
    fail<ArgumentError>("einsum_over: a semiring needs all of add, multiply, sum and matmul");
  }
  return run_over(semiring, *contraction::program_for(equation, operands, options), operands);
}

}  // namespace tenfold
