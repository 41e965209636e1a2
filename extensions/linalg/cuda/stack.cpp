#include "extensions/linalg/cuda/stack.h"

#include <array>
#include <limits>

#include "tenfold/creation.h"

namespace tenfold::linalg::cuda {
namespace {

std::int64_t bytes_of_item(const GpuBuffer& buffer) {
  auto bytes = static_cast<std::int64_t>(itemsize(buffer.dtype()));
  for (std::size_t axis = 1; axis < buffer.shape().size(); ++axis) {
    bytes *= buffer.shape()[axis].value();
  }
  return bytes;
}

/// A complex number starts with its real part, so it serves as a real one too.
template <class Real, int Value>
Address host_scalar() {
  alignas(16) static std::array<Real, 2> parts = {Value, 0};
  return {parts.data()};
}

GpuBuffer scratch(std::size_t bytes, Device device, bool zeroed) {
  // Never empty, since a null workspace may be refused.
  const Shape shape = {static_cast<std::int64_t>(bytes / itemsize(int32) + 1)};
  return zeroed ? GpuBuffer(zeros(shape, int32, device)) : GpuBuffer(int32, shape, device);
}

}  // namespace

Address host_one(DType dtype) {
  return real_dtype(dtype) == float32 ? host_scalar<float, 1>() : host_scalar<double, 1>();
}

Address host_zero() { return host_scalar<double, 0>(); }

Stack::Stack(DType dtype, const Shape& shape, Device device)
    : device_(device), buffer_(dtype, shape, device), item_bytes_(bytes_of_item(buffer_)) {}

Stack::Stack(const Tensor& x)
    : device_(x.device()), buffer_(x), item_bytes_(bytes_of_item(buffer_)) {}

Address Stack::operator[](std::int64_t item) const {
  return {static_cast<std::byte*>(buffer_.data()) + item * item_bytes_};
}

Stack Stack::addresses() const {
  const auto first = reinterpret_cast<std::int64_t>(buffer_.data());
  std::vector<std::int64_t> all(count());
  for (std::int64_t item = 0; item < count(); ++item) all[item] = first + item * item_bytes_;
  return Stack(tenfold::tensor(all).to(device_));
}

Stack statuses(std::int64_t count, Device device) { return Stack(zeros({count}, int32, device)); }

Workspace::Workspace(Sizes sizes, Device device, bool zeroed)
    : device_(scratch(sizes.device, device, zeroed)), host_(sizes.host + 1) {}

std::int64_t most_items(const Stack& stack) {
  return std::clamp<std::int64_t>(std::numeric_limits<int>::max() / stack.item_bytes(), 1,
                                  most_in_a_call);
}

}  // namespace tenfold::linalg::cuda
