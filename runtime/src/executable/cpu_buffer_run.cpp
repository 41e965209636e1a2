#include <algorithm>
#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/executable/buffer_run.h"
#include "runtime/src/executable/copier.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold {
namespace {

/// A program with an array of this size is likely to use the pool.
constexpr std::int64_t threaded_bytes = std::int64_t{32} << 10;

std::int64_t whole_lines(std::int64_t bytes) {
  constexpr auto line = static_cast<std::int64_t>(Storage::alignment);
  return ((Dim(bytes) + (line - 1)) / line * line).value();
}

/// Starts the pool's threads now, since that allocates.
void start_threads_for(const Program& program, int threads) {
  const auto is_large = [](const Buffer& any) { return byte_count(any.type) >= threaded_bytes; };
  if (threads == 1 || std::ranges::none_of(program.buffers, is_large)) return;
  parallel_for(threads, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {});
}

template <class Buffer>
bool are_same(std::span<const Buffer> buffers, const Buffer* others) {
  for (const Buffer& buffer : buffers) {
    if (buffer.data != others->data || buffer.size != others->size || buffer.dtype != others->dtype)
      return false;
    ++others;
  }
  return true;
}

/// Its alignment keeps what one thread writes at each call off the cache lines of other threads.
class alignas(Storage::alignment) CpuBufferRun final : public BufferRun {
 public:
  CpuBufferRun(const LoadedExecutable& executable, const SizeValues& sizes, int threads)
      : program_(executable.program_for(sizes)),
        linked_(program_->linked()),
        main_(linked_.main()),
        checks_(types_at(executable.data().inputs, sizes),
                types_at(executable.data().outputs, sizes), executable.data().donated),
        last_inputs_(executable.inputs().size()),
        last_outputs_(executable.outputs().size()),
        table_(Storage::allocate(static_cast<std::size_t>(whole_lines(
            static_cast<std::int64_t>(linked_.linkage().table_size() * sizeof(std::byte*)))))),
        frame_{reinterpret_cast<std::byte**>(table_.data()), nullptr, nullptr, threads} {
    const Linkage& linkage = linked_.linkage();
    frame_.kernel_buffers = std::ranges::copy(linkage.initial_slots, frame_.slots).out;
    frame_.arrays.reserve(linkage.most_arrays);
    reserve(linkage.program.arena_bytes.value());
    scratch_offset_ = reserve(linkage.scratch.bytes(threads));
    route_results();
    route_donations(executable.data().donated);
  }

  std::size_t bytes() const override { return static_cast<std::size_t>(bytes_); }

  void place(std::byte* memory, bool is_callers) override {
    memory_ = memory;
    if (is_callers) callers_memory_ = {memory, bytes()};
    main_.place(frame_, memory);
    frame_.scratch = memory + scratch_offset_;
    for (const Address& held : held_results_) frame_.slots[held.slot] = memory + held.offset;
    start_threads_for(program_->program(), frame_.workers);
  }

  void operator()(Inputs inputs, Outputs outputs) override {
    const Use use(is_in_use_);
    // What was right for these buffers at the last call still is.
    if (inputs.size() != input_count_ || outputs.size() != output_count_ ||
        !are_same(inputs, last_inputs_.data()) || !are_same(outputs, last_outputs_.data())) {
      bind(inputs, outputs);
    }
    const DefaultFloatMode mode;
    if (has_copies_) [[unlikely]] {
      run_with_copies();
    } else {
      main_.run(frame_);
    }
  }

 private:
  /// Catches most uses by two threads, at none of the cost of an atomic exchange.
  class Use {
   public:
    explicit Use(std::atomic<bool>& flag) : flag_(flag) {
      if (flag.load(std::memory_order_relaxed)) [[unlikely]] {
        fail<ArgumentError>("run: another call is using this workspace; give each thread its own");
      }
      flag.store(true, std::memory_order_relaxed);
    }
    ~Use() { flag_.store(false, std::memory_order_relaxed); }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    std::atomic<bool>& flag_;
  };

  struct CopiedResult {
    Address source;
    std::size_t output;
    Copier copy;
  };

  /// A donated input, which steps read from the workspace when an output would spoil it.
  struct SetAside {
    std::size_t input;
    std::int64_t offset;
    Copier copy;
    bool is_needed = false;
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
        direct_results_.emplace_back(slot, output);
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
    for (std::size_t i = 0; i < last_outputs_.size(); ++i)
      ++outputs_of_size[checks_.output_bytes(i)];
    for (const int input : donated) {
      const std::size_t bytes = checks_.input_bytes(input);
      const auto safe = std::ranges::count_if(
          std::ranges::equal_range(harmless_, input, {}, &std::pair<int, int>::first),
          [&](const auto& pair) { return checks_.output_bytes(pair.second) == bytes; });
      if (outputs_of_size[bytes] == safe) continue;
      const auto length = static_cast<std::int64_t>(bytes);
      set_aside_.push_back({static_cast<std::size_t>(input), reserve(length), Copier(length)});
    }
  }

  [[gnu::noinline]] void bind(Inputs inputs, Outputs outputs) {
    checks_(inputs, outputs, callers_memory_);
    std::ranges::copy(inputs, last_inputs_.begin());
    std::ranges::copy(outputs, last_outputs_.begin());
    input_count_ = inputs.size();
    output_count_ = outputs.size();
    for (const auto& [slot, input] : linked_.arguments()) frame_.slots[slot] = address_of(input);
    for (const auto& [slot, output] : direct_results_) {
      frame_.slots[slot] = static_cast<std::byte*>(outputs[output].data);
    }
    has_copies_ = !copied_results_.empty();
    if (!set_aside_.empty()) bind_donations();
  }

  void bind_donations() {
    for (SetAside& aside : set_aside_) {
      const int output = checks_.output_over(aside.input);
      aside.is_needed =
          output != BufferChecks::no_output &&
          !std::ranges::binary_search(harmless_, std::pair<int, int>(aside.input, output));
      has_copies_ |= aside.is_needed;
    }
    for (const auto& [slot, input] : linked_.arguments()) {
      const auto aside = std::ranges::lower_bound(set_aside_, input, {}, &SetAside::input);
      if (aside == set_aside_.end() || aside->input != input || !aside->is_needed) continue;
      frame_.slots[slot] = memory_ + aside->offset;
    }
  }

  /// Steps never write through it, unless it is an output too.
  std::byte* address_of(std::size_t input) const {
    return static_cast<std::byte*>(const_cast<void*>(last_inputs_[input].data));
  }

  [[gnu::noinline]] void run_with_copies() {
    for (const SetAside& aside : set_aside_) {
      if (aside.is_needed) aside.copy(address_of(aside.input), memory_ + aside.offset);
    }
    main_.run(frame_);
    for (const CopiedResult& result : copied_results_) {
      result.copy(result.source.in(frame_),
                  static_cast<std::byte*>(last_outputs_[result.output].data));
    }
  }

  LoadedExecutable::ProgramRef program_;
  const LinkedProgram& linked_;
  const Routine& main_;
  BufferChecks checks_;

  std::vector<InputBuffer> last_inputs_;
  std::vector<OutputBuffer> last_outputs_;
  /// No list is this long, so the first call binds.
  std::size_t input_count_ = SIZE_MAX;
  std::size_t output_count_ = SIZE_MAX;
  bool has_copies_ = false;
  std::atomic<bool> is_in_use_ = false;
  Storage table_;
  Frame frame_;

  std::int64_t bytes_ = 0;
  std::int64_t scratch_offset_ = 0;
  std::byte* memory_ = nullptr;
  std::span<const std::byte> callers_memory_;

  std::vector<std::pair<Slot, std::size_t>> direct_results_;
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
