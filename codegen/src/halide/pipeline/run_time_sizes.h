#pragma once

#include <Halide.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenfold/dim.h"

namespace tenfold::halide {

/// The kernel's argument that holds the values of its symbols.
inline constexpr const char* sizes_name = "sizes";

/// Integers that a kernel works out once, before its loops. To a pipeline each is a parameter, so
/// Halide never has to reason about how it came about.
class RunTimeSizes {
 public:
  /// An int32, which is a constant if the size is static.
  Halide::Expr of(Dim size);
  /// The same for an expression, of any integer type, in what this has returned.
  Halide::Expr define(const Halide::Expr& value);

  /// Puts the definitions before a statement that uses them.
  Halide::Internal::Stmt defined_around(Halide::Internal::Stmt body) const;

 private:
  Halide::Expr named(const Halide::Expr& value);
  Halide::Expr wide_value(Dim size);

  std::vector<std::pair<std::string, Halide::Expr>> definitions_;
  std::map<std::int64_t, Halide::Expr> narrow_;
  std::map<std::int64_t, Halide::Expr> wide_;
};

/// An int64, for products of sizes.
Halide::Expr wide(const Halide::Expr& size);

/// For a count of at least 1.
Halide::Expr ceiling_quotient(const Halide::Expr& count, const Halide::Expr& divisor);

}  // namespace tenfold::halide
