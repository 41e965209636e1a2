#include "tenfold/tensor.h"

#include <atomic>
#include <complex>
#include <new>
#include <utility>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/small_tensors.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

ArrayRef typed_array(const Tensor& x, DType wanted, std::string_view op) {
  const ArrayRef array = array_of(x, op);
  if (array.dtype != wanted) {
    fail<DTypeError>("{}: {} was asked for, but the tensor holds {}; {} first", op, wanted,
                     array.dtype,
                     is_complex(array.dtype) && !is_complex(wanted) ? "take real(), imag() or abs()"
                                                                    : "convert it with astype");
  }
  return array;
}

/// Where the CPU can read an element of `x`, until this thread asks for another.
const void* readable(const Tensor& x, const std::byte* element) {
  if (x.device().is_cpu()) return element;
  thread_local std::complex<double> downloaded;
  transfer_array(x.device(), {const_cast<std::byte*>(element), x.dtype(), {}, {}}, cpu(),
                 reinterpret_cast<std::byte*>(&downloaded));
  return &downloaded;
}

}  // namespace

Tensor::Tensor(const Tensor& other) noexcept : impl_(other.impl_) {
  if (impl_ != nullptr) impl_->references.fetch_add(1, std::memory_order_relaxed);
}

Tensor& Tensor::operator=(const Tensor& other) & noexcept {
  if (this != &other) *this = Tensor(other);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) & noexcept {
  Tensor old(std::move(other));
  std::swap(impl_, old.impl_);
  return *this;
}

void Tensor::release() noexcept {
  // No other thread can copy the only handle, so a temporary needs no locked instruction.
  if (impl_->references.load(std::memory_order_acquire) == 1 ||
      impl_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    if (impl_->size_class == 0) return give_back_tensor(impl_);
    if (impl_->record != nullptr) {
      // This may free other tensors, and with them the last views of the storage.
      impl_->record = nullptr;
      impl_->traced = {};
    }
    give_back_small_tensor(impl_);
  }
}

DType Tensor::dtype() const { return type_of(*this).dtype; }
Device Tensor::device() const { return type_of(*this).device; }
const Shape& Tensor::shape() const { return type_of(*this).shape; }
int Tensor::ndim() const { return type_of(*this).rank(); }
std::int64_t Tensor::size() const { return element_count(shape()).value(); }
std::int64_t Tensor::size(int axis) const {
  return shape()[resolve_axis("size", axis, ndim())].value();
}
bool Tensor::is_traced() const { return TensorImpl::of(*this).traced.trace != 0; }
bool Tensor::is_weak() const { return TensorImpl::of(*this).weak; }

const Strides& Tensor::strides() const { return array_of(*this, "strides").strides; }

bool Tensor::is_contiguous() const {
  return tenfold::is_contiguous(shape(), array_of(*this, "is_contiguous").strides);
}

Scalar Tensor::item() const { return load_scalar(only_element(dtype()), dtype()); }

const void* Tensor::data() const {
  const ArrayRef array = array_of(*this, "data");
  impl_->storage.mark_exported();
  return array.data;
}

const void* Tensor::only_element(DType wanted) const {
  const ArrayRef array = typed_array(*this, wanted, "item");
  if (size() != 1) {
    fail<ShapeError>("item: shape {} has {} elements, not one; give an index or reduce it first",
                     shape(), size());
  }
  return readable(*this, array.data);
}

const void* Tensor::element(DType wanted, std::span<const std::int64_t> index) const {
  const ArrayRef array = typed_array(*this, wanted, "item");
  if (std::ssize(index) != array.rank()) {
    fail<IndexError>("item: the index {} needs one entry for each axis of shape {}",
                     list_to_string(index), shape());
  }
  std::int64_t offset = 0;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = array.extent(axis);
    const std::int64_t position = index[axis];
    if (position < -extent || position >= extent) {
      fail<IndexError>("item: index {} is out of range for axis {} of extent {}", position, axis,
                       extent);
    }
    offset += (position < 0 ? position + extent : position) * array.strides[axis];
  }
  return readable(*this, array.data + (offset * static_cast<std::int64_t>(itemsize(wanted))));
}

const void* Tensor::contiguous_data(DType wanted) const {
  const ArrayRef array = typed_array(*this, wanted, "span");
  if (!device().is_cpu()) {
    fail<DeviceError>(
        "span: the tensor is on {}, whose memory the CPU cannot read; call to(cpu()) first, or "
        "to_vector()",
        device());
  }
  if (!is_contiguous()) {
    fail<ArgumentError>(
        "span: shape {} with strides {} is not contiguous; call contiguous() first, or to_vector()",
        array.shape, array.strides);
  }
  return data();
}

std::size_t Tensor::checked_size(DType wanted) const {
  typed_array(*this, wanted, "to_vector");
  // A view can be far larger than memory, and the vector would fail with an error that is not ours.
  if (const std::int64_t bytes = byte_count(impl_->type); bytes > (std::int64_t{1} << 28)) {
    void* const trial = ::operator new(static_cast<std::size_t>(bytes), std::nothrow);
    if (trial == nullptr) fail<MemoryError>("to_vector: cannot allocate {} bytes", bytes);
    ::operator delete(trial);
  }
  return static_cast<std::size_t>(size());
}

void Tensor::copy_to(void* destination) const {
  transfer_array(device(), array_of(*this, "to_vector"), cpu(),
                 static_cast<std::byte*>(destination));
}

}  // namespace tenfold
