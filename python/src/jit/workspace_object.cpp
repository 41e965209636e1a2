#include "python/src/jit/workspace_object.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "python/src/arrays/dlpack.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/jit/specs.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

using InputArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using OutputArray = nb::ndarray<nb::c_contig, nb::device::cpu>;

struct WorkspaceObject {
  WorkspaceObject(const Executable& served, Workspace made)
      : executable(served), workspace(std::move(made)) {
    note_shapes();
  }

  void note_shapes() {
    input_shapes = executable.input_shapes(workspace.sizes());
    output_shapes = executable.output_shapes(workspace.sizes());
  }

  Executable executable;
  Workspace workspace;
  std::vector<Shape> input_shapes;
  std::vector<Shape> output_shapes;
  /// The GIL guards it.
  bool is_busy = false;
};

/// Keeps other threads off a workspace while the GIL is released.
class Use {
 public:
  explicit Use(WorkspaceObject& object) : is_busy_(object.is_busy) {
    if (std::exchange(is_busy_, true)) {
      throw ArgumentError("Workspace: another call is using it; give each thread its own");
    }
  }
  ~Use() { is_busy_ = false; }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

 private:
  bool& is_busy_;
};

/// The arrays of one side of a call, which it keeps alive, and their buffers.
template <class Array, class Buffer>
class Buffers {
 public:
  static constexpr bool is_written = std::is_same_v<Buffer, OutputBuffer>;

  /// Beyond those that `shapes` has, the Executable is left to object.
  Buffers(nb::handle given, const std::vector<Spec>& specs, std::span<const Shape> shapes) {
    if (!is_list_or_tuple(given)) {
      throw DTypeError("run: the " + side() + "s must be a list or tuple of arrays, not a " +
                       class_name(given));
    }
    for (const nb::handle source : nb::tuple(given)) {
      if (list.size() < specs.size() && !specs[list.size()].device.is_cpu()) {
        throw DeviceError(which() + " lies on " + to_string(specs[list.size()].device) +
                          ", and Python's run takes only the host's arrays; call the Executable "
                          "with tensors instead");
      }
      const Array& array = arrays_.emplace_back(to_array(source));
      if (list.size() < shapes.size()) check_shape(array, shapes[list.size()]);
      list.emplace_back(array.data(), array.size(), dtype_of_array(array));
    }
  }

  std::vector<Buffer> list;

 private:
  static std::string side() { return is_written ? "output" : "input"; }
  std::string which() const { return "run: " + side() + " " + std::to_string(list.size()); }

  Array to_array(nb::handle source) const {
    if (const TensorObject* const tensor = TensorObject::of(source); tensor && is_written) {
      throw ArgumentError(which() + " is a Tensor, whose value never changes; give a NumPy array");
    }
    Array array;
    if (!nb::try_cast(source, array, false) || !array.is_valid()) {
      throw ArgumentError(which() + " is a " + class_name(source) + ", but must be a " +
                          (is_written ? "writable, " : "") +
                          "C-contiguous array in the host's memory, since nothing is copied");
    }
    return array;
  }

  DType dtype_of_array(const Array& array) const {
    const std::optional<DType> found = from_dlpack_dtype(array.dtype());
    if (!found) throw DTypeError(which() + " has a dtype that Tenfold lacks");
    return *found;
  }

  void check_shape(const Array& array, const Shape& wanted) const {
    const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
    if (array.ndim() == 1 || shape == wanted) return;
    throw ShapeError(which() + " has shape " + to_string(shape) +
                     ", but must be flat or have shape " + to_string(wanted));
  }

  std::vector<Array> arrays_;
};

void run(const Executable& self, nb::handle inputs, nb::handle outputs, WorkspaceObject& object) {
  const Use use(object);
  using Shapes = std::span<const Shape>;
  const bool is_its_own = &object.executable.inputs() == &self.inputs();
  const Buffers<InputArray, InputBuffer> read(inputs, self.inputs(),
                                              is_its_own ? object.input_shapes : Shapes());
  const Buffers<OutputArray, OutputBuffer> written(outputs, self.outputs(),
                                                   is_its_own ? object.output_shapes : Shapes());
  const Unlocked others_run;
  self.run(read.list, written.list, object.workspace);
}

void construct(WorkspaceObject* self, const Executable& executable, nb::handle given, int threads) {
  const Sizes sizes = to_sizes(given);
  new (self) WorkspaceObject(
      executable, without_gil([&] { return Workspace(executable, sizes, {.threads = threads}); }));
}

void resize(WorkspaceObject& self, nb::handle given) {
  const Sizes sizes = to_sizes(given);
  const Use use(self);
  without_gil([&] { self.workspace.resize(sizes); });
  self.note_shapes();
}

}  // namespace

void bind_workspace(nb::module_& module, nb::class_<Executable>& executable) {
  nb::class_<WorkspaceObject>(
      module, "Workspace", nb::is_final(),
      "All that `Executable.run` needs at one set of sizes. It serves one call at a time.")
      .def("__init__", construct, "executable"_a, "sizes"_a = nb::none(), nb::kw_only(),
           "threads"_a = 0,
           "`threads` is the most that a kernel may use, or 0 for `num_threads()`.")
      .def("resize", resize, "sizes"_a,
           "Makes it serve other sizes, in the same memory if that is enough.")
      .def_prop_ro(
          "sizes",
          [](WorkspaceObject& self) {
            const Use use(self);
            return to_dict(self.workspace.sizes());
          },
          nb::for_getter(nb::sig("def sizes(self) -> dict[str, int]")))
      .def_prop_ro(
          "bytes",
          [](WorkspaceObject& self) {
            const Use use(self);
            return self.workspace.bytes();
          },
          "The memory that it holds for intermediates.");
  executable.def("run", run, "inputs"_a, "outputs"_a, "workspace"_a,
                 "Calls it on the caller's C-contiguous arrays, at the sizes of `workspace`.\n\n"
                 "Each has its Spec's dtype, and is flat or has its shape. A donated input may be "
                 "the very\narray of an output; any other overlap is an error.");
}

}  // namespace tenfold::python
