#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

namespace tenfold {

/// A vector of plain values, one for each axis, that needs no allocation up to six.
/// It is here because public headers show no third-party type.
template <class T>
class InlineVector {
  static_assert(std::is_trivially_copyable_v<T>);
  static constexpr std::uint32_t inline_capacity = 6;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  InlineVector() = default;
  InlineVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  template <std::forward_iterator Iterator>
  InlineVector(Iterator first, Iterator last) {
    append(first, last);
  }
  template <class U>
    requires std::is_convertible_v<U, T>
  InlineVector(const std::vector<U>& items) {
    append(items.begin(), items.end());
  }
  InlineVector(const InlineVector& other) { append(other.begin(), other.end()); }
  InlineVector(InlineVector&& other) noexcept { take(other); }
  InlineVector& operator=(const InlineVector& other) {
    if (this != &other) {
      clear();
      append(other.begin(), other.end());
    }
    return *this;
  }
  InlineVector& operator=(InlineVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }
  ~InlineVector() { release(); }

  static InlineVector filled(std::size_t count, T value) {
    InlineVector result;
    result.resize(count, value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }
  bool contains(T value) const { return std::find(begin(), end(), value) != end(); }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    reserve(size() + 1);
    data_[size_++] = value;
  }
  void resize(std::size_t count, T value = T()) {
    reserve(count);
    for (std::size_t i = size_; i < count; ++i) data_[i] = value;
    size_ = static_cast<std::uint32_t>(count);
  }
  /// The range must not lie in this vector.
  template <std::forward_iterator Iterator>
  void append(Iterator first, Iterator last) {
    reserve(size() + static_cast<std::size_t>(std::distance(first, last)));
    for (; first != last; ++first) data_[size_++] = static_cast<T>(*first);
  }
  void insert(const T* position, T value) {
    const std::ptrdiff_t at = position - begin();
    push_back(value);
    std::rotate(begin() + at, end() - 1, end());
  }
  void erase(const T* position) {
    T* const at = begin() + (position - begin());
    std::rotate(at, at + 1, end());
    pop_back();
  }

  friend bool operator==(const InlineVector& a, const InlineVector& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  void reserve(std::size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(2 * count);
    }
  }
  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* const larger = new T[capacity];
    std::copy(begin(), end(), larger);
    release();
    data_ = larger;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void release() {
    if (data_ != inline_) delete[] data_;
  }
  void take(InlineVector& other) {
    std::copy_n(other.inline_, inline_capacity, inline_);
    data_ = other.data_ == other.inline_ ? inline_ : other.data_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.data_ = other.inline_;
    other.size_ = 0;
    other.capacity_ = inline_capacity;
  }

  T inline_[inline_capacity] = {};
  T* data_ = inline_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
};

}  // namespace tenfold
