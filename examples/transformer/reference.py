"""The model of model.cpp in JAX, which gives the two numbers that main.cpp is held to."""

from itertools import count
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

VOCABULARY, HEADS, HEAD_WIDTH, WIDTH, RATE = 11, 2, 8, 16, 0.25


def initialise(key: Any) -> Any:
    drawn = count()

    def weights(*shape: int) -> Any:
        return jax.random.normal(jax.random.fold_in(key, next(drawn)), shape) / 4

    def layer() -> Any:
        attention = (
            jnp.ones(WIDTH),
            weights(3, WIDTH, HEADS, HEAD_WIDTH),
            weights(HEADS, HEAD_WIDTH, WIDTH),
        )
        return *attention, jnp.ones(WIDTH), weights(WIDTH, 2 * WIDTH), weights(2 * WIDTH, WIDTH)

    return weights(VOCABULARY, WIDTH), [layer(), layer()], weights(WIDTH, VOCABULARY)


def normalise(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5)


def drop(x: Any, key: Any) -> Any:
    return jnp.where(jax.random.bernoulli(key, 1 - RATE, x.shape), x / (1 - RATE), 0)


def loss(model: Any, tokens: Any, key: Any) -> Any:
    embedding, layers, head = model
    positions, channels = jnp.arange(tokens.shape[1] - 1), jnp.arange(WIDTH)
    x = (
        embedding[tokens[:, :-1]]
        + jnp.sin(positions[:, None] * jnp.exp(-channels / 4) + channels) / 4
    )
    for depth, (gain, query_key_value, merge, mixing_gain, expand, contract) in enumerate(layers):
        keys = jax.random.split(jax.random.fold_in(key, depth))
        q, k, v = jnp.einsum("btw,pwhd->pbhtd", normalise(x) * gain, query_key_value)
        scores = jnp.where(positions <= positions[:, None], q @ k.mT / HEAD_WIDTH**0.5, -jnp.inf)
        x += drop(jnp.einsum("bhtd,hdw->btw", jax.nn.softmax(scores) @ v, merge), keys[0])
        hidden = jax.nn.gelu((normalise(x) * mixing_gain) @ expand, approximate=False)
        x += drop(hidden @ contract, keys[1])
    return -jnp.take_along_axis(
        jax.nn.log_softmax(normalise(x) @ head), tokens[:, 1:, None], -1
    ).mean()


def main() -> None:
    tokens = jnp.array([[3, 1, 4, 1, 5, 9], [2, 6, 5, 3, 5, 5]])
    value, gradient = jax.value_and_grad(loss)(
        initialise(jax.random.key(0)), tokens, jax.random.key(1)
    )
    fingerprint = sum(x.ravel() @ jnp.cos(jnp.arange(x.size)) for x in jax.tree.leaves(gradient))
    print(float(value), float(fingerprint))


if __name__ == "__main__":
    main()
