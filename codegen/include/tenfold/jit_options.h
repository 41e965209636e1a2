#pragma once

#include <concepts>
#include <initializer_list>
#include <map>
#include <utility>
#include <vector>

#include "tenfold/shape.h"

namespace tenfold {

/// The axes whose extents may change with no new trace: `true` for all, or those of some arguments
/// by position, as in `{{0, 1}, {2, {0, -1}}, {3, Axes::all()}}`. An argument's entry goes for
/// every tensor in it.
class DynamicAxes {
 public:
  DynamicAxes() = default;
  template <std::same_as<bool> Flag>
  DynamicAxes(Flag all) : all_(all) {}
  DynamicAxes(std::initializer_list<std::pair<const int, Axes>> axes) : by_argument_(axes) {}
  DynamicAxes(std::map<int, Axes> axes) : by_argument_(std::move(axes)) {}

  bool is_all() const { return all_; }
  /// Empty if `is_all()`.
  const std::map<int, Axes>& by_argument() const { return by_argument_; }

 private:
  std::map<int, Axes> by_argument_;
  bool all_ = false;
};

struct JitOptions {
  /// These axes are traced as symbols, so that one compilation serves every size. An extent of 1
  /// stays static, since it may broadcast.
  DynamicAxes dynamic = {};
  /// The positions of the arguments whose memory may be used for results. That happens to a tensor
  /// that is passed as an rvalue, if nothing else can see its buffer.
  std::vector<int> donate_argnums = {};
  /// Calls run on precompiled kernels until another thread has compiled the generated ones. The two
  /// may round differently.
  bool background = false;
};

/// Returns once nothing is being compiled in the background. An error of that work is thrown by the
/// next call of the function that it was for.
void wait_for_compiles();

}  // namespace tenfold
