#include "model.h"

#include <cmath>

namespace transformer {
namespace {

tn::Tensor positions_of(const tn::Tensor& x) { return tn::iota({x.shape()[1]}, 0); }

/// The mask is a function of the key, so recomputation draws the same one.
tn::Tensor drop(const tn::Tensor& x, const tn::Tensor& key, double rate) {
  if (rate == 0) return x;
  return tn::where(tn::random::bernoulli(key, 1 - rate, x.shape()), x / (1 - rate), 0);
}

tn::Tensor attend(const Layer& layer, const tn::Tensor& x) {
  const tn::Tensor parts = tn::einsum("btw,pwhd->pbhtd", x, layer.query_key_value);
  const tn::Tensor scores =
      tn::einsum("bhtd,bhsd->bhts", parts[0], parts[1]) / std::sqrt(head_width);
  const tn::Tensor is_past = positions_of(x) <= tn::expand_dims(positions_of(x), 1);
  const tn::Tensor mixed = tn::matmul(tn::masked_softmax(scores, is_past), parts[2]);
  return tn::einsum("bhtd,hdw->btw", mixed, layer.merge);
}

tn::Tensor apply(const Layer& layer, tn::Tensor x, const tn::Tensor& key, double rate) {
  const tn::Tensor keys = tn::random::split(key);
  x += drop(attend(layer, tn::layer_norm(x, {.weight = layer.attention_gain})), keys[0], rate);
  const tn::Tensor hidden =
      tn::gelu(tn::matmul(tn::layer_norm(x, {.weight = layer.mixing_gain}), layer.expand));
  return x + drop(tn::matmul(hidden, layer.contract), keys[1], rate);
}

}  // namespace

Model initialise(const tn::Tensor& key) {
  int drawn = 0;
  const auto weights = [&](const tn::Shape& shape) {
    return tn::random::normal(tn::random::fold_in(key, drawn++), shape) / 4;
  };
  const auto layer = [&] {
    return Layer{tn::ones({width}),
                 weights({3, width, heads, head_width}),
                 weights({heads, head_width, width}),
                 tn::ones({width}),
                 weights({width, 2 * width}),
                 weights({2 * width, width})};
  };
  return {weights({vocabulary, width}), {layer(), layer()}, weights({width, vocabulary})};
}

tn::Tensor embed(const Model& model, const tn::Tensor& tokens) {
  const tn::Tensor channels = tn::arange(width);
  const tn::Tensor phases =
      tn::expand_dims(positions_of(tokens), 1) * tn::exp(channels / -4.0) + channels;
  return tn::take(model.embedding, tokens, 0) + tn::sin(phases) / 4;
}

tn::Tensor logits(const Model& model, const tn::Tensor& embedded, const Dropout& dropout) {
  const auto step = [rate = dropout.rate](const Layer& layer, const tn::Tensor& x,
                                          const tn::Tensor& key) {
    return apply(layer, x, key, rate);
  };
  tn::Tensor x = embedded;
  int depth = 0;
  for (const Layer& layer : model.layers) {
    const tn::Tensor key = tn::random::fold_in(dropout.key, depth++);
    x = dropout.recomputes ? tn::checkpoint(step)(layer, x, key) : step(layer, x, key);
  }
  return tn::matmul(tn::layer_norm(x), model.head);
}

tn::Tensor loss(const Model& model, const tn::Tensor& tokens, const Dropout& dropout) {
  const tn::Tensor given = tokens[{tn::Slice{}, tn::Slice{.stop = -1}}];
  const tn::Tensor next = tokens[{tn::Slice{}, tn::Slice{.start = 1}, tn::newaxis}];
  return -tn::mean(
      tn::take_along_axis(tn::log_softmax(logits(model, embed(model, given), dropout)), next));
}

}  // namespace transformer
