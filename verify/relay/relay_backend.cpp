// A custom backend for the harness. It rebuilds each primitive that has attributes from its public
// description and runs that on the CPU, so a wrong description gives a wrong number. No address
// that it hands out can be read, so code that takes it for the CPU crashes.

#include <complex>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "tenfold/backend.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

constexpr std::align_val_t alignment{64};

/// Turns a real address into one that no 64-bit processor maps, and back.
void* flipped(const void* address) {
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^
                                 (std::uintptr_t{1} << 55U));
}

Scalar fill_value(const BackendContext& context) {
  switch (kind(context.result(0).dtype())) {
    case DTypeKind::Bool: return context.attribute<bool>("value");
    case DTypeKind::Integer: return context.attribute<std::int64_t>("value");
    case DTypeKind::Float: return context.attribute<double>("value");
    case DTypeKind::Complex:
    case DTypeKind::Registered: break;
  }
  return context.attribute<std::complex<double>>("value");
}

/// It is not `defined` for what is left to the CPU's own kernels.
Tensor compute(const BackendContext& context, const std::vector<Tensor>& x) {
  const std::string& name = context.name();
  const ArrayView<void> result = context.result(0);
  const auto axes = [&](const char* key) -> AxisList {
    return context.attribute<std::vector<int>>(key);
  };
  const auto sizes = [&](const char* key) {
    return context.attribute<std::vector<std::int64_t>>(key);
  };
  if (name == "copy") return x[0];
  if (name == "full") return full(result.shape(), fill_value(context), result.dtype());
  if (name == "iota") return iota(result.shape(), context.attribute<int>("axis"), result.dtype());
  if (name == "subtract") return subtract(x[0], x[1]);
  if (name == "where") return where(x[0], x[1], x[2]);
  if (name == "sum") return sum(x[0], axes("axes"), {.dtype = result.dtype()});
  if (name == "max") return max(x[0], axes("axes"));
  if (name == "concat") return concat(x, context.attribute<int>("axis"));
  if (name == "pad") {
    InlineVector<PadWidth> widths;
    for (int axis = 0; axis < result.ndim(); ++axis) {
      widths.push_back({sizes("low")[axis], sizes("high")[axis], sizes("interior")[axis]});
    }
    return pad(x[0], widths, {x[1]});
  }
  if (name == "gather") {
    return gather(x[0], x[1],
                  {axes("offset_dims"), axes("collapsed_slice_dims"), axes("start_index_map"),
                   axes("operand_batching_dims"), axes("start_indices_batching_dims")},
                  sizes("slice_sizes"));
  }
  if (name == "scatter") {
    const bool adds = context.attribute<std::string>("mode") == "add";
    return scatter(x[0], x[1], x[2],
                   {axes("update_window_dims"), axes("inserted_window_dims"),
                    axes("scatter_dims_to_operand_dims"), axes("input_batching_dims"),
                    axes("scatter_indices_batching_dims")},
                   {adds ? ScatterMode::Add : ScatterMode::Set});
  }
  if (name == "dot_general") {
    return dot_general(
        x[0], x[1],
        {axes("lhs_contracting"), axes("rhs_contracting"), axes("lhs_batch"), axes("rhs_batch")},
        {context.attribute<bool>("conjugate_lhs"), context.attribute<bool>("conjugate_rhs")});
  }
  return {};
}

class Relay final : public Backend {
 public:
  void* allocate(std::size_t bytes) override {
    void* const address = operator new(bytes, alignment, std::nothrow);
    return address == nullptr ? nullptr : flipped(address);
  }
  void free(void* address, std::size_t /*bytes*/) noexcept override {
    operator delete(flipped(address), alignment);
  }
  void upload(const void* host, void* address, std::size_t bytes) override {
    std::memcpy(flipped(address), host, bytes);
  }
  void download(const void* address, void* host, std::size_t bytes) override {
    std::memcpy(host, flipped(address), bytes);
  }

  bool run_primitive(const BackendContext& context) override {
    std::vector<Tensor> operands;
    for (int i = 0; i < context.operand_count(); ++i) {
      const ArrayView<const void> x = context.operand(i);
      operands.push_back(borrow(flipped(x.data()), x.dtype(), x.shape(), x.strides()));
    }
    const Tensor value = compute(context, operands);
    if (!value.defined()) return false;
    const ArrayView<void> result = context.result(0);
    if (value.shape() != result.shape() || value.dtype() != result.dtype()) {
      throw InternalError(context.name() + ": its description gives another type than its result");
    }
    upload(contiguous(value).data(), result.data(), result.size() * itemsize(result.dtype()));
    return true;
  }
};

}  // namespace

extern "C" void tenfold_register_relay() {
  register_backend("relay", std::make_shared<Relay>(), {.by_way_of_cpu = true});
}

extern "C" void tenfold_unregister_relay() { unregister_backend(parse_device("relay")); }

}  // namespace tenfold
