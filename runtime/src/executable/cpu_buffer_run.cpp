#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/vector_float_mode.h"
#include "runtime/src/executable/buffer_run.h"
#include "runtime/src/executable/copier.h"
#include "runtime/src/executable/kernel_call.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/memory/storage.h"
#include "tenfold/settings.h"
#include "tenfold/threads.h"

namespace tenfold {
namespace {

std::int64_t whole_lines(std::int64_t bytes) {
  constexpr auto line = static_cast<std::int64_t>(Storage::alignment);
  return ((Dim(bytes) + (line - 1)) / line * line).value();
}

/// Its alignment keeps what one thread writes at each call off the cache lines of other threads.
class alignas(Storage::alignment) CpuBufferRun final : public BufferRun {
 public:
  CpuBufferRun(const LoadedExecutable& executable, const SizeValues& sizes, int threads)
      : BufferRun(any_call),
        program_(executable.program_for(sizes)),
        linked_(program_->linked()),
        main_(linked_.main()),
        checks_(types_at(executable.data().inputs, sizes),
                types_at(executable.data().outputs, sizes), executable.data().donated),
        table_(Storage::allocate(static_cast<std::size_t>(whole_lines(static_cast<std::int64_t>(
            (linked_.linkage().table_size() + linked_.linkage().most_kernel_buffers) *
            sizeof(std::byte*)))))),
        frame_{reinterpret_cast<std::byte**>(table_.data()), nullptr, nullptr, threads} {
    const Linkage& linkage = linked_.linkage();
    frame_.kernel_buffers = std::ranges::copy(linkage.initial_slots, frame_.slots).out;
    frame_.never_allocates = true;
    frame_.arrays.reserve(linkage.most_arrays);
    reserve(linkage.program.arena_bytes.value());
    scratch_offset_ = reserve(linkage.scratch.bytes(threads));
    for (const auto& [slot, input] : linked_.arguments()) {
      routes_.push_back({frame_.slots + slot, &checks_.input(input)});
    }
    route_results();
    route_donations(executable.data().donated);
  }

  std::size_t bytes() const override { return static_cast<std::size_t>(bytes_); }

  void place(std::byte* memory, bool is_callers) override {
    memory_ = memory;
    if (is_callers) checks_.keep_apart_from({memory, bytes()});
    main_.place(frame_, memory);
    frame_.scratch = memory + scratch_offset_;
    for (const Address& held : held_results_) frame_.slots[held.slot] = memory + held.offset;
    route_only_kernel();
    if (only_kernel_ != nullptr && (!is_callers || bytes_ == 0)) choose_straight_call();
  }

 private:
  static constexpr std::size_t most_straight_inputs = 4;
  static constexpr std::size_t most_straight_outputs = 3;

  [[gnu::noinline]] static void any_call(BufferRun& base, Inputs inputs, Outputs outputs) {
    auto& run = static_cast<CpuBufferRun&>(base);
    const Use use(run.is_in_use_);
    if (run.checks_(inputs, outputs)) {
      follow(run.kernel_routes_);
      run.kernel_ = run.checks_.has_overlaps() && run.sets_any_aside() ? nullptr : run.only_kernel_;
    }
    if (run.kernel_ != nullptr && !is_profiling()) {
      const VectorFloatMode mode;
      run.bound_kernel_();
    } else {
      run.run_steps();
    }
  }

  /// For one kernel on a few buffers, where loops over those would cost more than the kernel.
  template <std::size_t InputCount, std::size_t OutputCount>
  static void straight_call(BufferRun& base, Inputs inputs, Outputs outputs) {
    auto& run = static_cast<CpuBufferRun&>(base);
    std::array<std::uintptr_t, InputCount + OutputCount> begins;
    if (inputs.size() != InputCount || outputs.size() != OutputCount || is_profiling() ||
        !run.checks_.are_plain<InputCount>(inputs.data(), outputs.data(), begins)) [[unlikely]] {
      return any_call(run, inputs, outputs);
    }
    const Use use(run.is_in_use_);
    run.checks_.forget_last_call();
#pragma GCC unroll 8
    for (std::size_t i = 0; i < begins.size(); ++i) {
      *run.straight_cells_[i] = reinterpret_cast<std::byte*>(begins[i]);
    }
    const VectorFloatMode mode;
    run.bound_kernel_();
  }

  void choose_straight_call() {
    static constexpr auto calls = []<std::size_t... I>(std::index_sequence<I...>) {
      return std::array<Call, sizeof...(I)>{
          straight_call<I / most_straight_outputs + 1, I % most_straight_outputs + 1>...};
    }(std::make_index_sequence<most_straight_inputs * most_straight_outputs>());
    const std::size_t inputs = &checks_.output(0) - &checks_.input(0);
    const std::size_t outputs = program_->program().results.size();
    if (inputs == 0 || inputs > most_straight_inputs) return;
    if (outputs == 0 || outputs > most_straight_outputs) return;
    straight_cells_.fill(&unread_);
    for (const Route& route : kernel_routes_) {
      std::byte**& cell = straight_cells_[route.port - &checks_.input(0)];
      if (std::exchange(cell, route.cell) != &unread_) return;
    }
    call_by(calls[(inputs - 1) * most_straight_outputs + outputs - 1]);
  }

  /// Catches most uses by two threads, at none of the cost of an atomic exchange.
  class Use {
   public:
    explicit Use(std::atomic<bool>& flag) : flag_(flag) {
      if (flag.load(std::memory_order_relaxed)) [[unlikely]] {
        fail<ArgumentError>("run: another call is using this workspace; give each thread its own");
      }
      flag.store(true, std::memory_order_relaxed);
    }
    [[gnu::always_inline]] ~Use() { flag_.store(false, std::memory_order_relaxed); }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    std::atomic<bool>& flag_;
  };

  /// Where steps look for one of the caller's buffers. They write to no input but a donated one.
  struct Route {
    std::byte** cell;
    const BufferChecks::Port* port;
  };

  static void follow(const std::vector<Route>& routes) {
    for (const Route& route : routes) *route.cell = route.port->data();
  }

  struct CopiedResult {
    Address source;
    std::size_t output;
    Copier copy;
  };

  /// A donated input, which steps read from the workspace when an output would spoil it.
  struct SetAside {
    std::size_t input;
    Slot slot;
    std::int64_t offset;
    Copier copy;
  };

  std::int64_t reserve(std::int64_t bytes) {
    return std::exchange(bytes_, (Dim(bytes_) + whole_lines(bytes)).value());
  }

  void route_results() {
    const Program& program = program_->program();
    harmless_ = linked_.overwrites();
    std::vector<bool> has_memory(program.buffers.size());
    for (std::size_t output = 0; output < program.results.size(); ++output) {
      const BufferView& view = program.results[output];
      const auto& [home, type, place] = program.buffers[view.buffer];
      const Slot slot = main_.slot(view.buffer);
      const bool needs_memory = home == Buffer::Home::Result && !has_memory[view.buffer];
      has_memory[view.buffer] = true;
      if (linked_.is_direct(output)) {
        routes_.push_back({frame_.slots + slot, &checks_.output(output)});
        continue;
      }
      if (needs_memory) held_results_.push_back({slot, reserve(byte_count(type))});
      if (home == Buffer::Home::Argument && is_plain(view)) {
        harmless_.emplace_back(place.value(), output);
      }
      const Layout layout = view.layout.fixed();
      copied_results_.push_back(
          {{slot, layout.offset * static_cast<std::int64_t>(itemsize(type.dtype))},
           output,
           Copier({nullptr, type.dtype, view.shape, layout.strides},
                  {nullptr, type.dtype, view.shape, dense_strides(view.shape)})});
    }
    std::ranges::sort(harmless_);
  }

  void route_donations(const std::vector<int>& donated) {
    if (donated.empty()) return;
    std::unordered_map<std::size_t, std::ptrdiff_t> outputs_of_size;
    for (std::size_t i = 0; i < program_->program().results.size(); ++i) {
      ++outputs_of_size[checks_.output(i).bytes];
    }
    for (const auto& [slot, input] : linked_.arguments()) {
      if (!checks_.input(input).is_donated) continue;
      const std::size_t bytes = checks_.input(input).bytes;
      const auto safe = std::ranges::count_if(
          std::ranges::equal_range(harmless_, static_cast<int>(input), {},
                                   &std::pair<int, int>::first),
          [&](const auto& pair) { return checks_.output(pair.second).bytes == bytes; });
      if (outputs_of_size[bytes] == safe) continue;
      const auto length = static_cast<std::int64_t>(bytes);
      set_aside_.push_back({input, slot, reserve(length), Copier(length)});
    }
  }

  /// A program that is one generated kernel is called with no table of slots in between.
  void route_only_kernel() {
    if (main_.instructions().size() != 1 || !copied_results_.empty()) return;
    only_kernel_ = dynamic_cast<const KernelCall*>(main_.instructions()[0].get());
    if (only_kernel_ == nullptr) return;
    std::unordered_map<std::byte**, const BufferChecks::Port*> ports;
    for (const Route& route : routes_) ports[route.cell] = route.port;
    std::byte** cell = frame_.slots + linked_.linkage().table_size();
    bound_kernel_ = only_kernel_->bound_to(frame_, cell);
    for (const Slot slot : only_kernel_->buffers()) {
      const auto found = ports.find(frame_.slots + slot);
      if (found != ports.end()) kernel_routes_.push_back({cell, found->second});
      *cell++ = frame_.slots[slot];
    }
  }

  bool is_needed(const SetAside& aside) const {
    const int output = checks_.output_over(aside.input);
    return output != BufferChecks::no_output &&
           !std::ranges::binary_search(harmless_, std::pair<int, int>(aside.input, output));
  }

  [[gnu::noinline]] bool sets_any_aside() const {
    return std::ranges::any_of(set_aside_, [&](const SetAside& any) { return is_needed(any); });
  }

  [[gnu::noinline]] void run_steps() {
    const DefaultFloatMode mode;
    // Precompiled kernels would otherwise take threads that the pool has yet to start.
    std::optional<ThreadScope> fewer_threads;
    if (frame_.workers < num_threads()) fewer_threads.emplace(frame_.workers);
    follow(routes_);
    for (const SetAside& aside : set_aside_) {
      if (!is_needed(aside)) continue;
      frame_.slots[aside.slot] = memory_ + aside.offset;
      aside.copy(checks_.input(aside.input).data(), frame_.slots[aside.slot]);
    }
    main_.run(frame_);
    for (const CopiedResult& result : copied_results_) {
      result.copy(result.source.in(frame_), checks_.output(result.output).data());
    }
  }

  LoadedExecutable::ProgramRef program_;
  const LinkedProgram& linked_;
  const Routine& main_;
  BufferChecks checks_;
  std::atomic<bool> is_in_use_ = false;
  /// The frame's table, and then the addresses for `bound_kernel_`.
  Storage table_;
  Frame frame_;

  const KernelCall* only_kernel_ = nullptr;
  /// The same, unless the last call's buffers need a copy before it.
  const KernelCall* kernel_ = nullptr;
  KernelCall::Bound bound_kernel_;
  std::vector<Route> kernel_routes_;
  /// For a straight call, where the kernel looks for each input and output, or else `unread_`.
  std::array<std::byte**, most_straight_inputs + most_straight_outputs> straight_cells_ = {};
  std::byte* unread_ = nullptr;

  std::int64_t bytes_ = 0;
  std::int64_t scratch_offset_ = 0;
  std::byte* memory_ = nullptr;

  std::vector<Route> routes_;
  /// The buffers that steps write and that no output is, each at an offset in the memory.
  std::vector<Address> held_results_;
  std::vector<CopiedResult> copied_results_;
  /// The inputs and outputs that can be one memory with no copy, sorted.
  std::vector<std::pair<int, int>> harmless_;
  std::vector<SetAside> set_aside_;
};

}  // namespace

std::unique_ptr<BufferRun> cpu_buffer_run(const LoadedExecutable& executable,
                                          const SizeValues& sizes, int threads) {
  return std::make_unique<CpuBufferRun>(executable, sizes, threads);
}

}  // namespace tenfold
