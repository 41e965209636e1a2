#include <utility>

#include "codegen/src/halide/statement/statement_passes.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;
using Part = BufferRole::Part;

/// `scale * index + offset`, still a ramp if `index` is one, since only a ramp is a vector access.
Expr affine(const Expr& index, int scale, const Expr& offset) {
  if (const Ramp* const ramp = index.as<Ramp>()) {
    return Ramp::make(affine(ramp->base, scale, offset), affine(ramp->stride, scale, 0),
                      ramp->lanes);
  }
  if (const auto constant = as_const_int(index); constant && is_const_zero(offset)) {
    return make_const(index.type(), *constant * scale);
  }
  const Expr scaled = scale == 1 ? index : index * scale;
  return is_const_zero(offset) ? scaled : scaled + offset;
}

/// For a dense run of complex elements, the indexes of all their parts.
Expr both_parts(const Expr& index) {
  const Ramp* const ramp = index.as<Ramp>();
  if (ramp == nullptr || !is_const_one(ramp->stride) || ramp->base.type().is_vector()) return {};
  return Ramp::make(ramp->base * 2, 1, 2 * ramp->lanes);
}

Expr index_of_part(const Expr& index, Part part) {
  return part == Part::Whole ? index : affine(index, 2, part == Part::Imaginary ? 1 : 0);
}

class BufferBinder : public IRMutator {
 public:
  BufferBinder(const Kernel& kernel, const TilePipeline& pipeline)
      : kernel_(kernel), pipeline_(pipeline) {}

 protected:
  const BufferRole* role_of(const std::string& name) const {
    const auto found = pipeline_.buffers.find(name);
    return found == pipeline_.buffers.end() ? nullptr : &found->second;
  }

  // Neither claims any alignment, as the memory may be borrowed.
  Expr load(const BufferRole& role, Halide::Type type, const Expr& index) const {
    const int lanes = index.type().lanes();
    return Load::make(type.with_lanes(lanes), buffer_name(kernel_, role.number), index, {}, {},
                      const_true(lanes), {});
  }

  Stmt store(const BufferRole& role, const Expr& value, const Expr& index) const {
    return Store::make(
        pipeline_.held.empty() ? buffer_name(kernel_, role.number) : held_name(role.number), value,
        index, {}, const_true(index.type().lanes()), {});
  }

 private:
  const Kernel& kernel_;
  const TilePipeline& pipeline_;
};

class InputBinder : public BufferBinder {
 public:
  using BufferBinder::BufferBinder;

 private:
  using BufferBinder::visit;

  Stmt visit(const LetStmt* let) override {
    const Call* const call = let->value.as<Call>();
    const bool unpacks = call != nullptr && call->name.starts_with("_halide_buffer_get");
    return unpacks ? mutate(let->body) : IRMutator::visit(let);
  }

  Expr visit(const Load* original) override {
    const BufferRole* const role = role_of(original->name);
    if (role == nullptr) return IRMutator::visit(original);
    ensure(is_const_one(original->predicate), "no load is predicated");
    const Expr index = mutate(original->index);
    if (const Expr dense = both_parts(index); role->part != Part::Whole && dense.defined()) {
      return Shuffle::make_slice(load(*role, original->type, dense),
                                 role->part == Part::Real ? 0 : 1, 2, original->type.lanes());
    }
    return load(*role, original->type, index_of_part(index, role->part));
  }
};

class OutputBinder : public BufferBinder {
 public:
  using BufferBinder::BufferBinder;

 private:
  using BufferBinder::visit;

  static Expr element_index(const Store& original, const BufferRole& role) {
    ensure(is_const_one(original.predicate), "no store is predicated");
    return affine(original.index, 1, simplify(role.tile_offset));
  }

  Stmt visit(const Store* original) override {
    const BufferRole* const role = role_of(original->name);
    if (role == nullptr) return original;
    return store(*role, original->value,
                 index_of_part(element_index(*original, *role), role->part));
  }

  /// One store for both, if they are the real and imaginary parts of a dense run of elements.
  Stmt interleaved(const Store* real, const Store* imag) const {
    const BufferRole* const first = real == nullptr ? nullptr : role_of(real->name);
    const BufferRole* const second = imag == nullptr ? nullptr : role_of(imag->name);
    if (first == nullptr || second == nullptr || first->number != second->number ||
        first->part != Part::Real || second->part != Part::Imaginary ||
        !equal(real->index, imag->index)) {
      return {};
    }
    const Expr index = both_parts(element_index(*real, *first));
    if (!index.defined()) return {};
    return store(*first, Shuffle::make_interleave({real->value, imag->value}), index);
  }

  Stmt visit(const Block* block) override {
    const Block* const rest = block->rest.as<Block>();
    const Stmt& second = rest == nullptr ? block->rest : rest->first;
    const Stmt pair = interleaved(block->first.as<Store>(), second.as<Store>());
    if (!pair.defined()) return Block::make(mutate(block->first), mutate(block->rest));
    return rest == nullptr ? pair : Block::make(pair, mutate(rest->rest));
  }
};

}  // namespace

std::string buffer_name(const Kernel& kernel, int number) {
  const auto inputs = static_cast<int>(kernel.inputs.size());
  return number < inputs ? fmt::format("in{}", number) : fmt::format("out{}", number - inputs);
}

Stmt bind_inputs(const Stmt& tile, const Kernel& kernel, const TilePipeline& pipeline) {
  return InputBinder(kernel, pipeline).mutate(tile);
}

Stmt bind_outputs(const Stmt& tile, const Kernel& kernel, const TilePipeline& pipeline) {
  return OutputBinder(kernel, pipeline).mutate(tile);
}

}  // namespace tenfold::halide
