#pragma once

#include <cstddef>
#include <ranges>
#include <span>

#include "tenfold/inline_vector.h"

namespace tenfold {

/// A short list of references, which passes operands without counting or copying them.
/// It must not outlive what it refers to.
template <class T>
class Refs {
 public:
  class Iterator {
   public:
    explicit Iterator(const T* const* at) : at_(at) {}
    const T& operator*() const { return **at_; }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    bool operator==(const Iterator& other) const = default;

   private:
    const T* const* at_;
  };

  Refs() = default;
  template <std::same_as<T>... Rest>
  Refs(const T& first, const Rest&... rest) : items_{&first, &rest...} {}
  template <std::ranges::contiguous_range Range>
    requires std::same_as<std::ranges::range_value_t<Range>, T>
  Refs(const Range& items) {
    for (const T& item : items) push_back(item);
  }

  void push_back(const T& item) { items_.push_back(&item); }
  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  const T& operator[](std::size_t i) const { return *items_[i]; }
  Iterator begin() const { return Iterator(items_.begin()); }
  Iterator end() const { return Iterator(items_.end()); }

 private:
  InlineVector<const T*> items_;
};

}  // namespace tenfold
