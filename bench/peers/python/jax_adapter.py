"""JAX on the CPU. Each workload is one jit-compiled function, and the warm-up run pays for compiling it."""
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, tree

ACTIVATIONS = {"tanh": jnp.tanh, "relu": jax.nn.relu}


def forward(activation, net, values, rows_last=False):
    for depth, (weights, biases) in enumerate(net):
        values = ACTIVATIONS[activation](values) if depth else values
        values = (weights @ values if rows_last else values @ weights) + biases
    return values


def batches(problem):
    """(x, y) with the batch as the first axis. Members with rows of their own have one full batch."""
    if problem.ownRows:
        return problem.x[None], problem.y[None]
    size = problem.batchSize
    used = problem.rows // size * size
    return problem.x[:used].reshape(-1, size, problem.inputs), problem.y[:used].reshape(-1, size, 1)


def train(problem):
    """All members at once, with rows as the last axis so that SIMD runs along them."""

    def loss(net, x, y):
        return jnp.mean((forward(problem.activation, net, x, rows_last=True) - y) ** 2)

    def fit(start, xs, ys):
        start, xs, ys = tree.map(jnp.matrix_transpose, (start, xs, ys))

        def adam_step(state, step):
            net, means, variances = state
            gradients = jax.grad(loss)(net, xs[step % len(xs)], ys[step % len(xs)])
            means = tree.map(lambda old, new: 0.9 * old + 0.1 * new, means, gradients)
            variances = tree.map(lambda old, new: 0.999 * old + 0.001 * new * new, variances, gradients)
            rate = problem.learningRate / (1 - 0.9 ** (step + 1.0))
            variance_scale = 1 / (1 - 0.999 ** (step + 1.0))

            def move(value, mean, variance):
                return value - rate * mean / (jnp.sqrt(variance_scale * variance) + 1e-8)

            return (tree.map(move, net, means, variances), means, variances), None

        zeros = tree.map(jnp.zeros_like, start)
        (trained, _, _), _ = lax.scan(adam_step, (start, zeros, zeros), jnp.arange(problem.epochs * len(xs)))
        return tree.map(jnp.matrix_transpose, trained)

    member_axis = 1 if problem.ownRows else None
    fit_all = jax.jit(jax.vmap(fit, (0, member_axis, member_axis)))
    return lambda: tree.map(np.asarray, fit_all(problem.layers, *batches(problem)))


def predict(problem):
    def average(x):
        if problem.merged:
            return forward(problem.activation, problem.merged, x)
        return lax.map(lambda net: forward(problem.activation, net, x), problem.layers).mean(0)

    def in_cache_sized_chunks(x):
        chunk_rows = 250 if problem.merged else 1000
        return lax.map(average, x.reshape(-1, chunk_rows, problem.inputs)).ravel()

    compiled = jax.jit(average if problem.rowByRow else in_cache_sized_chunks)
    return lambda x: np.asarray(compiled(x))


def squared_norms(vectors):
    return (vectors * vectors).sum(1)


def distances(problem):
    @jax.jit
    def compiled(vectors, centres):
        return squared_norms(vectors)[:, None] + squared_norms(centres) - 2 * vectors @ centres.T

    on_device = jnp.asarray(problem.vectors), jnp.asarray(problem.centres)
    return lambda: np.asarray(compiled(*on_device))


def kmeans(problem):
    @jax.jit
    def compiled(vectors, start):
        def lloyd_step(_, centres):
            nearest = jnp.argmax(vectors @ centres.T - squared_norms(centres) / 2, axis=1)
            assigned = jax.nn.one_hot(nearest, len(centres)).T
            return assigned @ vectors / assigned.sum(1, keepdims=True)

        return lax.fori_loop(0, problem.iterations, lloyd_step, start)

    return lambda: np.asarray(compiled(problem.vectors, problem.centres))
