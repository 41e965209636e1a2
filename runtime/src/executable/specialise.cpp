#include "runtime/src/executable/specialise.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/src/executable/arena.h"
#include "runtime/src/primitives/substitution.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

bool meets_guards(const Program& program, const SizeValues& sizes) try {
  return std::ranges::all_of(program.guards,
                             [&](const Constraint& guard) { return sizes.holds(guard); });
} catch (const ShapeError&) {
  // An index that overflows 64 bits is too wide for a kernel.
  return false;
}

/// Puts integers in place of the sizes of whatever it is given.
struct Fixer {
  const SizeValues& sizes;

  void operator()(Dim& size) const { size = sizes(size); }
  template <class T>
  void each(T& items) const {
    for (auto& item : items) (*this)(item);
  }

  void operator()(BufferView& view) const {
    each(view.shape);
    if (view.shape.contains(0)) {
      view.layout = DimLayout::dense(view.shape);
    } else {
      (*this)(view.layout.offset);
      each(view.layout.strides);
    }
  }
  void operator()(BlockUse& use) const {
    for (Binding& binding : use.bindings) {
      (*this)(binding.offset);
      (*this)(binding.stride);
    }
  }

  void operator()(KernelStep& step) const { each(step.sizes); }
  void operator()(LibraryStep& step) const {
    step.attributes = map_sizes(std::move(step.attributes), [&](Dim size) { return sizes(size); });
    if (step.op == Op::Size) {
      step.op = Op::Full;
      step.attributes =
          FullAttributes{{int64}, std::get<SizeAttributes>(step.attributes).size.value()};
    }
    each(step.operands);
    (*this)(step.result);
  }
  void operator()(CopyStep& step) const {
    (*this)(step.source);
    (*this)(step.destination);
  }
  void operator()(ExtensionStep& step) const {
    if (const CallRef sized = step.call->with_sizes(sizes.substitution())) {
      step.call = std::static_pointer_cast<const BufferCall>(sized);
    }
    each(step.operands);
    each(step.results);
  }
  void operator()(CondStep& step) const {
    (*this)(step.predicate);
    each(step.branches);
  }
  void operator()(LoopStep& step) const {
    (*this)(step.body);
    if (step.condition) (*this)(*step.condition);
    (*this)(step.length);
    for (Ring& ring : step.rings) {
      for (Seat& seat : ring) {
        if (seat.initial) (*this)(*seat.initial);
      }
    }
  }

  void operator()(StepBlock& block) const {
    for (Buffer& buffer : block.buffers) each(buffer.type.shape);
    for (Step& step : block.steps) std::visit(*this, step);
    each(block.results);
  }
};

}  // namespace

Program specialise(const Program& program, const SizeValues& sizes) {
  Program fixed = meets_guards(program, sizes) ? program : *program.fallback;
  fixed.guards.clear();
  fixed.fallback = nullptr;
  const Fixer fix{sizes};
  fix.each(fixed.blocks);
  fix(static_cast<StepBlock&>(fixed));
  lay_out_memory(fixed);
  return fixed;
}

}  // namespace tenfold
