#pragma once

#include <tenfold/tenfold.h>

#include <cstdint>
#include <tuple>
#include <vector>

// A small decoder-only transformer, which predicts each token of a sequence from those before it.

namespace transformer {

namespace tn = tenfold;

inline constexpr std::int64_t vocabulary = 11;
inline constexpr std::int64_t heads = 2;
inline constexpr std::int64_t head_width = 8;
inline constexpr std::int64_t width = heads * head_width;

struct Layer {
  tn::Tensor attention_gain, query_key_value, merge, mixing_gain, expand, contract;
};

struct Model {
  tn::Tensor embedding;
  std::vector<Layer> layers;
  tn::Tensor head;
};

struct Dropout {
  tn::Tensor key;
  double rate = 0;
  /// Whether a gradient computes each layer again, rather than keeping what is inside it.
  bool recomputes = false;
};

Model initialise(const tn::Tensor& key);

/// From [sequence, position] tokens to [sequence, position, width].
tn::Tensor embed(const Model& model, const tn::Tensor& tokens);
/// From those to [sequence, position, vocabulary].
tn::Tensor logits(const Model& model, const tn::Tensor& embedded, const Dropout& dropout);
/// The mean cross entropy of every token but the first.
tn::Tensor loss(const Model& model, const tn::Tensor& tokens, const Dropout& dropout);

}  // namespace transformer

namespace tenfold {

template <>
inline constexpr auto tree_members<transformer::Layer> =
    std::tuple(&transformer::Layer::attention_gain, &transformer::Layer::query_key_value,
               &transformer::Layer::merge, &transformer::Layer::mixing_gain,
               &transformer::Layer::expand, &transformer::Layer::contract);
template <>
inline constexpr auto tree_members<transformer::Model> = std::tuple(
    &transformer::Model::embedding, &transformer::Model::layers, &transformer::Model::head);
template <>
inline constexpr auto tree_members<transformer::Dropout> = std::tuple(
    &transformer::Dropout::key, &transformer::Dropout::rate, &transformer::Dropout::recomputes);

}  // namespace tenfold
