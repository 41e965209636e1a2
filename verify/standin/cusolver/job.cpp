#include "verify/standin/cusolver/job.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

namespace standin {

Letter::Letter(cudaDataType type)
    : letter(type == CUDA_R_32F   ? 'S'
             : type == CUDA_R_64F ? 'D'
             : type == CUDA_C_32F ? 'C'
                                  : 'Z') {
  require(letter != 'Z' || type == CUDA_C_64F, "the type must be one of the BLAS's four");
}

void* Letter::routine(std::string_view name, std::string_view complex_name) const {
  const std::string_view stem = is_real() || complex_name.empty() ? name : complex_name;
  return tenfold::lapack::routine(static_cast<char>(std::tolower(letter)) + std::string(stem));
}

Spare::Spare(std::int64_t side)
    : length(static_cast<int>(2 * side * side + 70 * side + 4200)),
      work(2 * length),
      reals(length),
      integers(length) {}

char triangle_of(cublasFillMode_t fill) {
  require(fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER,
          "the triangle must be the lower or the upper");
  return fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
}

Job::Job(CUstream stream) : stream_(own_stream_of(stream)) {}

std::byte* Job::array(const void* data, std::int64_t count, std::int64_t item_bytes) {
  require(count > 0, "the stand-in takes no empty array");
  const std::span bytes(static_cast<std::byte*>(const_cast<void*>(data)),
                        static_cast<std::size_t>(count * item_bytes));
  AllocationRef found = find_allocation(data);
  require(found && found->context == stream_->context && found->holds(data, bytes.size()),
          "an array must lie in the memory of the handle's device");
  require(reinterpret_cast<std::uintptr_t>(data) % item_bytes == 0,
          "an array must be aligned to its elements");
  for (const std::span<std::byte> other : arrays_) {
    require(
        bytes.data() >= other.data() + other.size() || other.data() >= bytes.data() + bytes.size(),
        "the arrays of a call must not overlap");
  }
  arrays_.push_back(bytes);
  if (std::ranges::count(allocations_, found) == 0) allocations_.push_back(std::move(found));
  return bytes.data();
}

std::byte* Job::matrix(const void* data, Letter type, std::int64_t rows, std::int64_t columns,
                       std::int64_t leading) {
  require(rows > 0 && columns > 0 && leading >= rows,
          "a matrix needs elements, and a leading dimension of at least its rows");
  return array(data, (columns - 1) * leading + rows, type.bytes());
}

int* Job::integers(const void* data, std::int64_t count) {
  return reinterpret_cast<int*>(array(data, count, sizeof(int)));
}

void Job::spoil(const void* data, std::int64_t count, std::int64_t item_bytes) {
  array(data, count, item_bytes);
  spoiled_.push_back(arrays_.back());
}

std::vector<const void*> Job::addresses(const void* list, int count) {
  require(count <= 65535, "a batch must fit an axis of a grid");
  const auto* const first = reinterpret_cast<const void* const*>(array(list, count, sizeof(void*)));
  wait_for({stream_->end()}, *stream_->context);
  const Access access({find_allocation(list)});
  return std::vector<const void*>(first, first + count);
}

void Job::enqueue(Action action) {
  stream_->enqueue([allocations = allocations_, spoiled = spoiled_, action = std::move(action)] {
    const Access access(allocations);
    action();
    for (const std::span<std::byte> bytes : spoiled)
      poison(bytes.data(), bytes.data() + bytes.size());
    access.check_slack();
  });
}

}  // namespace standin
