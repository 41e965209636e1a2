#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <vector>

#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/tape.h"

// The flat transforms, for functions of one tensor.

namespace tenfold::flat_cases {

using Span = std::span<const Tensor>;
using List = std::vector<Tensor>;
using Function = std::function<Tensor(const Tensor&)>;

inline detail::DifferentiableFunction flat(const Function& f) {
  return [f](Span x) { return detail::Outputs{{f(x[0])}}; };
}

inline Function reverse(const Function& f) {
  return [f](const Tensor& x) {
    return detail::value_and_grad("grad", flat(f), {&x, 1}).derivatives[0];
  };
}

inline Function forward(const Function& f) {
  return [f](const Tensor& x) {
    return detail::jvp("jvp", flat(f), {&x, 1}, List{ones_like(x)}).derivatives[0];
  };
}

inline Function mapped(const Function& f) {
  return [f](const Tensor& x) {
    const detail::MappedAxis first = 0;
    return detail::vmap([&](Span item) { return List{f(item[0])}; }, {&x, 1}, {&first, 1},
                        [&](std::size_t) { return first; })[0];
  };
}

inline double at(const Function& f, double x) { return f(scalar(x)).item<double>(); }

inline std::vector<double> values(const Tensor& x) { return x.to_vector<double>(); }

template <class Kind>
auto refuses(const char* cause) {
  return testing::ThrowsMessage<Kind>(testing::HasSubstr(cause));
}

}  // namespace tenfold::flat_cases
