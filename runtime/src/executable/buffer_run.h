#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/buffer_checks.h"
#include "runtime/src/executable/loaded_executable.h"

namespace tenfold {

/// Calls of an Executable on its caller's buffers, at one set of sizes and one at a time.
class BufferRun {
 public:
  BufferRun(const BufferRun&) = delete;
  BufferRun& operator=(const BufferRun&) = delete;
  virtual ~BufferRun() = default;

  /// The host's memory that it needs. What that holds means nothing between calls.
  virtual std::size_t bytes() const = 0;
  /// Comes once, before any call. The memory is aligned as Storage is.
  virtual void place(std::byte* memory, bool is_callers) = 0;

  void operator()(Inputs inputs, Outputs outputs) { call_(*this, inputs, outputs); }

 protected:
  /// Unlike a virtual function, it can be chosen for the program.
  using Call = void (*)(BufferRun& run, Inputs inputs, Outputs outputs);

  explicit BufferRun(Call call) : call_(call) {}
  void call_by(Call call) { call_ = call; }

 private:
  Call call_;
};

// The sizes have been checked, and `executable` outlives the result.

std::unique_ptr<BufferRun> cpu_buffer_run(const LoadedExecutable& executable,
                                          const SizeValues& sizes, int threads);
std::unique_ptr<BufferRun> gpu_buffer_run(const LoadedExecutable& executable,
                                          const SizeValues& sizes);

inline std::vector<TensorType> types_at(std::vector<TensorType> types, const SizeValues& sizes) {
  for (TensorType& type : types) type.shape = sizes(type.shape);
  return types;
}

}  // namespace tenfold
