"""Objectives to calibrate the callback on. None shares a data set with those of tuning.py."""

import functools

import numpy as np
from sklearn import datasets, kernel_approximation, linear_model, neighbors, svm, tree
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.preprocessing import PolynomialFeatures, scale

_MAKERS = {
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "moons": lambda: datasets.make_moons(400, noise=0.3, random_state=0),
    "clusters": lambda: datasets.make_classification(
        500, 12, n_informative=6, n_classes=3, random_state=0
    ),
    "friedman1": lambda: datasets.make_friedman1(300, 8, noise=1, random_state=0),
    "friedman3": lambda: datasets.make_friedman3(300, noise=0.1, random_state=0),
}


@functools.cache
def _data(name: str):
    X, y = _MAKERS[name]()
    return scale(X), scale(y) if y.dtype.kind == "f" else y


def _error(model, X, y) -> float:
    return 1 - max(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]), -1)


def nu_vectors(trial, X, y):
    model = svm.NuSVR(
        nu=trial.suggest_float("nu", 0.05, 1),
        C=trial.suggest_float("C", 1e-2, 1e2, log=True),
        gamma=trial.suggest_float("gamma", 1e-3, 10, log=True),
        max_iter=1000,
    )
    return _error(model, X, y)


def elastic_net(trial, X, y):
    X = PolynomialFeatures(trial.suggest_int("degree", 1, 3)).fit_transform(X[:, :5])
    alpha, ratio = trial.suggest_float("alpha", 1e-5, 1, log=True), trial.suggest_float("l1", 0, 1)
    return _error(linear_model.ElasticNet(alpha, l1_ratio=ratio, max_iter=50), X, y)


def boosting(trial, X, y):
    model = GradientBoostingRegressor(
        n_estimators=6,
        learning_rate=trial.suggest_float("rate", 0.01, 1, log=True),
        max_depth=trial.suggest_int("depth", 1, 6),
        subsample=trial.suggest_float("subsample", 0.3, 1),
        min_samples_leaf=trial.suggest_int("leaf", 1, 40, log=True),
        random_state=0,
    )
    return _error(model, X, y)


def fourier_ridge(trial, X, y):
    gamma, alpha = (trial.suggest_float(name, 1e-4, 1e2, log=True) for name in ("gamma", "alpha"))
    count = trial.suggest_int("components", 5, 100, log=True)
    features = kernel_approximation.RBFSampler(gamma=gamma, n_components=count, random_state=0)
    kind = linear_model.Ridge if y.dtype.kind == "f" else linear_model.RidgeClassifier
    return _error(kind(alpha), features.fit_transform(X), y)


def classification_tree(trial, X, y):
    model = tree.DecisionTreeClassifier(
        criterion=trial.suggest_categorical("criterion", ["gini", "entropy"]),
        max_leaf_nodes=trial.suggest_int("leaves", 2, 64, log=True),
        min_samples_split=trial.suggest_float("split", 0.005, 0.5, log=True),
        min_impurity_decrease=trial.suggest_float("decrease", 1e-5, 0.3, log=True),
        random_state=0,
    )
    return _error(model, X, y)


def nearest_regression(trial, X, y):
    scales = [trial.suggest_float(f"scale {at}", 0.01, 1, log=True) for at in range(4)]
    model = neighbors.KNeighborsRegressor(trial.suggest_int("count", 1, 60, log=True))
    return _error(model, X[:, :4] * scales, y)


def quadratic(trial, X, y):
    kept = trial.suggest_int("columns", 2, X.shape[1])
    model = QuadraticDiscriminantAnalysis(
        reg_param=trial.suggest_float("shrink", 1e-3, 1, log=True)
    )
    return _error(model, X[:, :kept], y)


def perceptron(trial, X, y):
    """A network of one hidden layer, trained by gradient descent with momentum."""
    width, rate = trial.suggest_int("width", 2, 32), trial.suggest_float("rate", 1e-3, 3, log=True)
    decay, momentum = (
        trial.suggest_float("decay", 1e-6, 1, log=True),
        trial.suggest_float("m", 0, 1),
    )
    rng, size = np.random.default_rng(0), trial.suggest_float("start", 0.01, 3, log=True)
    weights = [size * rng.normal(size=shape) for shape in ((X.shape[1], width), width)]
    speeds, y = [0.0, 0.0], scale(y)
    for _ in range(40):
        hidden = np.tanh(X[::2] @ weights[0])
        errors = (hidden @ weights[1] - y[::2]) / len(hidden)
        slopes = X[::2].T @ (np.outer(errors, weights[1]) * (1 - hidden**2)), errors @ hidden
        for at in range(2):
            speeds[at] = momentum * speeds[at] - rate * (slopes[at] + decay * weights[at])
            weights[at] = weights[at] + speeds[at]
    return float(np.fmin(np.mean((np.tanh(X[1::2] @ weights[0]) @ weights[1] - y[1::2]) ** 2), 2))


_USES = {
    nu_vectors: ("friedman1", "friedman3"),
    elastic_net: ("friedman1", "friedman3"),
    boosting: ("friedman1",),
    fourier_ridge: ("moons", "wine", "friedman1"),
    classification_tree: ("clusters", "moons"),
    nearest_regression: ("friedman3",),
    quadratic: ("clusters",),
    perceptron: ("friedman1", "moons"),
}
MODELS = {
    f"{model.__name__} on {name}": lambda trial, model=model, name=name: model(trial, *_data(name))
    for model, names in _USES.items()
    for name in names
}
