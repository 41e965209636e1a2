#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenfold/buffers.h"
#include "tenfold/device.h"
#include "tenfold/dtype.h"
#include "tenfold/shape.h"
#include "tenfold/tensor.h"

namespace tenfold {

class LoadedExecutable;
class Workspace;

/// The type of an input or an output. Its shape may hold symbols: `Spec{float64, {symbol("n")}}`.
struct Spec {
  DType dtype = float64;
  Shape shape = {};
  Device device = {};

  bool operator==(const Spec& other) const = default;
};

/// As in "float64[2, n]", followed by the device unless that is the CPU.
std::string to_string(const Spec& spec);
std::ostream& operator<<(std::ostream& stream, const Spec& spec);

/// The value of each symbol, by its name.
using Sizes = std::map<std::string, std::int64_t, std::less<>>;

/// A compiled function of flat tensors, for every value of its symbols. Copies are cheap, and any
/// number of threads may call one at once. It never compiles anything for the CPU.
class Executable {
 public:
  // With no move operations, a handle is never left empty.
  Executable(const Executable&) = default;
  Executable& operator=(const Executable&) = default;

  const std::vector<Spec>& inputs() const;
  const std::vector<Spec>& outputs() const;
  /// The names of the symbols in its inputs, in the order in which they first appear.
  const std::vector<std::string>& symbols() const;
  /// The numbers of the inputs whose memory it may use for outputs, ascending.
  const std::vector<int>& donated() const;
  /// Where it runs.
  Device device() const;

  /// The sizes at which its inputs have these shapes. Throws ShapeError if there are none.
  Sizes sizes_for(const std::vector<Shape>& input_shapes) const;
  /// These throw ShapeError unless `sizes` has just its symbols, at values that its ops allow.
  std::vector<Shape> input_shapes(const Sizes& sizes = {}) const;
  std::vector<Shape> output_shapes(const Sizes& sizes = {}) const;

  /// Calls it at the sizes that the arguments have. They may have any strides.
  std::vector<Tensor> operator()(std::span<const Tensor> arguments) const;
  /// The same, but a result may take the memory of a donated argument that nothing else can see.
  std::vector<Tensor> operator()(std::vector<Tensor>&& arguments) const;
  template <class... Tensors>
    requires(std::same_as<std::remove_cvref_t<Tensors>, Tensor> && ...)
  std::vector<Tensor> operator()(Tensors&&... arguments) const {
    std::vector<Tensor> all;
    all.reserve(sizeof...(Tensors));
    (all.push_back(std::forward<Tensors>(arguments)), ...);
    return (*this)(std::move(all));
  }

  /// Calls it on the caller's dense, row-major buffers, at the sizes of `workspace`. On the CPU
  /// this allocates nothing and takes no lock. Inputs may overlap each other, and a donated input
  /// may be the very memory of an output. Any other overlap, a wrong count, size, dtype or
  /// alignment, or the workspace of another Executable is an error, thrown before anything is
  /// written. For an Executable on a GPU, each buffer lies on the device of its Spec.
  void run(BufferList<InputBuffer> inputs, BufferList<OutputBuffer> outputs,
           Workspace& workspace) const;

 private:
  friend class LoadedExecutable;

  explicit Executable(std::shared_ptr<const LoadedExecutable> loaded)
      : loaded_(std::move(loaded)) {}

  std::shared_ptr<const LoadedExecutable> loaded_;
};

struct WorkspaceOptions {
  /// The most threads that a call may use, each of which may need memory of its own. 0 stands for
  /// `num_threads()` at the time. With more than 1, making the workspace starts the pool.
  int threads = 0;
  /// At least `Workspace::bytes_needed` of the caller's memory, of any alignment, to hold the
  /// intermediates for as long as the workspace lives. With none, the workspace allocates.
  std::span<std::byte> memory = {};
};

/// All that `Executable::run` needs at one set of sizes. It serves one call at a time, so each
/// thread has its own. It keeps its Executable alive.
class Workspace {
 public:
  explicit Workspace(const Executable& executable, const Sizes& sizes = {},
                     const WorkspaceOptions& options = {});
  /// One that has been moved from can only be assigned to; any other use throws ArgumentError.
  Workspace(Workspace&& other) noexcept;
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

  /// The length of `options.memory` that is enough for these sizes.
  static std::size_t bytes_needed(const Executable& executable, const Sizes& sizes = {},
                                  const WorkspaceOptions& options = {});

  /// Makes it serve other sizes, in the same memory if that is enough. If this throws, the
  /// workspace is as it was.
  void resize(const Sizes& sizes);

  const Sizes& sizes() const;
  /// The memory that it holds for intermediates.
  std::size_t bytes() const;

 private:
  friend class Executable;
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace tenfold
