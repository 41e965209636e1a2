#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "runtime/src/gpu/backend.h"
#include "runtime/src/gpu/scaled_products.h"
#include "runtime/src/gpu/workspace.h"
#include "tenfold/inline_vector.h"

namespace tenfold::gpu {
namespace {

void run_once(Device device, Work work, std::span<std::byte* const> buffers,
              const ProductScales& scales = {}) {
  if (work.commands.empty()) return;
  LoadedWork loaded{std::move(work)};
  load(std::array{&loaded}, device);
  Backend& opened = backend(device);
  const Workspace workspace(device, loaded.work.workspace_bytes);
  TaskList list{.allows_tf32 = tf32_allowed(), .scales = scales};
  list.addresses.reserve(buffers.size() + 1);
  list.append(loaded, {buffers, workspace.data(), opened.error_record()});
  opened.submit(list);
}

}  // namespace

void run(Device device, const PrimitiveUse& use) {
  const Target target = target_of(device);
  InlineVector<std::byte*> buffers;
  for (const ArrayRef& operand : use.operands) buffers.push_back(operand.data);
  buffers.push_back(use.result.data);
  run_once(device, compiler().plan_primitive(use, target), {buffers.data(), buffers.size()});
}

ScaledProduct contract_scaled(Device device, const Attributes& attributes, const ArrayRef& lhs,
                              const ArrayRef& rhs, const ArrayRef& result,
                              const ProductScales& scales) {
  if (!is_contiguous(result.shape, result.strides)) return ScaledProduct::BestWhole;
  Work work = compiler().plan_primitive({Op::DotGeneral, attributes, {lhs, rhs}, result},
                                        target_of(device));
  // Where there are products, each element of the result is written by just one of them.
  const auto is_product = [](const Command& command) {
    return std::holds_alternative<Gemm>(command);
  };
  if (std::ranges::none_of(work.commands, is_product)) return ScaledProduct::BestInPieces;
  run_once(device, std::move(work), std::array{lhs.data, rhs.data, result.data}, scales);
  return ScaledProduct::Written;
}

void copy(Device device, const ArrayRef& source, const ArrayRef& destination) {
  const Target target = target_of(device);
  if (source.data == destination.data) return;
  run_once(device, compiler().plan_copy(source, destination, target),
           std::array{source.data, destination.data});
}

}  // namespace tenfold::gpu
