#include <algorithm>
#include <functional>
#include <numeric>

#include "extensions/convolution/kernels.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/kernel_memory.h"
#include "tenfold/manipulation.h"

// Kernels that copy windows into the columns of a matrix, and multiply that. They take a box of
// places at a time, so that the matrix stays in the cache, and memory is bounded.

namespace tenfold::convolution {
namespace {

using Counts = InlineVector<std::int64_t>;

/// Along the axes [groups, batch, places...].
struct Box {
  Counts start;
  Shape extents;
};

std::int64_t ceiling(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Distances in an array that has the axes of y, in the order of a Box.
Strides box_strides(const ArrayLayout& array) {
  Strides strides = {array.stride(1), array.stride(0)};
  strides.append(array.strides().begin() + leading_axes, array.strides().end());
  return strides;
}

template <class T>
InlineVector<T> with_after_first(InlineVector<T> items, const InlineVector<T>& inserted) {
  InlineVector<T> result = {items[0]};
  result.append(inserted.begin(), inserted.end());
  result.append(items.begin() + 1, items.end());
  return result;
}

class Products {
 public:
  Products(const Problem& problem, const BufferContext& context)
      : problem_(problem), context_(context), dtype_(problem.x.dtype()) {
    whole_ = {problem.groups(), problem.batch()};
    for (int i = 0; i < problem.rank(); ++i) whole_.push_back(problem.y.size(leading_axes + i));
    extents_ = whole_;
    std::int64_t room = columns_in_a_box();
    for (std::size_t axis = whole_.size(); axis-- > 0;) {
      // Equal parts, so that none is a sliver.
      const std::int64_t parts = std::max<std::int64_t>((whole_[axis] + room / 2) / room, 1);
      extents_[axis] = ceiling(whole_[axis], parts);
      room = parts > 1 ? 1 : std::max<std::int64_t>(room / extents_[axis], 1);
      count_ *= ceiling(whole_[axis], extents_[axis]);
    }
  }

  std::int64_t box_count() const { return count_; }
  /// Boxes are numbered in this many runs, each of which has its own groups.
  std::int64_t run_count() const { return ceiling(whole_[0], extents_[0]); }

  Box box(std::int64_t number) const {
    Box found = {whole_, Shape::filled(whole_.size(), 0)};
    for (std::size_t axis = whole_.size(); axis-- > 0;) {
      const std::int64_t parts = ceiling(whole_[axis], extents_[axis]);
      found.start[axis] = number % parts * extents_[axis];
      found.extents[axis] = std::min(extents_[axis], whole_[axis] - found.start[axis]);
      number /= parts;
    }
    return found;
  }

  /// [groups, taps, batch, places...].
  Tensor columns(const Box& box) const {
    const ArrayLayout& x = problem_.x;
    Strides strides = box_strides(x);
    Strides tap_strides = {x.stride(2)};
    for (int i = 0; i < problem_.rank(); ++i) {
      // A step that is never taken may be too long to multiply.
      const auto step = [&](std::int64_t size, const ArrayLayout& array) {
        return array.size(leading_axes + i) == 1 ? 0 : size * x.stride(leading_axes + i);
      };
      strides[2 + i] = step(problem_.steps.stride[i], problem_.y);
      tap_strides.push_back(step(problem_.steps.dilation[i], problem_.w));
    }
    const Shape taps(problem_.w.shape().begin() + 2, problem_.w.shape().end());
    const Tensor windows =
        kernel_tensor(context_, at(problem_.x.data(), box, strides), dtype_,
                      with_after_first(box.extents, taps), with_after_first(strides, tap_strides));
    return reshape(windows, with_after_first(box.extents, {problem_.taps()}));
  }

  /// Gives `view` the box's part of y, as [groups, outputs, batch, places...].
  template <class View, class Data>
  auto part_of_y(const View& view, Data* y, const Box& box) const {
    const Strides strides = box_strides(problem_.y);
    return view(context_, at(y, box, strides), dtype_,
                with_after_first(box.extents, {problem_.outputs()}),
                with_after_first(strides, {problem_.y.stride(2)}));
  }

  /// The same for w, as [groups, outputs, taps].
  template <class View, class Data>
  auto part_of_w(const View& view, Data* w, const Box& box) const {
    const Strides strides = {problem_.outputs() * problem_.taps(), problem_.taps(), 1};
    return view(context_, at(w, box, {strides[0]}), dtype_,
                {box.extents[0], problem_.outputs(), problem_.taps()}, strides);
  }

 private:
  std::int64_t columns_in_a_box() const {
    const auto bytes = static_cast<std::int64_t>(itemsize(dtype_)) * problem_.taps();
    if (!context_.device().is_cpu()) return std::max<std::int64_t>((256 << 20) / bytes, 1);
    // A product repacks the filters, which only many columns pay for.
    const std::int64_t wanted =
        std::max((256 << 10) / bytes, std::max<std::int64_t>(256, problem_.outputs()));
    return std::clamp<std::int64_t>((32 << 20) / bytes, 1, wanted);
  }

  template <class Data>
  Data* at(Data* data, const Box& box, const Strides& strides) const {
    using Byte = std::conditional_t<std::is_const_v<Data>, const std::byte, std::byte>;
    const std::int64_t offset =
        std::inner_product(strides.begin(), strides.end(), box.start.begin(), std::int64_t{0});
    return static_cast<Byte*>(data) + offset * itemsize(dtype_);
  }

  const Problem& problem_;
  const BufferContext& context_;
  DType dtype_;
  Counts whole_;
  Counts extents_;
  std::int64_t count_ = 1;
};

/// On the CPU's threads if there are enough items for them. Otherwise the ops share out each item.
void for_each(std::int64_t count, const CpuKernelContext* cpu,
              const std::function<void(std::int64_t)>& body) {
  const auto run = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    for (std::int64_t item = begin; item < end; ++item) body(item);
  };
  if (cpu == nullptr || count < 2 * cpu->worker_count()) return run(0, count, 0);
  cpu->parallel_for(count, 1, run);
}

/// True if the result needs no more: it is empty, or its sums are.
bool is_trivial(const BufferContext& context) {
  const ArrayView<void> result = context.result(0);
  if (result.size() == 0) return true;
  if (context.operand(0).size() > 0) return false;
  context.set_result(0, zeros(result.shape(), result.dtype(), context.device()));
  return true;
}

void run_correlate(const BufferContext& context, const CpuKernelContext* cpu) {
  if (is_trivial(context)) return;
  const ArrayView<const void> w = context.operand(1);
  const ArrayView<void> y = context.result(0);
  const Problem problem = {context.operand(0), w, y, steps_of(context)};
  if (cpu != nullptr && suits_rows(problem)) return correlate_by_rows(problem, *cpu);
  const Products products(problem, context);
  for_each(products.box_count(), cpu, [&](std::int64_t number) {
    const Box box = products.box(number);
    const Tensor filters = products.part_of_w(kernel_tensor, w.data(), box);
    const Tensor columns = products.columns(box);
    compute_into(products.part_of_y(kernel_output, y.data(), box),
                 [&] { return dot_general(filters, columns, {{2}, {1}, {0}, {0}}); });
  });
}

void run_weigh(const BufferContext& context, const CpuKernelContext* cpu) {
  if (is_trivial(context)) return;
  const ArrayView<const void> y = context.operand(1);
  const ArrayView<void> w = context.result(0);
  const Problem problem = {context.operand(0), w, y, steps_of(context)};
  if (cpu != nullptr && suits_rows(problem)) return weigh_by_rows(problem, *cpu);
  const Products products(problem, context);
  AxisList summed;
  for (int axis = 2; axis < y.ndim(); ++axis) summed.push_back(axis);

  // Each share of a run has its own total. They depend on the sizes alone, and so do the bits.
  const std::int64_t runs = products.run_count();
  const std::int64_t boxes = products.box_count() / runs;
  const std::int64_t affordable = std::min((1 << 20) / w.size(), 32 / runs);
  const std::int64_t shares = cpu == nullptr ? 1 : std::clamp<std::int64_t>(affordable, 1, boxes);
  std::vector<Tensor> totals(runs * shares);
  for_each(runs * shares, cpu, [&](std::int64_t item) {
    const std::int64_t first = item / shares * boxes;
    const std::int64_t share = item % shares;
    for (std::int64_t i = share * boxes / shares; i < (share + 1) * boxes / shares; ++i) {
      const Box box = products.box(first + i);
      const Tensor part = products.part_of_y(kernel_tensor, y.data(), box);
      const Tensor columns = products.columns(box);
      const auto product = [&] { return dot_general(part, columns, {summed, summed, {0}, {0}}); };
      if (totals[item].defined()) {
        compute_into(totals[item], product, {.beta = true});
      } else {
        totals[item] = product();
      }
    }
  });
  for (std::int64_t item = 0; item < runs * shares; ++item) {
    copy_into(products.part_of_w(kernel_output, w.data(), products.box(item / shares * boxes)),
              totals[item], {.beta = item % shares != 0});
  }
}

}  // namespace

void correlate_on_cpu(const CpuKernelContext& context) { run_correlate(context, &context); }
void correlate_on_gpu(const CudaKernelContext& context) { run_correlate(context, nullptr); }
void weigh_on_cpu(const CpuKernelContext& context) { run_weigh(context, &context); }
void weigh_on_gpu(const CudaKernelContext& context) { run_weigh(context, nullptr); }

}  // namespace tenfold::convolution
