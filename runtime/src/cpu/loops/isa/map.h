#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/src/cpu/loops/isa/lanes.h"

// Makes a MapLoop from a function of single elements, whose signature gives the types.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

/// Complex numbers move part by part, since the vectoriser gives up on copies of whole structs.
template <class T>
T read(const T* elements, std::int64_t i) {
  if constexpr (ComplexLane<T>) {
    return {elements[i].real, elements[i].imag};
  } else {
    return elements[i];
  }
}

template <class T>
void write(T* elements, std::int64_t i, T value) {
  if constexpr (ComplexLane<T>) {
    elements[i].real = value.real;
    elements[i].imag = value.imag;
  } else {
    elements[i] = value;
  }
}

template <class Function>
struct Mapping;

template <class Result, class... Operands>
struct Mapping<Result (*)(Operands...)> {
  template <auto Function>
  static void plain(const std::byte* const* operands, std::byte* result, std::int64_t count) {
    with_types(operands, [&](const Operands*... in) {
      auto* const out = as<Result>(result);
      const std::int64_t end = count;
      TENFOLD_INDEPENDENT_STEPS
      for (std::int64_t i = 0; i < end; ++i) write(out, i, Function(read(in, i)...));
    });
  }

  template <auto Function, auto IsUsual, auto General>
  static void guarded(const std::byte* const* operands, std::byte* result, std::int64_t count) {
    constexpr std::int64_t block = 64;
    with_types(operands, [&](const Operands*... in) {
      for (std::int64_t start = 0; start < count; start += block) {
        const std::int64_t end = lesser(start + block, count);
        auto* const out = as<Result>(result);
        BitsOf<PartOf<Result>> unusual = 0;
        for (std::int64_t i = start; i < end; ++i) unusual |= IsUsual(read(in, i)...) ? 0 : 1;
        if (unusual == 0) {
          TENFOLD_INDEPENDENT_STEPS
          for (std::int64_t i = start; i < end; ++i) write(out, i, Function(read(in, i)...));
        } else {
          for (std::int64_t i = start; i < end; ++i) {
            out[i] = IsUsual(in[i]...) ? Function(in[i]...) : General(in[i]...);
          }
        }
      }
    });
  }

 private:
  template <class Body>
  static void with_types(const std::byte* const* operands, const Body& body) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      body(as<Operands>(operands[I])...);
    }(std::index_sequence_for<Operands...>());
  }
};

template <auto Function>
inline constexpr MapLoop map = Mapping<decltype(Function)>::template plain<Function>;

/// Uses `Function`, which vectorises, on the elements for which `IsUsual`, and `General` elsewhere.
template <auto Function, auto IsUsual, auto General>
inline constexpr MapLoop guarded_map =
    Mapping<decltype(Function)>::template guarded<Function, IsUsual, General>;

/// A function of complex128, at the precision of `T`.
template <auto Function, class T, class... Rest>
T through_complex128(T z, Rest... rest) {
  const Complex128 wide = Function({z.real, z.imag}, {rest.real, rest.imag}...);
  return {static_cast<PartOf<T>>(wide.real), static_cast<PartOf<T>>(wide.imag)};
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
