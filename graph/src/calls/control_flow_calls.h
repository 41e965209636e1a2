#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/src/calls/graph_call.h"

// Evaluating one of these replays its graphs on the eager kernels.

namespace tenfold {

/// The first operand is a bool of rank 0. The others are the inputs of both branches.
class CondCall final : public GraphCall {
 public:
  /// The graphs are the branch for false, and then that for true.
  explicit CondCall(std::vector<Graph> branches, std::vector<bool> invariant_inputs = {});

  const Graph& branch(bool taken_if) const { return graphs()[taken_if ? 1 : 0]; }
  /// Which inputs are the same at each step of a scan around it, or empty. It only guides what
  /// reverse mode stores, and calls that are made from this one do not keep it.
  const std::vector<bool>& invariant_inputs() const { return invariant_inputs_; }

  std::string_view name() const override { return "cond"; }
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;

 private:
  std::vector<bool> invariant_inputs_;
};

/// The operands are the invariants and then the carries, and both graphs take them all. The
/// condition gives a bool of rank 0, and the body the next carries. The results are the last ones.
class WhileCall final : public GraphCall {
 public:
  /// The graphs are the condition and the body.
  explicit WhileCall(std::vector<Graph> graphs);

  const Graph& condition() const { return graphs()[0]; }
  const Graph& body() const { return graphs()[1]; }
  int carries() const { return static_cast<int>(body().outputs.size()); }
  int invariants() const { return body().input_count - carries(); }

  std::string_view name() const override { return "while_loop"; }
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;
};

struct ScanForm {
  int invariants = 0;
  int carries = 0;
  Dim length = 0;
  /// Whether the steps run from the last slice to the first.
  bool reverse = false;
  /// Whether reverse mode keeps nothing of a step but its carries, here and in every scan that is
  /// derived from this one.
  bool recompute = false;
  /// If not 0, reverse mode takes a longer scan as a nest of scans that have at most this many
  /// steps, and that `recompute`. Nothing else tells it from a plain scan.
  std::int64_t checkpoints = 0;
};

/// The operands are the invariants, the carries, and the sequences, whose axis 0 has the scan's
/// length. The body takes the same with one slice of each sequence, and gives the next carries and
/// then some slices. The results are the last carries, and those slices stacked along axis 0.
class ScanCall final : public GraphCall {
 public:
  ScanCall(Graph body, const ScanForm& form);

  const Graph& body() const { return graphs()[0]; }
  const ScanForm& form() const { return form_; }

  std::string_view name() const override { return "scan"; }
  std::string identity() const override;
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;

 private:
  ScanCall(std::vector<TensorType> result_types, Graph&& body, const ScanForm& form);

  ScanForm form_;
};

/// The types of the operands of such a scan.
std::vector<TensorType> scan_operand_types(const Graph& body, const ScanForm& form);

/// `call.evaluate(operands)`, but control flow may overwrite an operand that nothing else can see.
Tensors evaluate_consuming(const Call& call, Tensors operands);

}  // namespace tenfold
