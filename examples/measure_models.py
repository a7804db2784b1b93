"""Measure models.csv: the accuracy of 20 classifiers on 100 small tasks, 4 times each.

    python examples/measure_models.py > examples/models.csv

Each task is cut from a data set bundled with scikit-learn, by keeping a few of its columns and,
for the digits, a few of its classes. One trial fits a model to 80 random cases, and scores it on
the rest. The data sets are the UCI Machine Learning Repository's handwritten digits (Alpaydin and
Kaynak), wine (Forina and others) and Wisconsin breast cancer (Wolberg, Street and Mangasarian).
"""

import csv
import sys
import warnings

import numpy as np
from sklearn import datasets
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

TRAINING_CASES = 80
REPLICATES = 4
MODELS = {
    "logistic-0.01": LogisticRegression(C=0.01),
    "logistic-1": LogisticRegression(C=1),
    "logistic-100": LogisticRegression(C=100),
    "ridge": RidgeClassifier(),
    "perceptron": Perceptron(),
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1),
    "svm-linear": SVC(kernel="linear"),
    "svm-cubic": SVC(kernel="poly"),
    "svm-rbf-0.1": SVC(C=0.1),
    "svm-rbf-1": SVC(C=1),
    "svm-rbf-10": SVC(C=10),
    "knn-1": KNeighborsClassifier(1),
    "knn-7": KNeighborsClassifier(7),
    "centroid": NearestCentroid(),
    "bayes-normal": GaussianNB(var_smoothing=0.01),
    "bayes-binary": BernoulliNB(),
    "stump": DecisionTreeClassifier(max_depth=1),
    "tree": DecisionTreeClassifier(),
    "forest": RandomForestClassifier(15),
    "extra-trees": ExtraTreesClassifier(15),
}


def tasks(rng):
    """Yield each task's data set, name, inputs and labels."""
    for source, load, count, widest in (
        ("digits", datasets.load_digits, 60, 40),
        ("wine", datasets.load_wine, 20, 8),
        ("cancer", datasets.load_breast_cancer, 20, 12),
    ):
        inputs, labels = load(return_X_y=True)
        for number in range(1, count + 1):
            classes = rng.permutation(np.unique(labels))[: rng.integers(3, 7)]
            cases = np.isin(labels, classes)
            varied = np.flatnonzero(inputs[cases].std(axis=0) > 0)
            kept = rng.permutation(varied)[: rng.integers(max(2, widest // 5), widest + 1)]
            yield source, f"{source}-{number}", inputs[cases][:, kept], labels[cases]


def trial(model, inputs, labels, rng):
    """Return the model's accuracy, in percent, on a fresh random split."""
    train, test = np.split(rng.permutation(len(labels)), [TRAINING_CASES])
    spread = inputs[train].std(axis=0)
    scaled = (inputs - inputs[train].mean(axis=0)) / np.where(spread > 0, spread, 1)
    model = clone(model)
    if "random_state" in model.get_params():
        model.set_params(random_state=int(rng.integers(2**31)))
    return 100 * np.mean(
        model.fit(scaled[train], labels[train]).predict(scaled[test]) == labels[test]
    )


def main():
    warnings.simplefilter("ignore")  # Some models fit some tasks badly, which is the point.
    rng = np.random.default_rng(0)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["source", "task", "model", "accuracy"])
    for source, task, inputs, labels in tasks(rng):
        for name, model in MODELS.items():
            for _ in range(REPLICATES):
                out.writerow([source, task, name, f"{trial(model, inputs, labels, rng):.1f}"])


if __name__ == "__main__":
    main()
