#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>

namespace tenfold::cpu_kernels {

[[noreturn]] void fail_for_lack_of_room();

/// A vector of plain values that never allocates, so that a compiled program does not either. Room
/// that is not in use costs no time: it is neither cleared nor copied.
template <class T, std::size_t Capacity>
class FixedVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  // A defaulted constructor would let `= {}` clear all the room.
  FixedVector() {}
  FixedVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  FixedVector(const T* first, const T* last) { append(first, last); }
  FixedVector(const FixedVector& other) { assign(other); }
  FixedVector(FixedVector&& other) noexcept { assign(other); }
  FixedVector& operator=(const FixedVector& other) { return assign(other); }
  FixedVector& operator=(FixedVector&& other) noexcept { return assign(other); }

  static FixedVector filled(std::size_t count, T value) {
    FixedVector result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& front() { return items_[0]; }
  const T& front() const { return items_[0]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }
  bool contains(T value) const { return std::find(begin(), end(), value) != end(); }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    if (size_ == Capacity) [[unlikely]] {
      fail_for_lack_of_room();
    }
    items_[size_++] = value;
  }
  void resize(std::size_t count) {
    while (size_ < count) push_back(T());
    size_ = count;
  }
  void append(const T* first, const T* last) {
    for (; first != last; ++first) push_back(*first);
  }
  void insert(const T* position, T value) {
    T* const at = begin() + (position - begin());
    push_back(value);
    std::rotate(at, end() - 1, end());
  }
  void erase(const T* position) {
    for (T* at = begin() + (position - begin()); at + 1 != end(); ++at) at[0] = at[1];
    pop_back();
  }

  friend bool operator==(const FixedVector& a, const FixedVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  FixedVector& assign(const FixedVector& other) noexcept {
    size_ = other.size_;
    for (std::size_t i = 0; i < other.size_; ++i) items_[i] = other.items_[i];
    return *this;
  }

  std::size_t size_ = 0;
  union {
    T items_[Capacity];
  };
};

}  // namespace tenfold::cpu_kernels
