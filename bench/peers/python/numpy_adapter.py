"""NumPy by hand, the fastest native way to predict a single row."""
import numpy as np


def predict(problem):
    (hidden_weights, hidden_biases), (last_weights, last_biases) = problem.merged

    def forward(x):
        hidden = x @ hidden_weights
        hidden += hidden_biases
        np.tanh(hidden, out=hidden)
        return hidden @ last_weights + last_biases

    return forward
