#include "runtime/src/executable/loaded_program.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/memory/storage.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// Tables of up to this many addresses go on the stack.
constexpr std::size_t small_table = 128;

}  // namespace

class LoadedProgram::Prepared::ForCpu final : public Prepared {
 public:
  ForCpu(Program program, LoadedKernels kernels)
      : Prepared(std::move(program)),
        kernels_(std::move(kernels)),
        linked_({program_, program_.constants, &kernels_, nullptr}) {}

  const LinkedProgram& linked() const override { return linked_; }

  std::vector<Tensor> run(std::span<const Tensor> arguments,
                          std::span<const Tensor> destinations) const override {
    const DefaultFloatMode mode;
    const int workers = num_threads();
    const std::int64_t arena_bytes = program_.arena_bytes.value();
    const std::int64_t bytes = arena_bytes + linked_.linkage().scratch.bytes(workers);
    const Storage workspace = bytes > 0 ? Storage::allocate(bytes) : Storage();
    std::byte* const arena = bytes > 0 ? workspace.data() : nullptr;

    const std::vector<std::byte*>& initial = linked_.linkage().initial_slots;
    const std::size_t addresses = linked_.linkage().table_size();
    std::array<std::byte*, small_table> small;
    std::vector<std::byte*> large(addresses > small_table ? addresses : 0);
    std::byte** const table = large.empty() ? small.data() : large.data();
    Frame frame{table, std::ranges::copy(initial, table).out, arena + arena_bytes, workers};

    for (const auto& [slot, number] : linked_.arguments())
      table[slot] = TensorImpl::of(arguments[number]).data;
    std::vector<Tensor> results = linked_.make_results(arguments, destinations, cpu(), frame);
    linked_.main().place(frame, arena);
    linked_.main().run(frame);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (has_destination(destinations, i)) continue;
      results[i] = as_viewed(std::move(results[i]), program_.results[i]);
    }
    return results;
  }

 private:
  LoadedKernels kernels_;
  LinkedProgram linked_;
};

LoadedProgram::LoadedProgram(Program program, LoadedKernels kernels)
    : prepared_(std::make_shared<const Prepared::ForCpu>(std::move(program), std::move(kernels))) {}

const Program& LoadedProgram::program() const { return prepared_->program(); }

const LinkedProgram& LoadedProgram::linked() const { return prepared_->linked(); }

std::vector<Tensor> execute(const LoadedProgram& loaded, std::span<const Tensor> arguments,
                            std::span<const Tensor> destinations) {
  return loaded.prepared_->run(arguments, destinations);
}

}  // namespace tenfold
