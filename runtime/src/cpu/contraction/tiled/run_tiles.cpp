#include "runtime/src/cpu/contraction/tiled/run_tiles.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <optional>

#include "runtime/src/cpu/contraction/tiled/tile_tables.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/settings.h"

namespace tenfold::cpu_kernels {
namespace {

/// It heads a worker's scratch memory, and is filled when the worker first has a task.
using Head = std::optional<TileTables>;
constexpr std::int64_t head_bytes = ceil_divide(sizeof(Head), 128) * 128;

class TileRunner {
 public:
  TileRunner(const TiledPlan& plan, const ProductArrays& arrays, int workers)
      : plan_(plan),
        arrays_(arrays),
        loops_(tile_loops(plan.factors.dtype, plan.vector_bytes)),
        a_(plan.is_swapped ? arrays.rhs : arrays.lhs),
        b_(plan.is_swapped ? arrays.lhs : arrays.rhs) {
    for (int role = 0; role < role_count; ++role) tiles_[role] = tile_count(plan, role);
    tasks_ = plan.parts * tiles_[of_batch] * tiles_[of_columns];
    // Each share of the rows packs `b` again, unless one tile of it serves them all.
    const bool shares_freely = !plan.is_packed[in_b] || tiles_[of_terms] == plan.parts;
    row_shares_ =
        shares_freely ? tiles_[of_rows]
        : tasks_ >= 12 * workers
            ? 1
            : std::min(tiles_[of_rows], workers / std::gcd<std::int64_t>(tasks_, workers));
    tasks_ *= row_shares_;
    workers_ = static_cast<int>(std::min<std::int64_t>(workers, tasks_));
  }

  int workers() const { return workers_; }

  void run(std::byte* scratch, std::int64_t stride) {
    scratch_ = scratch;
    stride_ = stride;
    for (int worker = 0; worker < workers_; ++worker) new (scratch + worker * stride) Head;
    if (workers_ == 1 && plan_.nanoseconds < 1e6) return run_tasks(0, tasks_, 0);
    parallel_for_workers(tasks_, 1, workers_,
                         [this](std::int64_t begin, std::int64_t end, int worker) {
                           run_tasks(begin, end, worker);
                         });
  }

 private:
  /// Tasks count through the shares of the rows, the columns, the batch and the parts of the sum.
  void run_tasks(std::int64_t task, std::int64_t end, int worker) const {
    std::byte* const memory = scratch_ + worker * stride_;
    Head& tables = *std::launder(reinterpret_cast<Head*>(memory));
    if (Room room(memory + head_bytes); !tables) tables.emplace(plan_, room);
    InterruptPoll poll;
    for (; task < end; ++task) {
      std::int64_t part = task;
      const auto digit = [&](std::int64_t base) { return std::exchange(part, part / base) % base; };
      const auto [first_row, end_row] = stretch(tiles_[of_rows], row_shares_, digit(row_shares_));
      for (const int role : {of_columns, of_batch}) tables->move_to(role, digit(tiles_[role]));
      const auto [first_term, end_term] = stretch(tiles_[of_terms], plan_.parts, part);
      for (std::int64_t term = first_term; term < end_term; ++term) {
        tables->move_to(of_terms, term);
        for (std::int64_t row = first_row; row < end_row; ++row) {
          tables->move_to(of_rows, row);
          multiply(tables->tile_of(a_, b_, loops_), tables->offset(in_c), part, term == first_term);
          poll();
        }
      }
    }
  }

  static std::pair<std::int64_t, std::int64_t> stretch(std::int64_t count, std::int64_t pieces,
                                                       std::int64_t piece) {
    const std::int64_t first = count / pieces * piece + std::min(piece, count % pieces);
    return {first, first + count / pieces + (piece < count % pieces ? 1 : 0)};
  }

  void multiply(Tile& tile, std::int64_t offset, std::int64_t part, bool is_first) const {
    const bool takes_addend = is_first && part == 0 && arrays_.addend != nullptr;
    const std::complex<double> beta = takes_addend ? arrays_.scales.beta : 1;
    tile.c = arrays_.result + part * arrays_.part_bytes + offset;
    tile.addend = takes_addend ? arrays_.addend + offset : is_first ? nullptr : tile.c;
    tile.alpha[0] = arrays_.scales.alpha.real();
    tile.alpha[1] = arrays_.scales.alpha.imag();
    tile.beta[0] = beta.real();
    tile.beta[1] = beta.imag();
    loops_.multiply(tile);
  }

  const TiledPlan& plan_;
  const ProductArrays& arrays_;
  TileLoops loops_;
  const std::byte* a_;
  const std::byte* b_;
  std::array<std::int64_t, role_count> tiles_ = {};
  std::int64_t row_shares_ = 1;
  std::int64_t tasks_ = 1;
  int workers_ = 1;
  std::byte* scratch_ = nullptr;
  std::int64_t stride_ = 0;
};

}  // namespace

std::int64_t scratch_bytes(const TiledPlan& plan) {
  Room room;
  const TileTables counted(plan, room);
  return head_bytes + room.bytes();
}

void run_tiles(const TiledPlan& plan, const ProductArrays& arrays, ReductionScratch scratch) {
  const double threads = scratch.data == nullptr ? num_threads() : scratch.workers;
  TileRunner runner(
      plan, arrays,
      static_cast<int>(std::clamp(plan.nanoseconds / task_nanoseconds, 1.0, threads)));
  const std::int64_t stride = scratch_bytes(plan);
  Storage own;
  if (scratch.data == nullptr) {
    own = Storage::allocate(static_cast<std::size_t>(stride * runner.workers()));
    scratch.data = own.data();
  }
  runner.run(scratch.data, stride);
}

}  // namespace tenfold::cpu_kernels
