#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "codegen/src/halide/statement/index_mutator.h"
#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Stores = std::vector<const Store*>;

/// False unless the statement is nothing but stores of values that are already computed.
bool collect_stores(const Stmt& statement, Stores& stores) {
  if (const auto* const block = statement.as<Block>()) {
    return collect_stores(block->first, stores) && collect_stores(block->rest, stores);
  }
  const auto* const store = statement.as<Store>();
  stores.push_back(store);
  if (store == nullptr) return false;
  const auto is_name = [](const Expr& value) { return value.as<Variable>() != nullptr; };
  const auto* const shuffle = store->value.as<Shuffle>();
  return shuffle != nullptr ? std::ranges::all_of(shuffle->vectors, is_name)
                            : is_name(store->value);
}

/// Writes vectors that are the columns of a matrix as its rows.
class RowWriter {
 public:
  explicit RowWriter(const Stores& columns)
      : first_(*columns[0]), index_(*first_.index.as<Ramp>()), width_(std::ssize(columns)) {
    for (const Store* const column : columns) pieces_.push_back(column->value);
  }

  Stmt write() && {
    if (std::has_single_bit(pieces_.size())) {
      for (std::size_t left = pieces_.size(); left > 1; left /= 2) shuffle_halves();
    } else {
      pieces_ = {named(Shuffle::make_interleave(pieces_))};
    }
    // The pieces now hold the rows one after another.
    const int lanes = pieces_[0].type().lanes();
    const int run = is_const(index_.stride, width_) ? lanes : std::min(width_, lanes);
    std::vector<Stmt> stores;
    for (int done = 0; done < width_ * index_.lanes; done += run) {
      const Expr& piece = pieces_[done / lanes];
      const Expr start = index_.base + simplify(index_.stride * (done / width_) + done % width_);
      stores.push_back(Store::make(
          first_.name, run == lanes ? piece : Shuffle::make_slice(piece, done % lanes, 1, run),
          Ramp::make(start, 1, run), first_.param, const_true(run), {}));
    }
    Stmt result = Block::make(stores);
    for (const auto& [name, value] : std::views::reverse(lets_))
      result = LetStmt::make(name, value, result);
    return result;
  }

 private:
  Expr named(const Expr& value) {
    return Variable::make(value.type(), lets_.emplace_back(unique_name('r'), value).first);
  }

  /// A perfect shuffle of all elements, by instructions that each take two registers.
  void shuffle_halves() {
    const int lanes = index_.lanes;
    std::vector<Expr> shuffled;
    for (int i = 0; i < width_; ++i) {
      std::vector<int> places(lanes);
      for (int j = 0; j < lanes; ++j) places[j] = i % 2 * (lanes / 2) + j / 2 + j % 2 * lanes;
      shuffled.push_back(named(Shuffle::make({pieces_[i / 2], pieces_[(i + width_) / 2]}, places)));
    }
    pieces_ = std::move(shuffled);
  }

  const Store& first_;
  const Ramp& index_;
  int width_;
  std::vector<Expr> pieces_;
  std::vector<std::pair<std::string, Expr>> lets_;
};

class RunFinder : public IndexMutator {
  using IndexMutator::visit;

  Stmt visit(const Block* block) override {
    Stores stores;
    if (!collect_stores(block, stores)) return IndexMutator::visit(block);
    std::map<std::string, Stores> by_buffer;
    for (const Store* const store : stores) by_buffer[store->name].push_back(store);
    std::vector<Stmt> result;
    for (const auto& [name, same] : by_buffer) {
      if (const Stores columns = as_columns(same); !columns.empty()) {
        result.push_back(RowWriter(columns).write());
      } else {
        result.insert(result.end(), same.begin(), same.end());
      }
    }
    return Block::make(result);
  }

  /// The stores by their addresses, if they are neighbouring columns, and else none.
  Stores as_columns(const Stores& stores) const {
    const auto* const first = stores[0]->index.as<Ramp>();
    if (stores.size() == 1 || first == nullptr || is_const_one(first->stride) ||
        first->base.type().is_vector() || !std::has_single_bit<unsigned>(first->lanes)) {
      return {};
    }
    std::map<std::int64_t, const Store*> columns;
    for (const Store* const store : stores) {
      const auto* const ramp = store->index.as<Ramp>();
      if (ramp == nullptr || ramp->type != first->type || !equal(ramp->stride, first->stride) ||
          store->value.type() != stores[0]->value.type()) {
        return {};
      }
      const std::optional<std::int64_t> place = distance(ramp->base, first->base);
      if (!place || !columns.emplace(*place, store).second) return {};
    }
    if (columns.rbegin()->first - columns.begin()->first + 1 != std::ssize(stores)) return {};
    const auto sorted = columns | std::views::values;
    return {sorted.begin(), sorted.end()};
  }
};

}  // namespace

Stmt store_in_runs(const Stmt& tile) { return RunFinder().mutate(tile); }

}  // namespace tenfold::halide
