"""scikit-learn. MLPRegressor draws its own starting weights."""
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import BaggingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neural_network import MLPRegressor

# It warns on reaching max_iter, which is the point here.
warnings.simplefilter("ignore", ConvergenceWarning)

CHUNK_ROWS = 1024


def train(problem):
    def regressor(seed=None):
        return MLPRegressor(
            hidden_layer_sizes=problem.sizes[1:-1],
            activation=problem.activation,
            alpha=0,
            batch_size=problem.batchSize,
            learning_rate_init=problem.learningRate,
            max_iter=problem.epochs,
            n_iter_no_change=problem.epochs + 1,
            shuffle=False,
            random_state=seed,
        )

    def fit_members():
        if problem.ownRows:
            return [regressor(seed).fit(x, y[:, 0]) for seed, (x, y) in enumerate(zip(problem.x, problem.y))]
        used = problem.rows // problem.batchSize * problem.batchSize
        bag = BaggingRegressor(regressor(), n_estimators=problem.members, bootstrap=False, random_state=0)
        return bag.fit(problem.x[:used], problem.y[:used, 0]).estimators_

    def job():
        nets = fit_members()
        assert all(net.n_iter_ == problem.epochs for net in nets)
        return [
            (np.stack([net.coefs_[depth] for net in nets]), np.stack([net.intercepts_[depth] for net in nets]))
            for depth in range(len(problem.layers))
        ]

    return job


def load_weights(regressor, net):
    regressor.coefs_, regressor.intercepts_ = map(list, zip(*net))


def predict(problem):
    # An estimator must be fitted before it predicts, even if its weights are then replaced.
    few_rows = problem.x[:50], problem.y[:50, 0]
    if problem.merged:
        width = problem.members * problem.sizes[1]
        wide = MLPRegressor(hidden_layer_sizes=[width], activation=problem.activation, max_iter=1).fit(*few_rows)
        load_weights(wide, problem.merged)
        if problem.rowByRow:
            return wide.predict
        return lambda x: np.concatenate([wide.predict(x[at : at + CHUNK_ROWS]) for at in range(0, len(x), CHUNK_ROWS)])

    regressor = MLPRegressor(hidden_layer_sizes=problem.sizes[1:-1], activation=problem.activation, max_iter=1)
    bag = BaggingRegressor(regressor, n_estimators=problem.members, bootstrap=False).fit(*few_rows)
    for member, estimator in enumerate(bag.estimators_):
        load_weights(estimator, [(weights[member], biases[member, 0]) for weights, biases in problem.layers])
    bag.estimators_features_ = [np.arange(problem.inputs)] * problem.members
    return bag.predict


def distances(problem):
    return lambda: euclidean_distances(problem.vectors, problem.centres, squared=True)


def kmeans(problem):
    def job():
        model = KMeans(problem.centreCount, init=problem.centres, n_init=1, max_iter=problem.iterations, tol=0)
        model.fit(problem.vectors)
        assert model.n_iter_ == problem.iterations
        return model.cluster_centers_

    return job
