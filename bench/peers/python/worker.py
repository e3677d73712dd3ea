"""`worker.py ADAPTER STARTED_AT` reads a problem as JSON, times the adapter on it, and prints the best time and the result.

An adapter has one function per kind of workload, which does the untimed set-up and returns the function to time.
"""
import base64
import importlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def decode(fields):
    if "float32" in fields:
        return np.frombuffer(base64.b64decode(fields["float32"]), np.float32).copy()
    return SimpleNamespace(**fields)


def encode(array):
    return {"float32": base64.b64encode(array.astype(np.float32).tobytes()).decode()}


def restore_shapes(problem):
    """Arrays arrive flat. A layer becomes (weights[member, input, output], biases[member, 1, output])."""
    if problem.kind in ("distances", "kmeans"):
        problem.vectors = problem.vectors.reshape(-1, problem.length)
        # scikit-learn uses the symmetry of all pairs only when it gets the same array twice.
        all_pairs = problem.kind == "distances" and problem.allPairs
        problem.centres = problem.vectors if all_pairs else problem.centres.reshape(-1, problem.length)
        return
    row_axes = (problem.members, -1) if problem.kind == "train" and problem.ownRows else (-1,)
    problem.x = problem.x.reshape(*row_axes, problem.inputs)
    problem.y = problem.y.reshape(*row_axes, 1)
    problem.layers = [
        (layer.weights.reshape(-1, layer.inputs, layer.outputs), layer.biases.reshape(-1, 1, layer.outputs))
        for layer in problem.layers
    ]
    if problem.merged:
        problem.merged = [(layer.weights.reshape(layer.inputs, -1), layer.biases) for layer in problem.merged]


def make_job(adapter, problem):
    timed = getattr(adapter, problem.kind)(problem)
    if problem.kind != "predict":
        return timed
    if not problem.rowByRow:
        return lambda: timed(problem.x)
    rows = list(problem.x[:, None])
    return lambda: [timed(row) for row in rows]


def best_run(job, protocol):
    result = job()
    runs = []
    while sum(runs) < protocol.minTotalMs or (len(runs) < protocol.minRuns and sum(runs) < protocol.maxTotalMs):
        start = time.perf_counter()
        result = job()
        runs.append((time.perf_counter() - start) * 1000)
    return min(runs), result


def cold_run(job, started_at):
    result = job()
    return time.time() * 1000 - started_at, result


def main(adapter_path, started_at):
    adapter = importlib.import_module(Path(adapter_path).stem)
    request = json.load(sys.stdin, object_hook=decode)
    problem = request.problem
    restore_shapes(problem)
    job = make_job(adapter, problem)
    is_cold = getattr(problem, "isCold", False)
    run_ms, result = cold_run(job, float(started_at)) if is_cold else best_run(job, request.protocol)
    result = result if problem.kind == "train" else np.asarray(result)
    print(json.dumps({"runMs": run_ms, "result": result}, default=encode))


main(*sys.argv[1:])
