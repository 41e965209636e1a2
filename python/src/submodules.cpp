#include "python/src/submodules.h"

namespace tenfold::python {

ResultType::ResultType(nb::module_& module, const char* name,
                       std::initializer_list<const char*> fields, const char* doc) {
  nb::list names;
  for (const char* const field : fields) names.append(field);
  nb::object type = nb::module_::import_("collections")
                        .attr("namedtuple")(name, names, "module"_a = module.attr("__name__"));
  type.attr("__doc__") = doc;
  module.attr(name) = type;
  type_ = type.release();
}

}  // namespace tenfold::python
