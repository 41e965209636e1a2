#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/memory/storage.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// Names one value of one trace. Trace numbers start at 1 and are never used twice.
struct TracedValue {
  std::uint64_t trace = 0;
  std::int32_t value = 0;
};

/// What a Tensor points to. It does not change once a second handle can see it.
struct TensorImpl {
  std::atomic<std::int32_t> references = 1;
  bool weak = false;
  TensorType type;
  TracedValue traced;
  // The rest is empty in a traced tensor.
  Strides strides;
  std::byte* data = nullptr;
  Storage storage;

  /// Throws ArgumentError if `x` holds nothing.
  static TensorImpl& of(const Tensor& x) {
    if (x.impl_ == nullptr) [[unlikely]] {
      throw_undefined();
    }
    return *x.impl_;
  }

  /// Takes over the reference that a new TensorImpl starts with.
  static Tensor adopt(TensorImpl* impl) {
    Tensor x;
    x.impl_ = impl;
    return x;
  }

  [[noreturn]] static void throw_undefined();
};

inline const TensorType& type_of(const Tensor& x) { return TensorImpl::of(x).type; }

/// A contiguous tensor whose elements the caller fills before anyone else sees it.
Tensor allocate_tensor(TensorType type);

/// A tensor over the storage of `base`; `layout.offset` counts from the first element of `base`.
Tensor make_view(const Tensor& base, Shape shape, Layout layout);

Tensor make_traced(TensorType type, TracedValue value);

/// A rank-0 tensor that holds `value` converted to `dtype`. It is concrete even under a trace.
Tensor make_scalar(const Scalar& value, DType dtype);

/// The same value, marked or unmarked as weakly typed.
Tensor with_weakness(const Tensor& x, bool weak);

/// The memory of `x`. For a traced tensor it throws ArgumentError, in the name of `op`.
ArrayRef array_of(const Tensor& x, std::string_view op);

/// A contiguous copy of a concrete tensor, in storage of its own.
Tensor copy_of(const Tensor& x);

}  // namespace tenfold
