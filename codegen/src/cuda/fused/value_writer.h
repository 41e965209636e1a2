#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/src/cuda/fused/size_parameters.h"
#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// `header { body }`, with the body indented.
std::string braced(std::string_view header, std::string_view body);

/// `statement` for each lane `l`, or as it is for one.
std::string each_lane(int lanes, std::string_view statement);

/// `a && b`, either of which may be empty.
std::string both(std::string_view a, std::string_view b);

/// The units that one thread takes in a loop: `first + trip * stride`.
struct Share {
  /// An expression that is below `stride`, or empty for 0.
  std::string first = {};
  Dim stride = 1;
  /// Unless it is 0, the loop is unrolled to so many trips, over which the pass's kept values are
  /// arrays.
  std::int64_t kept_trips = 0;
};

/// Writes the statements that compute a pass's values. Each is computed once, when it is first
/// asked for, in the outermost open scope that has all its counters. A value that depends on a loop
/// with lanes is an array. The text uses the types `Index` and `Count`, signed and unsigned.
///
/// Nothing here branches on a thread's position. A thread beyond the end of a loop repeats the last
/// iteration and discards it, so every load is in range and all threads reach every barrier.
class ValueWriter {
 public:
  ValueWriter(const Pass& pass, const GpuKernel& scheduled, SizeParameters& sizes);

  /// The name of the pointer to an array.
  static std::string pointer(int array);
  /// The arrays that were read or written in packs, which need the flag `aligned`.
  const std::vector<bool>& packed_arrays() const { return packed_; }

  /// While this is on, the statements are right only where the pointers are `aligned` and each of
  /// the `assumptions` is 0. In return no pack is tested, so a thread's loads can all come first.
  void assume_whole_packs(bool assumes);
  const std::vector<Dim>& assumptions() const { return assumptions_; }

  /// Opens a scope in which the counters of `loops` are defined, by the caller.
  void open(LoopSet loops);
  /// Opens a scope, and defines the counters from `unit`, an unsigned expression that is in range.
  void open(const Walk& given, std::string_view unit);
  /// Gives the scope's statements.
  std::string close();
  void write(std::string_view statements);

  /// An expression for a value, in lane `l` if it has lanes.
  std::string element(ValueId id);
  /// The lanes of what depends on these loops.
  int lanes_of(LoopSet loops) const;
  /// Has the innermost scope take a value from an expression.
  void provide(ValueId id, std::string expression);

  /// Stores an output if `condition`, which may be empty, holds.
  void store(int output, std::string_view condition);

  /// Runs over a thread's share of a walk, and defines each of `reductions` as that share's total.
  /// `body` adds to each trip, and is given the condition that the trip is in range.
  void loop(const Walk& given, const Share& share, const std::vector<ValueId>& reductions,
            const std::function<void(const std::string& live)>& body = {});

 private:
  struct Scope {
    LoopSet loops = 0;
    Walk walk = {};
    /// The trip that kept values are indexed by, or empty.
    std::string trip = {};
    std::string text = {};
    std::map<ValueId, std::string> names = {};
  };
  struct Total;
  struct Trips;

  /// The innermost scope that defines any of these loops, or else the outermost.
  std::size_t home_of(LoopSet loops) const;
  /// The walk whose lanes run along one of these loops, if there is one.
  const Walk* lanes_along(LoopSet loops) const;
  void assume_zero(Dim size);
  /// With a step of 1 if it has packs.
  Walk as_written(Walk walk);
  bool is_ragged(const Walk& walk);
  /// The condition that lane `l` is in range, or nothing if it always is.
  std::string lane_condition(const Walk* walk);
  /// For `load_lanes` and `store_lanes`, or nothing if this access is never in packs.
  std::string pack_arguments(const Walk* walk, int array, const LoopIndex& index, ValueId shift);

  /// In lane `l`, or in the first.
  std::string index_text(const LoopIndex& index, bool first_lane = false);
  std::string atom_text(const LoopIndex::Atom& atom, bool first_lane);

  std::string define(ValueId id);
  std::string expression(const KernelValue& value);
  std::string declare(ValueId id, int lanes);

  /// Whether the units of a loop can be counted with `Count`.
  bool is_narrow(const Walk& walk) const;
  std::string trips_text(const std::vector<Total>& totals, const Trips& trips, std::string body);

  const Pass& pass_;
  const Kernel& kernel_;
  bool is_wide_;
  SizeParameters& sizes_;
  std::vector<Scope> scopes_;
  std::vector<bool> packed_;
  /// The kept values that an earlier sweep has computed.
  std::vector<ValueId> in_registers_;
  int loops_made_ = 0;
  bool assumes_ = false;
  std::vector<Dim> assumptions_;
};

}  // namespace tenfold::gpu
