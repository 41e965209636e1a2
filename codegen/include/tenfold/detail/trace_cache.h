#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenfold/detail/weak_tensor.h"
#include "tenfold/explanation.h"
#include "tenfold/jit_options.h"
#include "tenfold/settings.h"
#include "tenfold/tensor.h"

/// What `jit` and `explain` are made of, for language bindings. It is not a stable interface.
namespace tenfold::detail {

struct FlatResult {
  std::vector<Tensor> tensors;
  /// Whatever the caller needs to rebuild a nested result. It is kept with the trace.
  std::shared_ptr<const void> structure;
};

using FlatFunction = std::function<FlatResult(std::span<const Tensor> arguments)>;

/// Where the parts of one argument end in a FlatArguments.
struct ArgumentEnd {
  /// The number by which options know it.
  int position = 0;
  std::size_t key_end = 0;
  std::size_t tensor_end = 0;
};

/// What a language knows of a call that helps people to read symbols and the log.
struct CallNames {
  std::string function;
  /// These have an entry for each argument, which may be empty.
  std::vector<std::string> arguments = {};
  std::vector<std::string> static_values = {};
};

/// The arguments of a call, taken apart.
struct FlatArguments {
  /// Its bytes stand for all that a trace depends on but the tensors.
  std::string_view static_key = {};
  /// A donated one is moved from, just before the program runs.
  std::span<Tensor> tensors = {};
  std::span<const ArgumentEnd> ends = {};
  /// Where the first argument's part of the key starts.
  std::size_t key_start = 0;
  /// It is asked only for a new trace. With none, `ends` has every position that there is.
  std::function<CallNames()> names = {};
};

/// The traces and executables of one jitted function. Any thread may call it.
class TraceCache {
 public:
  explicit TraceCache(JitOptions options = {});
  ~TraceCache();
  TraceCache(const TraceCache&) = delete;
  TraceCache& operator=(const TraceCache&) = delete;

  /// Runs the program for these arguments. On a miss it first calls `function`, on this thread and
  /// with no lock held. Under another trace, the program becomes part of that one.
  FlatResult call(const FlatArguments& arguments, const FlatFunction& function);

  const JitOptions& options() const { return options_; }
  bool donates(int position) const;

  CacheStatistics statistics() const;
  void set_limit(std::size_t bytes);
  void clear();

 private:
  class State;

  JitOptions options_;
  std::unique_ptr<State> state_;
};

/// With no `device`, the function is planned for the one that it would run on.
Explanation explain(const FlatArguments& arguments, const FlatFunction& function,
                    std::optional<Device> device = {}, const JitOptions& options = {});

}  // namespace tenfold::detail
