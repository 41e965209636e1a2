#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tenfold/dim.h"

namespace tenfold::gpu {

/// Spells the sizes of one launch: an integer as a literal, and any other as a member of the
/// launch's parameter `sizes`, which the host fills in.
class SizeParameters {
 public:
  /// As an `Index`, or as another signed type.
  std::string index(Dim size, std::string_view type = "Index");
  /// As a `Count`, or as another unsigned type.
  std::string count(Dim size, std::string_view type = "Count");
  /// These take an unsigned operand that binds as tightly as a product does, and give another.
  std::string quotient(std::string_view operand, Dim divisor);
  std::string remainder(std::string_view operand, Dim divisor);

  const std::vector<Dim>& numbers() const { return numbers_; }
  const std::vector<Dim>& divisors() const { return divisors_; }
  /// The type of `sizes`. It is empty if nothing has needed one.
  std::string definition(std::string_view name) const;

 private:
  std::vector<Dim> numbers_;
  std::vector<Dim> divisors_;
};

}  // namespace tenfold::gpu
