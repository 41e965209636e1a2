#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "codegen/src/jit/call_signature.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {

/// The last few calls of one function that were traced, so that the log can say what is new in the
/// next. Any thread may use it.
class TraceHistory {
 public:
  /// What decided one call's trace.
  struct Record {
    struct Argument {
      std::string name;
      /// Of its part of the static key. Only messages depend on it.
      std::size_t hash = 0;
      std::string static_value;
      /// A dynamic extent is -1.
      std::vector<TraceInput> tensors = {};
    };

    /// Of the part of the static key that tells which arguments there are.
    std::size_t call_hash = 0;
    std::vector<Argument> arguments = {};
    /// If so, its trace was not kept.
    bool captured = false;
  };

  static Record record_of(const detail::FlatArguments& arguments, const AxisMasks& masks,
                          const detail::CallNames& names);

  /// How a call differs from the nearest in the history, or nothing if it is the first.
  std::optional<std::string> what_is_new(const Record& call) const;

  void add(Record call);

 private:
  mutable Mutex mutex_;
  /// The newest comes first.
  std::deque<Record> records_;
};

}  // namespace tenfold
