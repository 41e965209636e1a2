#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "tenfold/dtype.h"

namespace tenfold {
namespace detail {

/// What a `std::vector`, `std::array`, `std::span` or the like holds, with its constness.
template <class Range>
using DenseElement = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

}  // namespace detail

/// The caller's memory, to be read: `size` elements with no gaps. It owns nothing.
struct InputBuffer {
  const void* data = nullptr;
  std::size_t size = 0;
  DType dtype = float64;

  InputBuffer() = default;
  InputBuffer(const void* first, std::size_t count, DType type)
      : data(first), size(count), dtype(type) {}
  template <Element T>
  InputBuffer(const T* first, std::size_t count) : InputBuffer(first, count, dtype_of<T>) {}
  template <class Range>
    requires std::constructible_from<std::span<const detail::DenseElement<const Range>>,
                                     const Range&> &&
             Element<std::remove_const_t<detail::DenseElement<const Range>>>
  InputBuffer(const Range& elements) : InputBuffer(std::data(elements), std::size(elements)) {}
};

/// The caller's memory, to be written: `size` elements with no gaps. It owns nothing.
struct OutputBuffer {
  void* data = nullptr;
  std::size_t size = 0;
  DType dtype = float64;

  OutputBuffer() = default;
  OutputBuffer(void* first, std::size_t count, DType type)
      : data(first), size(count), dtype(type) {}
  template <Element T>
  OutputBuffer(T* first, std::size_t count) : OutputBuffer(first, count, dtype_of<T>) {}
  /// A temporary vector is refused, since what is written there would be lost.
  template <class Range>
    requires std::constructible_from<std::span<detail::DenseElement<Range>>, Range> &&
             Element<detail::DenseElement<Range>>
  OutputBuffer(Range&& elements)  // NOLINT(bugprone-forwarding-reference-overload)
      : OutputBuffer(std::data(elements), std::size(elements)) {}
};

/// A parameter that takes buffers in braces, or in a vector, an array or a span.
template <class Buffer>
class BufferList : public std::span<const Buffer> {
 public:
  BufferList() = default;
  BufferList(std::initializer_list<Buffer> buffers)
      : std::span<const Buffer>(buffers.begin(), buffers.size()) {}
  template <class Range>
    requires std::constructible_from<std::span<const Buffer>, const Range&>
  BufferList(const Range& buffers) : std::span<const Buffer>(buffers) {}
};

}  // namespace tenfold
