#include "instance.h"

#include <tenfold/tenfold.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>
#include <utility>

namespace tn = tenfold;

namespace {

/// JSON's own conversion would silently truncate 2.5.
template <class Integer>
std::vector<std::vector<Integer>> read_count_lists(const nlohmann::json& lists) {
  if (!lists.is_array()) throw std::invalid_argument(lists.dump() + " is not a list");
  std::vector<std::vector<Integer>> result;
  for (const nlohmann::json& list : lists) {
    const auto is_count = [](const nlohmann::json& item) {
      return item.is_number_unsigned() && std::in_range<Integer>(item.get<std::uint64_t>());
    };
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count)) {
      throw std::invalid_argument(list.dump() + " is not a list of non-negative integers");
    }
    result.push_back(list.get<std::vector<Integer>>());
  }
  return result;
}

tn::DType read_dtype(const std::string& name) {
  for (const tn::DType dtype : {tn::float32, tn::float64, tn::complex64, tn::complex128}) {
    if (tn::name(dtype) == name) return dtype;
  }
  throw std::invalid_argument("the dtype '" + name + "' is not a real or complex floating type");
}

Instance read_fields(const nlohmann::json& json) {
  Instance instance;
  instance.equation = json.at("format_string").get<std::string>();
  if (instance.equation.find("->") == std::string::npos ||
      instance.equation.find_first_of(".() \t\n\v\f\r") != std::string::npos) {
    throw std::invalid_argument("format_string must hold labels, commas and '->', and no more");
  }
  for (const auto& extents : read_count_lists<std::int64_t>(json.at("shapes"))) {
    instance.shapes.emplace_back(extents);
  }
  instance.dtype = read_dtype(json.value("dtype", "float64"));
  const nlohmann::json paths = json.value("paths", nlohmann::json::object());
  for (const auto& [name, entry] : paths.items()) {
    instance.paths[name] = read_count_lists<int>(entry.at("path"));
  }
  return instance;
}

std::vector<std::string> utf8_characters(const std::string& text) {
  std::vector<std::string> characters;
  for (const char byte : text) {
    const bool continues = (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
    if (!continues) characters.emplace_back();
    characters.back() += byte;
  }
  return characters;
}

/// The logarithm of the number of products that each element of the result adds up.
double log_term_count(const Instance& instance) {
  const std::size_t arrow = instance.equation.find("->");
  std::map<std::string, std::int64_t> extents;
  std::size_t operand = 0;
  std::size_t axis = 0;
  for (const std::string& label : utf8_characters(instance.equation.substr(0, arrow))) {
    if (label == ",") {
      ++operand;
      axis = 0;
    } else {
      std::int64_t& extent = extents.try_emplace(label, 1).first->second;
      extent = std::max(extent, instance.shapes[operand][axis++].value());
    }
  }
  for (const std::string& label : utf8_characters(instance.equation.substr(arrow + 2))) {
    extents.erase(label);
  }
  double total = 0;
  for (const auto& [label, extent] : extents) total += std::log(static_cast<double>(extent));
  return total;
}

}  // namespace

Instance read_instance(const std::string& file) {
  std::ifstream stream(file);
  if (!stream) throw tn::FileError("cannot open " + file);
  try {
    return read_fields(nlohmann::json::parse(stream));
  } catch (const std::exception& error) {
    throw tn::FileError(file + " is not an einsum instance: " + error.what());
  }
}

std::vector<tn::Tensor> make_operands(const Instance& instance) {
  const double scale =
      std::exp(-log_term_count(instance) / static_cast<double>(instance.shapes.size()));
  // The standard fixes this generator's output, but not that of its distributions.
  std::mt19937 random(0);
  std::vector<tn::Tensor> operands;
  for (const tn::Shape& shape : instance.shapes) {
    std::vector<double> values(tn::element_count(shape).value());
    for (double& value : values) value = scale * (0.5 + static_cast<double>(random()) * 0x1p-32);
    operands.push_back(tn::astype(tn::tensor(values, shape), instance.dtype));
  }
  return operands;
}
