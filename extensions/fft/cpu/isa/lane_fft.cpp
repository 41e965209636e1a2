#include "extensions/fft/cpu/isa/lane_fft.h"

// clang-format off
#include "extensions/fft/cpu/isa/ducc.h"
#include <ducc0/infra/simd.h>

// ducc would also compile each pass for every shorter vector. With other compilers it has a vector
// class of its own, and fixes these itself.
#if __GNUC__ >= 12
#ifdef __AVX2__
template <> inline constexpr bool ducc0::detail_simd::simd_exists<float, 4> = false;
template <> inline constexpr bool ducc0::detail_simd::simd_exists<double, 2> = false;
#endif
template <> inline constexpr bool ducc0::detail_simd::simd_exists<float, 2> = false;
#endif

#include <ducc0/fft/fft1d_impl.h>
#include <ducc0/infra/threading.cc>  // NOLINT(bugprone-suspicious-include)
// clang-format on

namespace tenfold::fft::TENFOLD_ISA {

template <class T>
struct LaneFft<T>::Passes {
  using Element = ducc0::Cmplx<typename ducc0::simd_select<T, width<T>>::type>;
  static_assert(sizeof(Element) == sizeof(Pack<T>));

  ducc0::detail_fft::Tcpass<T> first;
};

template <class T>
[[gnu::used]] LaneFft<T>::LaneFft(std::int64_t length, bool is_forward)
    : passes_(new Passes{ducc0::detail_fft::cfftpass<T>::make_pass(length)}),
      length_(length),
      scratch_packs_(static_cast<std::int64_t>(passes_->first->bufsize())),
      bytes_(passes_->first->footprint()),
      is_forward_(is_forward) {}

template <class T>
[[gnu::used]] LaneFft<T>::~LaneFft() noexcept {
  delete passes_;
}

template <class T>
[[gnu::used]] void LaneFft<T>::operator()(Pack<T>*& data, Pack<T>*& spare, Pack<T>* scratch) const {
  const auto type = ducc0::detail_fft::tidx<typename Passes::Element*>();
  if (passes_->first->exec(type, data, spare, scratch, is_forward_) != data) std::swap(data, spare);
}

template class LaneFft<float>;
template class LaneFft<double>;

}  // namespace tenfold::fft::TENFOLD_ISA
