#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "tenfold/extension.h"

// The memory and threads with which plans are made and run.

namespace tenfold::fft::TENFOLD_ISA {

/// Elements that start uninitialised, at the start of a cache line.
template <class Element>
class Buffer {
 public:
  // Aligned allocation misses the allocator's quick path.
  explicit Buffer(std::int64_t count)
      : bytes_(count * sizeof(Element)), block_(std::malloc(bytes_ + line_bytes)) {
    if (block_ == nullptr) throw std::bad_alloc();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { std::free(block_); }

  Element* data() const {
    return reinterpret_cast<Element*>(
        (reinterpret_cast<std::uintptr_t>(block_) | (line_bytes - 1)) + 1);
  }
  Element& operator[](std::int64_t position) const { return data()[position]; }
  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t line_bytes = 64;

  std::size_t bytes_;
  void* block_;
};

/// The library's pool, or by default the calling thread alone.
class Threads {
 public:
  Threads() = default;
  explicit Threads(const CpuKernelContext& context) : context_(&context) {}

  int count() const { return context_ == nullptr ? 1 : context_->worker_count(); }

  /// Calls `body(begin, end)` on ranges that cover `items`, each of which transforms this many
  /// `numbers`.
  template <class Body>
  void split(std::int64_t items, std::int64_t numbers, const Body& body) const {
    const std::int64_t grain = (least_numbers + numbers - 1) / numbers;
    if (context_ == nullptr || items < 2 * grain) return body(0, items);
    context_->parallel_for(items, grain,
                           [&](std::int64_t begin, std::int64_t end, int) { body(begin, end); });
  }

 private:
  /// Less is not worth moving to another core's cache.
  static constexpr std::int64_t least_numbers = 8192;

  const CpuKernelContext* context_ = nullptr;
};

}  // namespace tenfold::fft::TENFOLD_ISA
