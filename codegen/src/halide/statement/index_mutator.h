#pragma once

#include <Halide.h>

#include <cstdint>
#include <optional>

namespace tenfold::halide {

/// A mutator that can see through the lets that hold parts of indexes.
class IndexMutator : public Halide::Internal::IRMutator {
 protected:
  using Expr = Halide::Expr;
  using Stmt = Halide::Internal::Stmt;
  using IRMutator::visit;

  Expr visit(const Halide::Internal::Let* let) override { return visit_let(let); }
  Stmt visit(const Halide::Internal::LetStmt* let) override { return visit_let(let); }

  /// The value of a variable that such a let defines, or else null.
  const Expr* definition(const Expr& expression) const {
    const auto* const variable = expression.as<Halide::Internal::Variable>();
    return variable == nullptr ? nullptr : lets_.find(variable->name);
  }

  /// `a - b`, if that is a constant.
  std::optional<std::int64_t> distance(const Expr& a, const Expr& b) const {
    if (Halide::Internal::equal(a, b)) return 0;
    return Halide::Internal::as_const_int(
        Halide::Internal::simplify(Expander(*this).mutate(a - b)));
  }

 private:
  class Expander : public IRMutator {
   public:
    explicit Expander(const IndexMutator& owner) : owner_(owner) {}

   private:
    /// Lets that define sizes may nest deeply, and are the same on both sides of a distance.
    static constexpr int deepest = 6;

    using IRMutator::visit;
    Expr visit(const Halide::Internal::Variable* variable) override {
      const Expr* const value = owner_.definition(variable);
      if (value == nullptr || depth_ == deepest) return variable;
      const Halide::Internal::ScopedValue<int> deeper(depth_, depth_ + 1);
      return mutate(*value);
    }

    const IndexMutator& owner_;
    int depth_ = 0;
  };

  template <class Let>
  decltype(Let::body) visit_let(const Let* let) {
    const Halide::Internal::ScopedBinding<Expr> binding(
        let->value.type().element_of() == Halide::Int(32), lets_, let->name, let->value);
    return IRMutator::visit(let);
  }

  Halide::Internal::Scope<Expr> lets_;
};

}  // namespace tenfold::halide
