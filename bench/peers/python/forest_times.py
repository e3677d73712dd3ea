"""python forest_times.py FILE.csv TARGET TASK

Prints, as JSON, the best milliseconds that scikit-learn's default random forest takes to train on the first fold and to
answer one row.
"""
import json
import sys
import timeit

from default_models import folds, models

(x, y), _ = next(folds(*sys.argv[1:]))
forest = models(sys.argv[3])["random forest"]
train_ms = 1000 * min(timeit.repeat(lambda: forest.fit(x, y), number=1, repeat=5))
row_ms = 1000 * min(timeit.repeat(lambda: forest.predict(x[:1]), number=1, repeat=100))
print(json.dumps({"trainMs": train_ms, "rowMs": row_ms}))
