#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

/// Reads straight-line code, made of lets and stores, as one graph of values. Lets are substituted,
/// which costs nothing in a graph, and calls are expanded.
class StraightLine : public IRMutator {
 public:
  StraightLine(const DeferredMaths& maths, const Halide::Target& target)
      : maths_(maths), target_(target) {}

  /// False if there is any other statement, or if something is loaded after it has been stored.
  bool read(const Stmt& statement) {
    if (const auto* const let = statement.as<LetStmt>()) {
      const ScopedBinding<Expr> binding(lets_, let->name, mutate(let->value));
      return read(let->body);
    }
    if (const auto* const block = statement.as<Block>())
      return read(block->first) && read(block->rest);
    const auto* const store = statement.as<Store>();
    if (store == nullptr) return false;
    values_.push_back(mutate(store->value));
    values_.push_back(mutate(store->index));
    stores_.push_back(store);
    stored_.insert(store->name);
    return !reloads_;
  }

  /// Computes every value, each shared term once, and only then stores them.
  Stmt write() const {
    Expr bundle = common_subexpression_elimination(
        Call::make(Halide::Int(32), Call::bundle, values_, Call::PureIntrinsic));
    std::vector<std::pair<std::string, Expr>> lets;
    while (const auto* const let = bundle.as<Let>()) {
      lets.emplace_back(let->name, let->value);
      bundle = Expr(let->body);
    }
    auto next = bundle.as<Call>()->args.begin();
    std::vector<Stmt> stores;
    for (const Store* const store : stores_) {
      const auto& [name, value] = lets.emplace_back(unique_name('v'), *next++);
      stores.push_back(Store::make(store->name, Variable::make(value.type(), name), *next++,
                                   store->param, store->predicate, store->alignment));
    }
    Stmt result = Block::make(stores);
    for (const auto& [name, value] : std::views::reverse(lets))
      result = LetStmt::make(name, value, result);
    return result;
  }

 private:
  using IRMutator::visit;

  Expr visit(const Variable* variable) override {
    const Expr* const value = lets_.find(variable->name);
    return value == nullptr ? variable : *value;
  }

  Expr visit(const Let* let) override {
    const ScopedBinding<Expr> binding(lets_, let->name, mutate(let->value));
    return mutate(let->body);
  }

  Expr visit(const Load* load) override {
    reloads_ = reloads_ || stored_.contains(load->name);
    return IRMutator::visit(load);
  }

  Expr visit(const Call* call) override {
    std::vector<Expr> arguments;
    arguments.reserve(call->args.size());
    for (const Expr& argument : call->args) arguments.push_back(mutate(argument));
    if (Expr expanded = maths_.expand(*call, arguments, target_); expanded.defined())
      return expanded;
    return Call::make(call->type, call->name, arguments, call->call_type, call->func,
                      call->value_index, call->image, call->param);
  }

  const DeferredMaths& maths_;
  const Halide::Target& target_;
  Scope<Expr> lets_;
  /// The value and the index of each store.
  std::vector<Expr> values_;
  std::vector<const Store*> stores_;
  std::set<std::string> stored_;
  bool reloads_ = false;
};

bool is_straight(Stmt statement) {
  for (;;) {
    if (const auto* const let = statement.as<LetStmt>()) {
      statement = Stmt(let->body);
    } else if (const auto* const block = statement.as<Block>();
               block && is_straight(block->first)) {
      statement = Stmt(block->rest);
    } else {
      return statement.as<Store>() != nullptr;
    }
  }
}

class Expander : public IRMutator {
 public:
  Expander(const DeferredMaths& maths, const Halide::Target& target)
      : maths_(maths), target_(target) {}

  Stmt mutate(const Stmt& statement) override {
    StraightLine line(maths_, target_);
    return is_straight(statement) && line.read(statement) ? line.write()
                                                          : IRMutator::mutate(statement);
  }

  Expr mutate(const Expr& expression) override {
    if (!expression.defined()) return expression;
    return common_subexpression_elimination(StraightLine(maths_, target_).mutate(expression));
  }

 private:
  const DeferredMaths& maths_;
  const Halide::Target& target_;
};

}  // namespace

Stmt expand_maths(const Stmt& tile, const DeferredMaths& maths, const Halide::Target& target) {
  return make_strict(Expander(maths, target).mutate(tile));
}

}  // namespace tenfold::halide
