#pragma once

#include <functional>
#include <memory>

#include "tenfold/tensor.h"

// Eager ops that write into, or accumulate into, a given output:
//
//   compute_into(c, [&] { return matmul(a, b); }, {.alpha = 2, .beta = 1});  // c = 2 a b + c

namespace tenfold {

/// Where a result goes: a handle, or the caller's memory. It owns neither.
class Output {
 public:
  /// The handle gets a new value of the same type. Its buffer is overwritten only if it is
  /// Tenfold's own and no other handle, view or export can see it.
  Output(Tensor& handle) : handle_(&handle) {}

  /// Memory, described as for `borrow`. Only its elements are written, never the gaps between
  /// them. Strides under which two elements may share memory are an ArgumentError.
  Output(void* data, DType dtype, const Shape& shape, const Strides& strides, Device device = {});
  Output(void* data, DType dtype, const Shape& shape, Order order = Order::RowMajor);

  template <Element T>
  Output(T* data, const Shape& shape, const Strides& strides, Device device = {})
      : Output(data, dtype_of<T>, shape, strides, device) {}
  template <Element T>
  Output(T* data, const Shape& shape, Order order = Order::RowMajor)
      : Output(data, dtype_of<T>, shape, order) {}

 private:
  friend struct OutputParts;

  Tensor* handle_ = nullptr;
  Tensor memory_;
};

/// The output becomes `alpha * result + beta * output`. Both are first converted to the output's
/// dtype, and may not be of a higher kind. A factor of 1 is not applied, and with a `beta` of 0
/// the output is not read, so it may hold anything.
struct OutputOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
};

/// Calls `function`, whose last op writes to `output` instead of a new buffer. Transposes and
/// reshapes after that op do not count.
///
/// - The result must have exactly the output's dtype, shape and device. If it does not, or if
///   `function` throws, the output is unchanged. Operands may overlap the output.
/// - As under a transform, the tensors that `function` computes cannot be read or kept. Memory
///   that it borrows must stay as it is until this returns.
/// - Under a transform, or where the tape records the result, a handle gets its new value from
///   ordinary ops, and memory is an UnsupportedError. A leaf follows the rules of `+=`.
void compute_into(const Output& output, const std::function<Tensor()>& function,
                  const OutputOptions& options = {});

/// The same for a value that exists.
void copy_into(const Output& output, const Tensor& x, const OutputOptions& options = {});

namespace detail {

/// The two halves of `compute_into`, for a caller whose output is not at hand until the second.
class DeferredResult {
 public:
  explicit DeferredResult(const std::function<Tensor()>& function);
  DeferredResult(const DeferredResult&) = delete;
  DeferredResult& operator=(const DeferredResult&) = delete;
  ~DeferredResult();

  void write(const Output& output, const OutputOptions& options) const;

 private:
  struct State;

  std::unique_ptr<const State> state_;
};

}  // namespace detail
}  // namespace tenfold
