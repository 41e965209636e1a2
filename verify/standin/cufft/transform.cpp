#include "verify/standin/cufft/transform.h"

#include <algorithm>
#include <complex>

#include "verify/standin/cufft/fourier_sum.h"

namespace standin {
namespace {

bool is_double(cufftType type) {
  return type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
}
bool is_from_real(cufftType type) { return type == CUFFT_R2C || type == CUFFT_D2Z; }
bool is_to_real(cufftType type) { return type == CUFFT_C2R || type == CUFFT_Z2D; }
std::size_t complex_bytes(cufftType type) { return is_double(type) ? 16 : 8; }

std::int64_t points_of(const Transform& transform) {
  std::int64_t points = 1;
  for (const std::int64_t length : transform.lengths) points *= length;
  return points;
}

/// The stored elements of an item's spectrum along its last axis, and in all.
std::int64_t kept_of(const Transform& transform) {
  const bool is_real = is_from_real(transform.type) || is_to_real(transform.type);
  return is_real ? transform.lengths.back() / 2 + 1 : transform.lengths.back();
}
std::int64_t spectrum_of(const Transform& transform) {
  return points_of(transform) / transform.lengths.back() * kept_of(transform);
}

void transform_axis(std::vector<Wide>& item, std::int64_t length, std::int64_t inner, int sign) {
  std::vector<Wide> line(length);
  for (std::int64_t number = 0; number * length < std::ssize(item); ++number) {
    Wide* const first = &item[(number / inner * inner * length) + (number % inner)];
    for (std::int64_t j = 0; j < length; ++j) line[j] = first[j * inner];
    line = fourier_sum(line, sign);
    for (std::int64_t k = 0; k < length; ++k) first[k * inner] = line[k];
  }
}

/// Where the opposite frequency is.
std::int64_t mirror_of(std::int64_t position, const std::vector<std::int64_t>& lengths) {
  std::int64_t mirror = 0;
  std::int64_t step = 1;
  for (auto length = lengths.rbegin(); length != lengths.rend(); step *= *length++) {
    mirror += (*length - position / step % *length) % *length * step;
  }
  return mirror;
}

template <class T>
void compute(const Transform& transform, void* input, void* output, int sign) {
  const std::int64_t points = points_of(transform);
  const std::int64_t length = transform.lengths.back();
  const std::int64_t kept = kept_of(transform);
  const std::int64_t distance =
      transform.distance == 0 ? spectrum_of(transform) : transform.distance;
  for (std::int64_t number = 0; number < transform.batch; ++number) {
    const auto stored = [&](void* data, std::int64_t i) -> std::complex<T>& {
      return static_cast<std::complex<T>*>(
          data)[number * distance + (i / length * kept + i % length) * transform.stride];
    };
    std::vector<Wide> item(points);
    for (std::int64_t i = 0; i < points; ++i) {
      if (is_from_real(transform.type)) {
        item[i] = static_cast<T*>(input)[number * points + i];
      } else if (i % length < kept) {
        item[i] = stored(input, i);
      } else {
        item[i] = std::conj(stored(input, mirror_of(i, transform.lengths)));
      }
    }
    std::int64_t inner = points;
    for (const std::int64_t own : transform.lengths) transform_axis(item, own, inner /= own, sign);
    for (std::int64_t i = 0; i < points; ++i) {
      if (is_to_real(transform.type)) {
        static_cast<T*>(output)[number * points + i] =
            static_cast<T>(item[i].real() + item[i].imag());
      } else if (i % length < kept) {
        stored(output, i) = std::complex<T>(item[i]);
      }
    }
  }
}

struct Region {
  std::byte* data;
  std::size_t bytes;
  AllocationRef allocation = find_allocation(data);

  bool overlaps(const Region& other) const {
    return data < other.data + other.bytes && other.data < data + bytes;
  }
};

}  // namespace

std::size_t Transform::work_bytes() const {
  const bool is_awkward = std::ranges::any_of(lengths, [](std::int64_t length) {
    for (std::int64_t factor = 2; factor < 128; ++factor) {
      while (length % factor == 0) length /= factor;
    }
    return length > 1;
  });
  return batch * spectrum_of(*this) * complex_bytes(type) * (is_awkward ? 5 : 1);
}

Action Transform::bound(void* input, void* output, void* work_area, int sign,
                        const Context& context) const {
  const std::size_t element = complex_bytes(type);
  const std::size_t real_bytes = batch * points_of(*this) * element / 2;
  const std::size_t spectrum_bytes =
      element * (distance == 0 ? batch * spectrum_of(*this)
                               : (batch - 1) * distance + (points_of(*this) - 1) * stride + 1);
  const Region from = {static_cast<std::byte*>(input),
                       is_from_real(type) ? real_bytes : spectrum_bytes};
  const Region to = {static_cast<std::byte*>(output),
                     is_to_real(type) ? real_bytes : spectrum_bytes};
  const Region work = {static_cast<std::byte*>(work_area), work_bytes()};
  for (const Region& region : {from, to, work}) {
    require(reinterpret_cast<std::uintptr_t>(region.data) % element == 0,
            "real arrays too must be aligned as complex numbers are");
    require(region.allocation && region.allocation->context == &context &&
                region.allocation->holds(region.data, region.bytes),
            "an array must lie inside memory of the plan's device");
  }
  const bool is_in_place = input == output && !is_from_real(type) && !is_to_real(type);
  require((is_in_place || !from.overlaps(to)) && !work.overlaps(from) && !work.overlaps(to),
          "arrays must not overlap");
  return [=, transform = *this] {
    const Access access({from.allocation, to.allocation, work.allocation});
    (is_double(transform.type) ? compute<double> : compute<float>)(transform, input, output, sign);
    poison(work.data, work.data + work.bytes);
    if (is_to_real(transform.type)) poison(from.data, from.data + from.bytes);
  };
}

}  // namespace standin
