#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// A cost model of one stage, which chooses its order of loops and its vectors.
class StageModel {
 public:
  /// Earlier stages must have their schedules, which say how their results are stored.
  StageModel(const CpuKernel& scheduled, std::size_t stage);

  /// The best schedule for the kernel's present tile.
  StageSchedule choose() const;

  /// The rough time for the whole kernel, in operations on machine vectors.
  double time() const;

  /// The same with the best schedule, which counts the cost of strides and of short loops.
  double scheduled_time() const;

  /// The loops along which large arrays in memory are contiguous, for loads and stores alike.
  LoopSet contiguous_loops() const;

  /// Raises the extents of a tile until it covers each large array in runs of `elements`.
  void lengthen_runs(std::vector<std::int64_t>& tile, std::int64_t elements) const;

  /// The loads of large arrays that take one element from each cache line as `vector_loop` runs,
  /// though they are contiguous along another loop.
  std::vector<ValueId> transposed_loads(int vector_loop) const;

  /// `loops`, those with the shortest strides first.
  LoopList by_stride(LoopSet loops) const;

  int widest_element() const { return widest_element_; }

 private:
  /// A load or a store, or the reading of an earlier stage.
  struct Traffic {
    LoopSet loops = 0;
    /// For each loop of the kernel; nothing where it is irregular.
    std::vector<std::optional<std::int64_t>> strides = {};
    bool is_store = false;
    bool in_memory = true;
    ValueId load = -1;
  };

  /// The loop to vectorise, and another to unroll.
  struct Way {
    int loop = -1;
    int unrolled_loop = -1;
    int unrolled = 1;
  };

  void add_traffic(const LoopIndex& index, LoopSet irregular, bool is_store);
  void add_traffic_from_stage(ValueId value);
  void add_turned_store(int loop);
  bool is_large(const Traffic& traffic) const;
  /// The loop with this stride, forwards or backwards, or -1.
  static int loop_with_stride(const Traffic& traffic, std::int64_t stride);
  static bool loads_lane_by_lane(const Traffic& traffic, int loop);
  std::optional<Way> unrolling(int loop, int other) const;
  Way best_way() const;
  int machine_lanes_along(int loop) const;
  double time_of(const Traffic& traffic, const Way& way) const;
  double time_of(const Way& way) const;
  void unroll_edges(StageSchedule& schedule) const;
  bool streams_along(int loop) const;
  bool is_bound_by_memory(int loop) const;
  int lanes_along(int loop) const;
  std::int64_t block_along(int loop, int lanes) const;

  const CpuKernel& scheduled_;
  const Stage& stage_;
  std::vector<Traffic> traffic_;
  /// The loops along which a pad or a concat has edges.
  LoopSet edged_ = 0;
  /// Those of them with an edge far from both ends.
  LoopSet halved_ = 0;
  /// The loop along which the stage must store its results, or -1.
  int stored_along_ = -1;
  int arithmetic_ = 0;
  int widest_element_ = 1;
  int machine_lanes_ = 1;
};

/// Gives each stage its best schedule for the present tile.
std::vector<StageModel> schedule_stages(CpuKernel& scheduled);

/// The loops that can be tiled without any stage being repeated. A scalar temporary is repeated for
/// each tile, as that is cheaper than to give up tiles.
LoopSet shared_loops(const CpuKernel& scheduled);

}  // namespace tenfold
