"""Every step of the registry as a scikit-learn estimator.

A class is named after its step and its kind: `knn` is `KnnClassifier`, `fisher` is
`FisherSelector` and `npe_map` is `NpeMapTransformer`. `AutoClassifier` is the default method, and
`MethodClassifier` takes any method in notation. Predictors of a number are also regressors.
"""

from microsql.estimators.classifiers import AutoClassifier, MethodClassifier
from microsql.estimators.generation import build_estimator_class, list_class_signatures
from microsql.estimators.regressors import AutoRegressor, MethodRegressor

_classes: list[type] = [AutoClassifier, AutoRegressor, MethodClassifier, MethodRegressor]
_classes += map(build_estimator_class, list_class_signatures())
globals().update({cls.__name__: cls for cls in _classes})
__all__ = sorted(cls.__name__ for cls in _classes)
