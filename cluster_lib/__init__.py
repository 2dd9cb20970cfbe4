"""Clustering on Apache Spark.

Exports are lazy, because executors import this package whenever they unpickle a kernel.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cluster_lib.errors import InputError as InputError
    from cluster_lib.ml.cocluster import CoClustering as CoClustering
    from cluster_lib.ml.cocluster import CoClusteringModel as CoClusteringModel
    from cluster_lib.ml.ensemble import EnsembleClustering as EnsembleClustering
    from cluster_lib.ml.ensemble import EnsembleClusteringModel as EnsembleClusteringModel
    from cluster_lib.ml.guided import GuidedClustering as GuidedClustering
    from cluster_lib.ml.guided import GuidedClusteringModel as GuidedClusteringModel
    from cluster_lib.ml.tree import TreeClustering as TreeClustering
    from cluster_lib.ml.tree import TreeClusteringModel as TreeClusteringModel

__version__ = "0.1.0"

_MODULE_OF = {
    "CoClustering": "ml.cocluster",
    "CoClusteringModel": "ml.cocluster",
    "EnsembleClustering": "ml.ensemble",
    "EnsembleClusteringModel": "ml.ensemble",
    "GuidedClustering": "ml.guided",
    "GuidedClusteringModel": "ml.guided",
    "TreeClustering": "ml.tree",
    "TreeClusteringModel": "ml.tree",
    "InputError": "errors",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
