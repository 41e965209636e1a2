#include "codegen/src/cuda/fused/size_parameters.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold::gpu {
namespace {

std::size_t place_in(std::vector<Dim>& list, Dim size) {
  const auto place = static_cast<std::size_t>(std::ranges::find(list, size) - list.begin());
  if (place == list.size()) list.push_back(size);
  return place;
}

}  // namespace

std::string SizeParameters::index(Dim size, std::string_view type) {
  if (size.is_static()) return to_string(size);
  return fmt::format("{}(sizes.number{})", type, place_in(numbers_, size));
}

std::string SizeParameters::count(Dim size, std::string_view type) {
  return size.is_static() ? to_string(size) + "U" : index(size, type);
}

std::string SizeParameters::quotient(std::string_view operand, Dim divisor) {
  if (divisor.is_static()) return fmt::format("{} / {}U", operand, divisor);
  return fmt::format("tn::whole_times({}, sizes.divisor{})", operand, place_in(divisors_, divisor));
}

std::string SizeParameters::remainder(std::string_view operand, Dim divisor) {
  if (divisor.is_static()) return fmt::format("{} % {}U", operand, divisor);
  return fmt::format("tn::left_over({}, sizes.divisor{})", operand, place_in(divisors_, divisor));
}

std::string SizeParameters::definition(std::string_view name) const {
  std::string members;
  for (std::size_t i = 0; i < numbers_.size(); ++i)
    members += fmt::format("  tn::i64 number{};  // {}\n", i, numbers_[i]);
  for (std::size_t i = 0; i < divisors_.size(); ++i)
    members += fmt::format("  tn::Reciprocal divisor{};  // {}\n", i, divisors_[i]);
  return members.empty() ? "" : fmt::format("struct {} {{\n{}}};\n\n", name, members);
}

}  // namespace tenfold::gpu
