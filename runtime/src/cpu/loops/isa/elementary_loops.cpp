#include "runtime/src/cpu/loops/isa/map.h"
#include "runtime/src/cpu/loops/isa/vector_maths.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

/// The tail is padded and takes the same code, so that no element depends on its position.
template <class T, auto Function, std::size_t... Operand>
void map_vectors(const std::byte* const* operands, std::byte* result, std::int64_t count) {
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  const std::byte* const in[] = {operands[Operand]...};
  std::size_t done = 0;
  for (; done + vector_bytes <= bytes; done += vector_bytes) {
    store(result + done, Function(load<Vector<T>>(in[Operand] + done)...));
  }
  if (done == bytes) return;
  Vector<T> padded[sizeof...(Operand)] = {};
  (__builtin_memcpy(&padded[Operand], in[Operand] + done, bytes - done), ...);
  const Vector<T> last = Function(padded[Operand]...);
  __builtin_memcpy(result + done, &last, bytes - done);
}

template <class T>
T rsqrt(T x) {
  return 1 / sqrt(x);
}

template <FloatLane T>
MapLoop find_typed_elementary(Op op) {
  switch (op) {
    case Op::Exp: return map_vectors<T, sleef_exp<T>, 0>;
    case Op::Expm1: return map_vectors<T, sleef_expm1<T>, 0>;
    case Op::Log: return map_vectors<T, sleef_log<T>, 0>;
    case Op::Log1p: return map_vectors<T, sleef_log1p<T>, 0>;
    case Op::Sin: return map_vectors<T, sleef_sin<T>, 0>;
    case Op::Cos: return map_vectors<T, sleef_cos<T>, 0>;
    case Op::Tanh: return map_vectors<T, sleef_tanh<T>, 0>;
    case Op::Erf: return map_vectors<T, sleef_erf<T>, 0>;
    case Op::Pow: return map_vectors<T, sleef_pow<T, Vector<T>>, 0, 1>;
    case Op::Sqrt: return map<sqrt<T>>;
    case Op::Rsqrt: return map<rsqrt<T>>;
    default: return nullptr;
  }
}

template <ComplexLane T>
MapLoop find_typed_elementary(Op op) {
  switch (op) {
    case Op::Exp: return map<through_complex128<complex_exp, T>>;
    case Op::Expm1: return map<through_complex128<complex_expm1, T>>;
    case Op::Log: return map<through_complex128<complex_log, T>>;
    case Op::Log1p: return map<through_complex128<complex_log1p, T>>;
    case Op::Sin: return map<through_complex128<complex_sin, T>>;
    case Op::Cos: return map<through_complex128<complex_cos, T>>;
    case Op::Tanh: return map<through_complex128<complex_tanh, T>>;
    case Op::Sqrt: return map<through_complex128<complex_sqrt, T>>;
    case Op::Rsqrt: return map<through_complex128<complex_rsqrt, T>>;
    case Op::Pow: return map<through_complex128<complex_pow, T, T>>;
    default: return nullptr;
  }
}

}  // namespace

MapLoop find_elementary(Op op, DType dtype) {
  return visit_lane(dtype, [op]<class T>() -> MapLoop {
    if constexpr (FloatLane<PartOf<T>>) return find_typed_elementary<T>(op);
    return nullptr;
  });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
