#include "python/src/jit/options.h"

#include <algorithm>
#include <map>

#include "python/src/conversions.h"
#include "python/src/jit/static_arguments.h"

namespace tenfold::python {
namespace {

std::vector<int> checked_positions(const std::string& op, const std::string& option,
                                   nb::handle function, nb::handle positions, nb::handle names) {
  std::vector<int> found = StaticArguments(op, option, function, positions, names).positions();
  if (std::ranges::any_of(found, [](int position) { return position < 0; })) {
    throw ArgumentError(op + ": the function takes any number of arguments, so count those to be " +
                        (option == "donate" ? "donated" : option) + " from the first");
  }
  return found;
}

int position_of(nb::handle function, nb::handle key) {
  const std::vector<std::string> names = positional_parameters(function);
  if (!nb::isinstance<nb::str>(key)) {
    const int position = from_python<int>(key);
    try {
      return checked_positions("jit", "dynamic", function, key, nb::tuple())[0];
    } catch (const ArgumentError&) {
      throw ArgumentError("jit: dynamic has an entry for argument " + std::to_string(position) +
                          ", but the function has " + std::to_string(names.size()) +
                          " named positional parameter(s)");
    }
  }
  const std::string name = nb::str(key).c_str();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw ArgumentError("jit: dynamic has an entry for '" + name +
                        "', but the function has no such positional parameter");
  }
  return static_cast<int>(found - names.begin());
}

Axes to_axes(nb::handle entry) {
  if (entry.is_none() || entry.ptr() == Py_False) return {};
  return entry.ptr() == Py_True ? Axes::all() : Axes(from_python<AxisList>(entry));
}

}  // namespace

DynamicAxes to_dynamic_axes(nb::handle function, nb::handle dynamic) {
  if (dynamic.is_none() || PyBool_Check(dynamic.ptr())) return dynamic.ptr() == Py_True;
  nb::object entries;
  if (nb::isinstance<nb::dict>(dynamic)) {
    entries = dynamic.attr("items")();
  } else {
    const nb::tuple items = items_of(dynamic, "a bool, or the dynamic axes of each argument");
    entries = nb::module_::import_("builtins").attr("enumerate")(items);
  }
  std::map<int, Axes> axes;
  for (const nb::handle entry : nb::tuple(entries)) {
    const int position = position_of(function, entry[0]);
    if (!axes.try_emplace(position, to_axes(entry[1])).second) {
      throw ArgumentError("jit: dynamic has two entries for argument " + std::to_string(position));
    }
  }
  return axes;
}

std::vector<int> to_donated(const std::string& op, nb::handle function, nb::handle donate_argnums) {
  return checked_positions(op, "donate", function, donate_argnums, nb::tuple());
}

}  // namespace tenfold::python
