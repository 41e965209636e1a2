#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "runtime/src/executable/loaded_program.h"
#include "runtime/src/executable/routine.h"

namespace tenfold {

/// What a LoadedProgram holds. It never moves, as its routines refer to it.
class LoadedProgram::Prepared {
 public:
  class ForCpu;
  class ForGpu;

  explicit Prepared(Program program) : program_(std::move(program)) {}
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  virtual ~Prepared() = default;

  const Program& program() const { return program_; }

  virtual const LinkedProgram& linked() const = 0;
  virtual std::vector<Tensor> run(std::span<const Tensor> arguments,
                                  std::span<const Tensor> destinations) const = 0;

 private:
  Program program_;
};

/// The routines of a whole program, and how a call's arguments and results meet them.
class LinkedProgram {
 public:
  explicit LinkedProgram(Linkage linkage);
  LinkedProgram(const LinkedProgram&) = delete;
  LinkedProgram& operator=(const LinkedProgram&) = delete;

  const Linkage& linkage() const { return linkage_; }
  const Routine& main() const { return main_; }
  /// The slot and the number of each argument that is read.
  const std::vector<std::pair<Slot, std::size_t>>& arguments() const { return arguments_; }

  /// True if the steps write this result densely and in row-major order, wherever they are told to.
  /// Of results that share a buffer, only the first can be.
  bool is_direct(std::size_t result) const;
  /// Those of the program's `overwrites` whose result is direct, and whose argument is no result.
  /// They are sorted.
  const std::vector<std::pair<int, int>>& overwrites() const { return overwrites_; }

  /// The whole buffer of each result. Those that steps write are allocated on `device` unless they
  /// have a destination, and their addresses put in the frame.
  std::vector<Tensor> make_results(std::span<const Tensor> arguments,
                                   std::span<const Tensor> destinations, Device device,
                                   Frame& frame) const;

 private:
  Linkage linkage_;
  Routine main_;
  std::vector<std::pair<Slot, std::size_t>> arguments_;
  /// For each result, the first that has its buffer.
  std::vector<std::size_t> first_results_;
  std::vector<std::pair<int, int>> overwrites_;
};

inline bool has_destination(std::span<const Tensor> destinations, std::size_t result) {
  return !destinations.empty() && destinations[result].defined();
}

/// True if the view has its buffer's elements in their order.
inline bool is_plain(const BufferView& view) {
  return view.layout.offset == 0 && is_contiguous(view.shape, view.layout);
}

/// A result, given its whole buffer.
Tensor as_viewed(Tensor whole, const BufferView& view);

}  // namespace tenfold
