#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenfold/operand.h"
#include "tenfold/scan_options.h"
#include "tenfold/tensor.h"

/// What control flow is made of, for language bindings. It is not a stable interface.
///
/// These work on flat lists of tensors; whoever flattens trees checks their structure. Each
/// function that is passed is traced before the call returns, perhaps more than once, and never
/// later. A weak carry takes the dtype that the body gives it.
namespace tenfold::detail {

using TensorFunction = std::function<std::vector<Tensor>(std::span<const Tensor> arguments)>;

/// `predicate` has rank 0, and anything but zero is true.
std::vector<Tensor> cond(const Operand& predicate, const TensorFunction& if_true,
                         const TensorFunction& if_false, std::span<const Tensor> operands);

/// `condition` gives one bool of rank 0.
std::vector<Tensor> while_loop(const TensorFunction& condition, const TensorFunction& body,
                               std::span<const Tensor> carries);

/// `body` takes the index and then the carries. It is a scan if both bounds can be read, and else
/// a while loop.
std::vector<Tensor> fori_loop(const Operand& lower, const Operand& upper,
                              const TensorFunction& body, std::span<const Tensor> carries);

/// `step` takes the carries and then a slice of each sequence. It gives the next carries and then
/// any slices to stack, and so does the scan as a whole.
std::vector<Tensor> scan(const TensorFunction& step, std::span<const Tensor> carries,
                         std::span<const Tensor> sequences, const ScanOptions& options);

std::vector<Tensor> checkpoint(const TensorFunction& function, std::span<const Tensor> arguments);

/// The ops that `function` applies to arguments of these types, as text, before any optimisation.
std::string graph_text(const TensorFunction& function, std::span<const Tensor> arguments);

}  // namespace tenfold::detail
