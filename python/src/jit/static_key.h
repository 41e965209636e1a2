#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "python/src/module.h"

namespace tenfold::python {

/// Bytes that stand for everything about a call but its tensors. Equal bytes mean equal values of
/// equal types, bit for bit: 0.0, -0.0, 0 and False all differ, inside containers too.
class StaticKey {
 public:
  /// An object that cannot be written out as bytes is given a number, which the `__dict__` of
  /// `owner` records. There the garbage collector sees it.
  explicit StaticKey(nb::handle owner) : owner_(owner) {}

  /// Forgets the objects that have been given numbers. No number is ever given twice.
  static void forget_objects(nb::handle owner);

  void append_tag(char tag) { bytes_.push_back(tag); }
  void append_tag(char tag, std::uint64_t number);

  /// Numbers, strings, arrays, containers and dataclasses count by their contents; anything else
  /// must be hashable, and counts by its type and `==`.
  void append_value(nb::handle value) { append_value(value, 0); }

  void append_identity(nb::handle object);

  std::string_view bytes() const { return bytes_; }

 private:
  void append_value(nb::handle value, int depth);
  bool append_builtin(nb::handle value);
  bool append_container(nb::handle value, int depth);
  void append_bytes(char tag, const void* data, std::size_t size);
  void append_by_equality(nb::handle value);

  nb::handle owner_;
  std::string bytes_;
};

/// Throws ArgumentError if containers nest deeper than any but a cyclic one does, which also
/// bounds the recursion over them.
void check_nesting(std::string_view op, int depth);

}  // namespace tenfold::python
