#include "codegen/src/cuda/fused/value_writer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "codegen/src/cuda/spelling.h"
#include "runtime/src/core/fail.h"
#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {

using Kind = KernelValue::Kind;

std::string braced(std::string_view header, std::string_view body) {
  std::string text = fmt::format("{}{}{{\n", header, header.empty() ? "" : " ");
  while (!body.empty()) {
    const std::size_t length = std::min(body.find('\n'), body.size() - 1) + 1;
    text.append("  ").append(body.substr(0, length));
    body.remove_prefix(length);
  }
  return text + "}\n";
}

std::string each_lane(int lanes, std::string_view statement) {
  return lanes == 1 ? fmt::format("{}\n", statement)
                    : fmt::format("TN_EACH_LANE({}) {}\n", lanes, statement);
}

std::string both(std::string_view a, std::string_view b) {
  return fmt::format("{}{}{}", a, a.empty() || b.empty() ? "" : " && ", b);
}

ValueWriter::ValueWriter(const Pass& pass, const GpuKernel& scheduled, SizeParameters& sizes)
    : pass_(pass),
      kernel_(pass.kernel),
      is_wide_(scheduled.wide),
      sizes_(sizes),
      packed_(scheduled.arrays.size()) {}

std::string ValueWriter::pointer(int array) { return fmt::format("array{}", array); }

void ValueWriter::assume_whole_packs(bool assumes) {
  assumes_ = assumes;
  in_registers_.clear();
}

void ValueWriter::assume_zero(Dim size) {
  if (size != 0 && std::ranges::count(assumptions_, size) == 0) assumptions_.push_back(size);
}

Walk ValueWriter::as_written(Walk walk) {
  if (!walk.has_packs || walk.lane_step == 1) return walk;
  if (assumes_) assume_zero(std::exchange(walk.lane_step, 1) - 1);
  walk.has_packs = assumes_;
  return walk;
}

void ValueWriter::open(LoopSet loops) { scopes_.push_back({loops}); }

void ValueWriter::open(const Walk& given, std::string_view unit) {
  const Walk walk = as_written(given);
  scopes_.push_back({walk.set(), walk});
  Dim inner_units = 1;
  for (std::size_t i = 0; i < walk.loops.size(); ++i) {
    const Dim units = walk.units_along(i, kernel_.extents);
    std::string place(unit);
    if (inner_units != 1) place = sizes_.quotient(place, inner_units);
    if (i + 1 < walk.loops.size()) place = sizes_.remainder(place, units);
    if (i == 0 && !walk.lane_step.is_static()) {
      place = fmt::format("{0} * {1}U - ({0} & {2}) * {3}U", place, walk.lanes,
                          sizes_.count(walk.lane_step - 1), walk.lanes - 1);
    } else if (i == 0 && walk.lane_step != 1) {
      place = fmt::format("{0} / {1}U * {2}U + {0} % {1}U", place, walk.lane_step,
                          walk.lane_step * walk.lanes);
    } else if (i == 0 && walk.lanes > 1) {
      place += fmt::format(" * {}U", walk.lanes);
    }
    write(fmt::format("[[maybe_unused]] const Index i{} = Index({});\n", walk.loops[i], place));
    inner_units = inner_units * units;
  }
}

std::string ValueWriter::close() {
  std::string text = std::move(scopes_.back().text);
  scopes_.pop_back();
  return text;
}

void ValueWriter::write(std::string_view statements) { scopes_.back().text += statements; }

std::size_t ValueWriter::home_of(LoopSet loops) const {
  std::size_t home = scopes_.size() - 1;
  while (home > 0 && (scopes_[home].loops & loops) == 0) --home;
  return home;
}

const Walk* ValueWriter::lanes_along(LoopSet loops) const {
  for (std::size_t i = 0; i < scopes_.size(); ++i) {
    const Walk& walk = scopes_[i].walk;
    // A reduction may run over a loop again, and then hides the lanes of the scope outside it.
    if (walk.lanes > 1 && has(loops, walk.loops[0]) && home_of(only(walk.loops[0])) == i) {
      return &walk;
    }
  }
  return nullptr;
}

int ValueWriter::lanes_of(LoopSet loops) const {
  const Walk* const walk = lanes_along(loops);
  return walk == nullptr ? 1 : walk->lanes;
}

bool ValueWriter::is_ragged(const Walk& walk) {
  const Dim rest = kernel_.extents[walk.loops[0]] % (walk.lanes * walk.lane_step);
  if (rest.is_static() || !assumes_ || !walk.has_packs) return rest != 0;
  assume_zero(rest);
  return false;
}

std::string ValueWriter::lane_condition(const Walk* walk) {
  if (walk == nullptr || !is_ragged(*walk)) return "";
  const std::string step = sizes_.index(walk->lane_step);
  return fmt::format("i{} + l * {} < {}", walk->loops[0], step,
                     sizes_.index(kernel_.extents[walk->loops[0]]));
}

std::string ValueWriter::pack_arguments(const Walk* walk, int array, const LoopIndex& index,
                                        ValueId shift) {
  if (walk == nullptr || !walk->has_packs) return "";
  const int loop = walk->loops[0];
  const std::optional<Dim> misfit = pack_misfit(kernel_, index, shift, loop, walk->lanes);
  if (!misfit) return "";
  packed_[array] = true;
  std::string count = std::to_string(walk->lanes);
  if (is_ragged(*walk)) {
    count = fmt::format("int(tn::at_most<Index>({} - i{}, {}))",
                        sizes_.index(kernel_.extents[loop]), loop, count);
  }
  if (assumes_) {
    assume_zero(*misfit);
    return count + ", true";
  }
  return count + ", " + both("aligned", *misfit == 0 ? "" : sizes_.index(*misfit) + " == 0");
}

std::string ValueWriter::atom_text(const LoopIndex::Atom& atom, bool first_lane) {
  using AtomKind = LoopIndex::Atom::Kind;
  if (atom.kind == AtomKind::Loop) {
    const int loop = atom.loop;
    const Walk* const walk = first_lane ? nullptr : lanes_along(only(loop));
    if (walk == nullptr) return fmt::format("i{}", loop);
    const std::string lane = walk->lane_step == 1 ? "l" : "l * " + sizes_.index(walk->lane_step);
    if (!is_ragged(*walk)) return fmt::format("(i{} + {})", loop, lane);
    return fmt::format("tn::at_most<Index>(i{} + {}, {})", loop, lane, sizes_.index(atom.high));
  }
  std::string text = index_text(*atom.operand, first_lane);
  if (atom.kind == AtomKind::Clamp) {
    if (!surely_at_most(atom.operand->high(), atom.high))
      text = fmt::format("tn::at_most<Index>({}, {})", text, sizes_.index(atom.high));
    if (!surely_at_most(atom.low, atom.operand->low()))
      text = fmt::format("tn::at_least<Index>({}, {})", text, sizes_.index(atom.low));
    return "(" + text + ")";
  }
  text = "Count(" + text + ")";
  return fmt::format("Index({})", atom.kind == AtomKind::Quotient
                                      ? sizes_.quotient(text, atom.divisor)
                                      : sizes_.remainder(text, atom.divisor));
}

std::string ValueWriter::index_text(const LoopIndex& index, bool first_lane) {
  std::string text;
  for (const auto& [atom, factor] : index.terms()) {
    if (!text.empty()) text += " + ";
    if (factor != 1) text += sizes_.index(factor) + " * ";
    text += atom_text(atom, first_lane);
  }
  if (text.empty()) return sizes_.index(index.constant());
  return index.constant() == 0 ? text : text + " + " + sizes_.index(index.constant());
}

void ValueWriter::provide(ValueId id, std::string expression) {
  scopes_.back().names[id] = std::move(expression);
}

std::string ValueWriter::element(ValueId id) {
  const KernelValue& value = kernel_.values[id];
  if (value.kind == Kind::Constant) return literal(value.bytes, value.dtype);
  const std::size_t home = home_of(value.loops);
  if (!scopes_[home].names.contains(id)) {
    const auto first_inner = scopes_.begin() + static_cast<std::ptrdiff_t>(home) + 1;
    std::vector<Scope> inner(std::make_move_iterator(first_inner),
                             std::make_move_iterator(scopes_.end()));
    scopes_.erase(first_inner, scopes_.end());
    provide(id, define(id));
    std::ranges::move(inner, std::back_inserter(scopes_));
  }
  return scopes_[home].names[id] + (lanes_of(value.loops) > 1 ? "[l]" : "");
}

std::string ValueWriter::declare(ValueId id, int lanes) {
  return fmt::format("{} v{}{}", value_type(kernel_.values[id].dtype), id,
                     lanes > 1 ? fmt::format("[{}]", lanes) : "");
}

std::string ValueWriter::expression(const KernelValue& value) {
  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(element(operand));
  if (value.kind == Kind::Apply) return apply(value.op, value.dtype, operands);
  std::string index = index_text(value.index);
  if (value.kind == Kind::Counter) return fmt::format("{}({})", value_type(value.dtype), index);
  if (value.kind == Kind::Choose) {
    return fmt::format("{} >= 0 ? {} : {}", index, operands[0], operands[1]);
  }
  return fmt::format("tn::value({}[{}{}])", pointer(value.buffer), index,
                     operands.empty() ? "" : " + " + operands[0]);
}

std::string ValueWriter::define(ValueId id) {
  const KernelValue& value = kernel_.values[id];
  std::string name = fmt::format("v{}", id);
  const int lanes = lanes_of(value.loops);
  const std::string trip = scopes_.back().trip;
  const bool is_kept = !trip.empty() && std::ranges::count(pass_.kept, id) != 0;
  std::string kept = fmt::format("kept{}[{}]", id, trip);
  if (is_kept && std::ranges::count(in_registers_, id) != 0) return kept;

  const Walk* const along = lanes_along(value.loops);
  const ValueId shift = value.operands.empty() ? -1 : value.operands[0];
  const std::string sizes =
      value.kind == Kind::Load ? pack_arguments(along, value.buffer, value.index, shift) : "";
  if (value.kind == Kind::Reduce) {
    Walk walk{members(value.reduced)};
    std::ranges::reverse(walk.loops);
    loop(walk, {}, {id});
  } else if (!sizes.empty()) {
    const std::string offset = shift < 0 ? "" : " + " + element(shift);
    write(fmt::format("{};\ntn::load_lanes({}, {} + ({}{}), {});\n", declare(id, lanes), name,
                      pointer(value.buffer), index_text(value.index, true), offset, sizes));
  } else {
    const std::string text = expression(value);
    write(lanes == 1 ? fmt::format("const {} = {};\n", declare(id, 1), text)
                     : declare(id, lanes) + ";\n" +
                           each_lane(lanes, fmt::format("{}[l] = {};", name, text)));
  }
  if (is_kept) {
    const std::string_view lane = lanes > 1 ? "[l]" : "";
    write(each_lane(lanes, fmt::format("{}{} = {}{};", kept, lane, name, lane)));
    in_registers_.push_back(id);
  }
  return name;
}

void ValueWriter::store(int output, std::string_view condition) {
  const auto& [index, id] = kernel_.outputs[output];
  const int array = pass_.targets[output];
  const std::string value = element(id);
  const Walk* const along = lanes_along(index.loops());
  const std::string sizes = pack_arguments(along, array, index, -1);
  if (sizes.empty()) {
    const std::string wanted = both(condition, lane_condition(along));
    write(each_lane(lanes_of(index.loops()),
                    fmt::format("{}{}[{}] = {};", wanted.empty() ? "" : "if (" + wanted + ") ",
                                pointer(array), index_text(index), value)));
    return;
  }
  write(braced(condition.empty() ? "" : fmt::format("if ({})", condition),
               fmt::format("tn::Pack<{}, {}> pack;\n{}tn::store_lanes({} + ({}), pack, {});\n",
                           stored_type(kernel_.values[id].dtype), along->lanes,
                           each_lane(along->lanes, "pack.at[l] = " + value + ";"), pointer(array),
                           index_text(index, true), sizes)));
}

}  // namespace tenfold::gpu
