"""python default_models.py FILE.csv TARGET TASK [IGNORED ...]

Prints the three-fold loss of scikit-learn's four default models as JSON. Gaps get the median and an indicator,
text is one-hot, and the MLP and the linear model get scaled inputs and targets.
"""
import csv
import json
import sys
import warnings

import numpy as np
from sklearn import ensemble, linear_model, neural_network
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

warnings.simplefilter("ignore")  # the default MLP often stops at its limit of epochs


def parsed(cells: list[str]) -> list[float] | list[str]:
    try:
        return [np.nan if cell in ("", "NA") else float(cell) for cell in cells]
    except ValueError:
        return cells


def models(task: str) -> dict:
    def scaled(model):
        model = make_pipeline(StandardScaler(), model)
        return TransformedTargetRegressor(model, transformer=StandardScaler()) if task == "regression" else model

    kind = "Regressor" if task == "regression" else "Classifier"
    return {
        "random forest": getattr(ensemble, f"RandomForest{kind}")(random_state=0),
        "gradient boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=0),
        "MLP": scaled(getattr(neural_network, f"MLP{kind}")(random_state=0)),
        "linear": scaled(linear_model.Ridge() if task == "regression" else linear_model.LogisticRegression()),
    }


def loss(model, x: np.ndarray, y: np.ndarray) -> float:
    if not hasattr(model, "predict_proba"):
        return np.sqrt(np.mean((model.predict(x) - y) ** 2))
    right = (model.predict_proba(x) * (y[:, None] == model.classes_)).sum(axis=1)
    return -np.mean(np.log(np.maximum(right, 1e-15)))


def folds(path: str, target: str, task: str, *ignored: str):
    """Yields the encoded inputs and the targets of each fold: to train on, then to test on."""
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    columns = {name: [row[place] for row in rows] for place, name in enumerate(header) if name not in ignored}
    labels = columns.pop(target)
    y = np.array(parsed(labels) if task == "regression" else labels)
    is_known = np.array([label not in ("", "NA") for label in labels])
    inputs = [parsed(cells) for cells in columns.values()]
    is_text = np.array([isinstance(cells[0], str) for cells in inputs])
    x = np.array(inputs, dtype=object).T
    for fold in range(3):
        is_test = np.arange(len(y)) % 3 == fold
        train, test = is_known & ~is_test, is_known & is_test
        encoder = ColumnTransformer([
            ("numbers", SimpleImputer(strategy="median", add_indicator=True), ~is_text),
            ("text", OneHotEncoder(handle_unknown="ignore", sparse_output=False), is_text),
        ]).fit(x[train])
        yield (encoder.transform(x[train]), y[train]), (encoder.transform(x[test]), y[test])


if __name__ == "__main__":
    splits = list(folds(*sys.argv[1:]))
    print(json.dumps({
        name: np.mean([loss(model.fit(*train), *test) for train, test in splits])
        for name, model in models(sys.argv[3]).items()
    }))
