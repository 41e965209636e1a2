#pragma once

#include <cstddef>
#include <cstdint>

#include "extensions/fft/cpu/isa/packs.h"

namespace tenfold::fft::TENFOLD_ISA {

/// ducc's complex transform of any length, applied to each lane of an array of packs. It has a
/// source file to itself, which is slow to compile.
template <class T>
class LaneFft {
 public:
  LaneFft(std::int64_t length, bool is_forward);
  LaneFft(const LaneFft&) = delete;
  LaneFft& operator=(const LaneFft&) = delete;
  ~LaneFft() noexcept;

  std::int64_t length() const { return length_; }
  std::int64_t scratch_packs() const { return scratch_packs_; }
  std::size_t bytes() const { return bytes_; }

  /// `data` and `spare` each have `length()` packs. They are swapped if that saves a copy.
  void operator()(Pack<T>*& data, Pack<T>*& spare, Pack<T>* scratch) const;

 private:
  struct Passes;

  const Passes* passes_;
  std::int64_t length_;
  std::int64_t scratch_packs_;
  std::size_t bytes_;
  bool is_forward_;
};

}  // namespace tenfold::fft::TENFOLD_ISA
