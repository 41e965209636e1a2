#include <string>

#include "codegen/src/halide/maths/elementwise.h"
#include "codegen/src/halide/maths/rare_path.h"

namespace tenfold::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

/// Halide gives fast-math flags to all float arithmetic but its strict intrinsics.
class MakeStrict : public ir::IRMutator {
  using IRMutator::visit;

  template <class Node>
  Expr replace(const Node* node, ir::Call::IntrinsicOp intrinsic) {
    if (!node->a.type().is_float()) return IRMutator::visit(node);
    return ir::Call::make(node->type, intrinsic, {mutate(node->a), mutate(node->b)},
                          ir::Call::PureIntrinsic);
  }

  Expr visit(const ir::Add* node) override { return replace(node, ir::Call::strict_add); }
  Expr visit(const ir::Sub* node) override { return replace(node, ir::Call::strict_sub); }
  Expr visit(const ir::Mul* node) override { return replace(node, ir::Call::strict_mul); }
  Expr visit(const ir::Min* node) override { return replace(node, ir::Call::strict_min); }
  Expr visit(const ir::Max* node) override { return replace(node, ir::Call::strict_max); }
  Expr visit(const ir::EQ* node) override { return replace(node, ir::Call::strict_eq); }
  Expr visit(const ir::LT* node) override { return replace(node, ir::Call::strict_lt); }

  /// Halide rejects a divisor that it can see is 0, such as a converted index, so that gets a name.
  Expr visit(const ir::Div* node) override {
    if (!node->type.is_float() || !ir::is_const(node->b))
      return replace(node, ir::Call::strict_div);
    const std::string name = ir::unique_name("divisor");
    const Expr divisor = ir::Variable::make(node->type, name);
    return mutate(ir::Let::make(name, node->b, ir::Div::make(node->a, divisor)));
  }

  /// On x86 Halide turns a <= b into !(a > b), even if strict, and that is true of a NaN. LLVM
  /// folds this form into one comparison.
  Expr visit(const ir::LE* node) override {
    if (!node->a.type().is_float()) return IRMutator::visit(node);
    const std::string left = ir::unique_name("left");
    const std::string right = ir::unique_name("right");
    const Expr a = ir::Variable::make(node->a.type(), left);
    const Expr b = ir::Variable::make(node->b.type(), right);
    const Expr either = ir::Or::make(ir::LT::make(a, b), ir::EQ::make(a, b));
    return mutate(ir::Let::make(left, node->a, ir::Let::make(right, node->b, either)));
  }

  Expr visit(const ir::NE* node) override {
    return mutate(ir::Not::make(ir::EQ::make(node->a, node->b)));
  }
  Expr visit(const ir::GT* node) override { return mutate(ir::LT::make(node->b, node->a)); }
  Expr visit(const ir::GE* node) override { return mutate(ir::LE::make(node->b, node->a)); }

  Expr visit(const ir::Call* node) override { return expand_rare_path(IRMutator::visit(node)); }
};

}  // namespace

ir::Stmt make_strict(const ir::Stmt& statement) { return MakeStrict().mutate(statement); }

}  // namespace tenfold::halide
