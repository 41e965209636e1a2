#include "python/src/extension/attributes.h"

#include <utility>
#include <vector>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/dtypes.h"
#include "python/src/conversions.h"

namespace tenfold::python {
namespace {

nb::str to_str(const std::string& text) { return nb::str(text.data(), text.size()); }

Attribute item_from(const std::string& subject, nb::handle source) {
  if (is_plain_number(source) || symbolic_size(source)) return from_python<Scalar>(source);
  if (nb::isinstance<nb::str>(source)) return utf8_of(source);
  if (nb::isinstance<DTypeObject>(source) || nb::isinstance(source, numpy().attr("dtype"))) {
    return from_python<DType>(source);
  }
  if (nb::isinstance(source, numpy().attr("generic"))) {
    const nb::object number = source.attr("item")();
    if (is_plain_number(number)) return from_python<Scalar>(number);
  }
  throw DTypeError(subject + " holds a " + class_name(source) +
                   ", but only a number, a string, a dtype or a flat list of those can be an "
                   "attribute; pass a tensor as an operand, make a number that jit traces static, "
                   "and leave out what is None");
}

nb::object to_object(const Attribute& value) {
  switch (value.kind()) {
    case Attribute::Kind::Bool: return to_python(Scalar(value.as<bool>()));
    case Attribute::Kind::Integer: return to_python(Scalar(value.as<std::int64_t>()));
    case Attribute::Kind::Float: return to_python(Scalar(value.as<double>()));
    case Attribute::Kind::Complex: return to_python(Scalar(value.as<std::complex<double>>()));
    case Attribute::Kind::String: return to_str(value.as<std::string>());
    case Attribute::Kind::DType: return to_python(value.as<DType>());
    case Attribute::Kind::List: break;
  }
  nb::list items;
  for (const Attribute& item : value.as<std::vector<Attribute>>()) items.append(to_object(item));
  return nb::tuple(items);
}

}  // namespace

ExtensionAttributes attributes_from(const std::string& op, const nb::dict& keywords) {
  std::vector<ExtensionAttributes::Entry> entries;
  for (const auto& [key, value] : keywords) {
    std::string name = utf8_of(key);
    const std::string subject = op + (": attribute '" + name + "'");
    if (!is_list_or_tuple(value)) {
      entries.emplace_back(std::move(name), item_from(subject, value));
      continue;
    }
    std::vector<Attribute> items;
    for (const nb::handle item : nb::tuple(value)) items.push_back(item_from(subject, item));
    entries.emplace_back(std::move(name), std::move(items));
  }
  return ExtensionAttributes(std::move(entries));
}

nb::dict to_keywords(const ExtensionAttributes& attributes) {
  nb::dict keywords;
  for (const auto& [name, value] : attributes.entries()) keywords[to_str(name)] = to_object(value);
  return keywords;
}

}  // namespace tenfold::python
