#include <optional>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;

/// The value of each lane, if all are constants.
std::optional<std::vector<bool>> constant_lanes(const Expr& condition) {
  std::vector<bool> lanes;
  for (int i = 0; i < condition.type().lanes(); ++i) {
    const Expr lane = simplify(extract_lane(condition, i));
    if (!is_const(lane)) return std::nullopt;
    lanes.push_back(is_const_one(lane));
  }
  return lanes;
}

/// Whether the choice changes in or just after the first quarter of a register, for some size of
/// element. No other, alone or nested, leaves a value only that quarter.
bool changes_early(const std::vector<bool>& lanes) {
  for (std::size_t per_register = 8; per_register <= lanes.size(); per_register *= 2) {
    for (std::size_t i = 1; i < lanes.size(); ++i) {
      const std::size_t place = i % per_register;
      if (place > 0 && place <= per_register / 4 && lanes[i] != lanes[i - 1]) return true;
    }
  }
  return false;
}

class Hider : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Let* let) override { return visit_let(let); }
  Stmt visit(const LetStmt* let) override { return visit_let(let); }

  template <class Binding>
  decltype(Binding::body) visit_let(const Binding* let) {
    const Expr value = constant(let->value);
    const ScopedBinding<Expr> binding(value.defined(), constants_, let->name, value);
    return IRMutator::visit(let);
  }

  /// The vector with its variables replaced, if it is made of constants alone.
  Expr constant(const Expr& vector) const {
    struct Reader : IRMutator {
      explicit Reader(const Scope<Expr>& known) : constants(known) {}
      using IRMutator::mutate;
      Expr mutate(const Expr& part) override {
        const auto* const variable = part.as<Variable>();
        if (const Expr* const value = variable ? constants.find(variable->name) : nullptr) {
          return *value;
        }
        varies = varies || variable || part.as<Load>() || part.as<Halide::Internal::Call>();
        return varies ? part : IRMutator::mutate(part);
      }
      const Scope<Expr>& constants;
      bool varies = false;
    } reader(constants_);
    const Expr whole = vector.type().is_vector() ? reader.mutate(vector) : Expr();
    return reader.varies ? Expr() : whole;
  }

  Expr visit(const Select* choice) override {
    const Expr condition = constant(choice->condition);
    const auto lanes = condition.defined() ? constant_lanes(condition) : std::nullopt;
    if (!lanes || !changes_early(*lanes)) return IRMutator::visit(choice);
    // The top bit of an address is 0, which LLVM does not know.
    const Expr address =
        Halide::reinterpret<std::uint64_t>(Variable::make(Halide::Handle(), buffers_name));
    const Expr zero = Broadcast::make(Halide::cast<int>(address >> 63), condition.type().lanes());
    const Expr flags = Cast::make(zero.type(), condition);
    return Select::make(NE::make(flags, zero), mutate(choice->true_value),
                        mutate(choice->false_value));
  }

  Scope<Expr> constants_;
};

}  // namespace

Stmt hide_early_choices(const Stmt& tile) { return Hider().mutate(tile); }

}  // namespace tenfold::halide
