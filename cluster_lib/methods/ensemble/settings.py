"""The ensemble's settings, and the two recipes behind `recipe`."""

from dataclasses import dataclass, replace
from typing import Literal

from cluster_lib.settings import PointSettings

# Beyond this k, members and cuts are dear, and a smaller pool does as well.
MANY_CLUSTERS = 100


@dataclass(frozen=True, kw_only=True)
class EnsembleSettings(PointSettings):
    pass


@dataclass(frozen=True)
class Recipe:
    pool_size: int
    fine_members: bool
    """Members have many more than k clusters, so that their union can follow any shape."""
    lloyd_steps: int
    similarity: Literal["fowlkes-mallows", "nmi"]
    first_members: int
    members_per_trial: int
    most_members: int
    judge: Literal["ncut", "sse"]
    cluster_weight: Literal["stability per row", "min-max stability"]
    pair_probability: Literal["gaussian", "linear"]
    eigenvectors: int
    oversplit: bool
    additions: bool
    """Rare groups, the Gaussian refinement and broad topics."""


RECIPES = {
    "default": Recipe(
        pool_size=96,
        fine_members=True,
        lloyd_steps=5,
        similarity="fowlkes-mallows",
        first_members=24,
        members_per_trial=12,
        most_members=48,
        judge="ncut",
        cluster_weight="stability per row",
        pair_probability="gaussian",
        eigenvectors=3,
        oversplit=True,
        additions=True,
    ),
    "published": Recipe(
        pool_size=16,
        fine_members=False,
        lloyd_steps=30,
        similarity="nmi",
        first_members=1,
        members_per_trial=1,
        most_members=8,
        judge="sse",
        cluster_weight="min-max stability",
        pair_probability="linear",
        eigenvectors=1,
        oversplit=False,
        additions=False,
    ),
}


def recipe_for(settings: EnsembleSettings) -> Recipe:
    recipe = RECIPES[settings.recipe]
    if recipe.fine_members and (settings.k or 0) > MANY_CLUSTERS:
        return replace(recipe, pool_size=24, first_members=12, most_members=24)
    return recipe
