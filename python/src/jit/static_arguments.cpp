#include "python/src/jit/static_arguments.h"

#include <nanobind/stl/string.h>

#include <algorithm>

#include "python/src/conversions.h"

namespace tenfold::python {
namespace {

/// What a function accepts. Where Python cannot tell, it is taken to accept anything.
struct Parameters {
  std::vector<std::string> positional;
  std::vector<std::string> keyword_only;
  bool more_positional = true;
  bool more_keywords = true;
};

Parameters parameters_of(nb::handle function) {
  nb::object signature;
  try {
    signature = nb::module_::import_("inspect").attr("signature")(function);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_ValueError)) throw;
    return {};
  }
  Parameters parameters{.more_positional = false, .more_keywords = false};
  for (const nb::handle parameter : signature.attr("parameters").attr("values")()) {
    const std::string kind = nb::str(parameter.attr("kind").attr("name")).c_str();
    if (kind == "VAR_POSITIONAL") {
      parameters.more_positional = true;
    } else if (kind == "VAR_KEYWORD") {
      parameters.more_keywords = true;
    } else {
      auto& names = kind == "KEYWORD_ONLY" ? parameters.keyword_only : parameters.positional;
      names.emplace_back(nb::str(parameter.attr("name")).c_str());
    }
  }
  return parameters;
}

}  // namespace

std::vector<std::string> positional_parameters(nb::handle function) {
  return parameters_of(function).positional;
}

StaticArguments::StaticArguments(const std::string& op, const std::string& option,
                                 nb::handle function, nb::handle positions, nb::handle names) {
  const auto given_positions = from_python<AxisList>(positions);
  const nb::tuple given_names =
      nb::isinstance<nb::str>(names) ? nb::make_tuple(names) : items_of(names, "argument names");
  if (given_positions.empty() && given_names.empty()) return;

  const Parameters parameters = parameters_of(function);
  const std::vector<std::string>& positional = parameters.positional;
  const int count = static_cast<int>(positional.size());
  for (int position : given_positions) {
    if (!parameters.more_positional) {
      if (position < -count || position >= count) {
        throw ArgumentError(op + ": " + option + "_argnums has " + std::to_string(position) +
                            ", but the function has " + std::to_string(count) +
                            " positional parameters");
      }
      if (position < 0) position += count;
    }
    positions_.push_back(position);
    if (position >= 0 && position < count) names_.push_back(positional[position]);
  }
  for (const nb::handle given : given_names) {
    const std::string& name = names_.emplace_back(nb::str(given).c_str());
    if (const auto found = std::ranges::find(positional, name); found != positional.end()) {
      positions_.push_back(static_cast<int>(found - positional.begin()));
    } else if (!parameters.more_keywords &&
               std::ranges::count(parameters.keyword_only, name) == 0) {
      throw ArgumentError(op + ": " + option + "_argnames has '" + name +
                          "', but the function has no such parameter");
    }
  }
}

StaticArguments::StaticArguments(const nb::tuple& state) {
  for (const nb::handle position : state[0]) positions_.push_back(from_python<int>(position));
  for (const nb::handle name : state[1]) names_.emplace_back(nb::str(name).c_str());
}

nb::tuple StaticArguments::state() const {
  return nb::make_tuple(to_tuple(positions_), to_tuple(names_));
}

bool StaticArguments::has(std::size_t position, std::size_t count) const {
  return std::ranges::any_of(positions_, [&](int given) {
    return static_cast<int>(position) == (given < 0 ? given + static_cast<int>(count) : given);
  });
}

bool StaticArguments::has(nb::handle name) const {
  return std::ranges::any_of(names_, [&](const std::string& given) {
    const char* const text = PyUnicode_AsUTF8(name.ptr());
    if (text == nullptr) throw nb::python_error();
    return given == text;
  });
}

}  // namespace tenfold::python
