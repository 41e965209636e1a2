#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenfold/executable.h"
#include "tenfold/extension.h"
#include "tenfold/tensor.h"

namespace tenfold {

namespace detail {
struct TracedGraphData;
}  // namespace detail

/// The ops of a function of flat tensors, for every value of its symbols and for no processor in
/// particular. `trace_graph` makes one. Copies are cheap, and any thread may use them.
class TracedGraph {
 public:
  explicit TracedGraph(std::shared_ptr<const detail::TracedGraphData> data)
      : data_(std::move(data)) {}
  // With no move operations, a handle is never left empty.
  TracedGraph(const TracedGraph&) = default;
  TracedGraph& operator=(const TracedGraph&) = default;

  std::vector<Spec> inputs() const;
  std::vector<Spec> outputs() const;

  /// Applies its ops one by one, so it can be differentiated, mapped and compiled as its function
  /// could. The arguments must fit the inputs.
  std::vector<Tensor> operator()(std::span<const Tensor> arguments) const;
  template <std::same_as<Tensor>... Tensors>
  std::vector<Tensor> operator()(const Tensors&... arguments) const {
    return (*this)(std::span<const Tensor>(std::vector<Tensor>{arguments...}));
  }

 private:
  friend const detail::TracedGraphData& data_of(const TracedGraph& graph);

  std::shared_ptr<const detail::TracedGraphData> data_;
};

/// Its ops, for people to read.
std::string to_string(const TracedGraph& graph);

struct SaveGraphOptions {
  /// Custom rules are traced and saved, and so are the rules of the functions that they apply, to
  /// this depth. That gives derivatives of at least this order. One that needs a rule which was not
  /// saved is an UnsupportedError.
  int rule_depth = 2;
};

/// Writes the file whole or not at all. Throws FileError if it cannot.
void save_graph(const std::string& path, const TracedGraph& graph,
                const SaveGraphOptions& options = {});

struct LoadGraphOptions {
  /// The extension ops that the file may use. Each is found by its name and version.
  std::vector<Extension> extensions = {};
};

/// Throws as `load_executable` does.
TracedGraph load_graph(const std::string& path, const LoadGraphOptions& options = {});
TracedGraph load_graph(std::span<const std::byte> bytes, const LoadGraphOptions& options = {});

/// For language bindings. It is not a stable interface.
namespace detail {

/// How a binding nests the inputs and outputs, which files keep. It may be empty.
const std::string& trees_of(const TracedGraph& graph);
TracedGraph with_trees(const TracedGraph& graph, std::string trees);

}  // namespace detail
}  // namespace tenfold
