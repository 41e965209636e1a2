#include <cstdint>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/memory/storage.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

/// The caller's thread may have a small stack.
constexpr std::int64_t most_stack_bytes = 64 << 10;

/// Halide takes a larger array from the heap, whatever it is told.
constexpr std::int64_t largest_on_stack = 16 << 10;

class ScratchMover : public IRMutator {
 public:
  explicit ScratchMover(Expr& bytes) : scratch_bytes_(bytes) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For* loop) override {
    const ScopedValue<bool> scope(in_task_, in_task_ || loop->is_parallel());
    return IRMutator::visit(loop);
  }

  Stmt visit(const LetStmt* let) override {
    lets_.push_back(let);
    const Stmt body = mutate(let->body);
    lets_.pop_back();
    return LetStmt::make(let->name, let->value, body);
  }

  /// In terms of the kernel's sizes alone.
  Expr bytes_of(const Allocate& allocation) const {
    Expr count = wide(1);
    for (const Expr& extent : allocation.extents) count *= wide(extent);
    for (const LetStmt* const let : std::views::reverse(lets_)) {
      if (expr_uses_var(count, let->name)) count = Let::make(let->name, let->value, count);
    }
    return simplify((count + allocation.padding) * allocation.type.bytes());
  }

  Stmt visit(const Allocate* allocation) override {
    const Expr bytes = bytes_of(*allocation);
    const std::optional<std::int64_t> fixed = as_const_int(bytes);
    // Tasks within a tile share its scratch, but all that they allocate is small accumulators.
    ensure(fixed || !in_task_, "an accumulator of a kernel has a constant size");
    if (fixed && (in_task_ || *fixed <= 256 ||
                  (*fixed < largest_on_stack && stack_bytes_ + *fixed <= most_stack_bytes))) {
      stack_bytes_ += *fixed;
      const auto count = static_cast<int>(*fixed / allocation->type.bytes()) - allocation->padding;
      return Allocate::make(allocation->name, allocation->type, Halide::MemoryType::Stack, {count},
                            allocation->condition, mutate(allocation->body), {}, {},
                            allocation->padding);
    }
    const Expr address =
        Call::make(Halide::Handle(), "tenfold_scratch", {scratch_bytes_}, Call::Extern);
    const auto line = static_cast<int>(Storage::alignment);
    scratch_bytes_ = simplify(scratch_bytes_ + (bytes / line + 1) * line);
    moved_.insert(allocation->name);
    return LetStmt::make(allocation->name, address, mutate(allocation->body));
  }

  Stmt visit(const Free* free) override {
    return moved_.contains(free->name) ? Evaluate::make(0) : free;
  }

  Expr& scratch_bytes_;
  std::vector<const LetStmt*> lets_;
  std::int64_t stack_bytes_ = 0;
  bool in_task_ = false;
  std::set<std::string> moved_;
};

}  // namespace

Stmt move_to_scratch(const Stmt& tile, Expr& bytes) {
  bytes = wide(0);
  return ScratchMover(bytes).mutate(tile);
}

}  // namespace tenfold::halide
