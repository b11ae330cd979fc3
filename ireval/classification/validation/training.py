"""Training a copy of a model, and asking it about the items of a test part."""

from __future__ import annotations

import copy
from collections.abc import Collection
from typing import Any

import numpy as np

from ireval.classification.measures import Needs
from ireval.errors import InputError, examples
from ireval.labels.classes import find_class
from ireval.typing import Label
from ireval.util.arrays import Floats

# What a class gets from a model that was trained without it.
UNSEEN = {"predict_proba": 0.0, "decision_function": float(np.finfo(np.float64).min)}


def check_model(model: Any) -> None:
    if not (hasattr(model, "fit") and hasattr(model, "predict")) and not callable(model):
        raise InputError("the model must have fit and predict, or be a function")
    if isinstance(model, type):
        raise InputError(f"give a model, such as {model.__name__}(), and not its class")


def train_and_predict(
    model: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    wanted: Collection[Needs],
    classes: list[Label],
    notes: list[str],
) -> tuple[Any, dict[Needs, Floats]]:
    """The predicted labels, and each wanted output with a column for each of the classes."""
    if not hasattr(model, "fit"):
        if wanted:
            raise InputError(
                "a function gives only labels. For measures of scores or probabilities, give a "
                "model with fit, predict and predict_proba."
            )
        return _in_order(model(X_train, y_train, X_test), X_test), {}
    # scikit-learn's own clone also forgets what the model has already learnt.
    fresh = (
        model.__sklearn_clone__() if hasattr(model, "__sklearn_clone__") else copy.deepcopy(model)
    )
    fresh.fit(X_train, y_train)
    methods = {output: _method_for(output, fresh, classes) for output in wanted}
    answers = {
        method: _by_class(fresh, method, X_test, classes, notes) for method in set(methods.values())
    }
    outputs = {output: answers[method] for output, method in methods.items()}
    return _in_order(fresh.predict(X_test), X_test), outputs


def _method_for(output: Needs, model: Any, classes: list[Label]) -> str:
    """The method to ask, preferred as scikit-learn's roc_auc and roc_auc_ovr prefer it."""
    if output == "probabilities":
        methods = ["predict_proba"]
    elif len(classes) == 2:
        methods = ["decision_function", "predict_proba"]
    else:
        methods = ["predict_proba", "decision_function"]
    for method in methods:
        if hasattr(model, method):
            return method
    raise InputError(f"a measure needs {output}, but the model has no {' or '.join(methods)}")


def _by_class(
    model: Any, method: str, X_test: Any, classes: list[Label], notes: list[str]
) -> Floats:
    """A method's answer, with its columns moved from the model's order to that of `classes`."""
    if not hasattr(model, "classes_"):
        raise InputError(f"the fitted model needs classes_, to name the columns of {method}")
    own = list(model.classes_)
    places = [place for label in own if (place := find_class(label, classes)) is not None]
    if len(set(places)) != len(own):
        raise InputError(
            f"the model's classes_ are {examples(own)}, but those of y are {examples(classes)}"
        )
    answer = np.asarray(_in_order(getattr(model, method)(X_test), X_test), dtype=np.float64)
    if method == "decision_function":
        if len(own) > 2 and _scores_pairs(model):
            raise InputError(
                "the model scores pairs of classes: give it decision_function_shape='ovr'"
            )
        if answer.ndim == 1:  # the score of the second of two classes
            answer = np.column_stack([-answer, answer])
    if answer.shape[1:] != (len(own),):
        raise InputError(f"{method} must give a column for each of the model's classes_")
    if not np.isfinite(answer).all():
        raise InputError(f"{method} gave values that are not finite")
    if unseen := [label for place, label in enumerate(classes) if place not in places]:
        notes.append(
            f"the training part lacks {examples(unseen)}, for which every item gets "
            "a probability of 0, or the lowest score"
        )
    columns = np.full((len(answer), len(classes)), UNSEEN[method])
    columns[:, places] = answer
    return columns


def _scores_pairs(model: Any) -> bool:
    """Whether it is or holds a one-against-one SVM. With 3 classes its shape would not tell."""
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    return any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in parameters.items()
    )


def _in_order(predicted: Any, X_test: Any) -> Any:
    """Order predictions by the test part's index if they kept it, and otherwise leave them."""
    if not hasattr(predicted, "iloc"):
        return predicted
    if (
        hasattr(X_test, "iloc")
        and X_test.index.is_unique
        and set(predicted.index) == set(X_test.index)
    ):
        has_default_index = predicted.index.equals(predicted.reset_index().index)
        if not has_default_index:
            predicted = predicted.loc[X_test.index]
    return predicted.to_numpy()
