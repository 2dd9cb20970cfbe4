"""The ensemble's stages, in order."""

import logging

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample
from cluster_lib.errors import listing
from cluster_lib.journal import record_choice, stage
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.ensemble.agreement import measure_agreement
from cluster_lib.methods.ensemble.census import Cells, draw_cells, take_census
from cluster_lib.methods.ensemble.choosing_k import choose_k, places_for_islands
from cluster_lib.methods.ensemble.coassociation import Coassociation, weigh_clusters
from cluster_lib.methods.ensemble.heat_map import draw_heat_map
from cluster_lib.methods.ensemble.members import train_pool
from cluster_lib.methods.ensemble.mixture import Mixture
from cluster_lib.methods.ensemble.model import Ensemble
from cluster_lib.methods.ensemble.ncut import SIZE_FLOOR
from cluster_lib.methods.ensemble.rare_groups import LEAST_ROWS, MAINLAND, Islands, find_islands
from cluster_lib.methods.ensemble.refinement import refine
from cluster_lib.methods.ensemble.selection import select_members
from cluster_lib.methods.ensemble.settings import EnsembleSettings, Recipe, recipe_for
from cluster_lib.methods.ensemble.topics import broad_topics
from cluster_lib.methods.ensemble.voting import Vote, prepare_vote

# With no k, a group is rare by the standard of this many clusters.
TYPICAL_K = 10


def fit_ensemble(points: Blocks[Floats], sample: Sample, settings: EnsembleSettings) -> Ensemble:
    recipe, seed = recipe_for(settings), settings.seed

    with stage("find rare groups"):
        cells = draw_cells(sample, seed)
        census = take_census(points, cells, seed) if recipe.additions and settings.k != 1 else None
        most_rows = SIZE_FLOOR * sample.row_count / (settings.k or TYPICAL_K)
        islands = find_islands(cells, census, most_rows) if census else None
        mainland = _mainland(sample, cells, islands, settings.k) if islands else sample

    with stage("train members"):
        pool = train_pool(points, mainland.tempered(), settings.k, recipe, seed)

    with stage("weigh co-association"):
        agreement = measure_agreement(pool, recipe)
        coassociation = weigh_clusters(pool, agreement.stability, recipe)

    with stage("select members and cut"):
        k, islands = _share_out(coassociation, settings.k, islands, recipe)
        kept, atom_groups = select_members(coassociation, agreement.similarity, k, recipe)
        record_choice("members", len(kept), f"Members: kept {len(kept)} of {recipe.pool_size}")

    with stage("refine"):
        labeller: Vote | Mixture
        labeller, groups = prepare_vote(coassociation, kept, atom_groups, cells.reach)
        if recipe.additions and (
            refined := refine(pool.sample, groups, seed) or broad_topics(pool.sample, groups, seed)
        ):
            labeller, groups = refined
        borders = "Gaussian mixture" if isinstance(labeller, Mixture) else "vote"
        record_choice("borders", borders, f"Borders: drawn by {borders}")

    sizes = np.r_[np.bincount(groups, mainland.weights), islands.sizes if islands else []]
    return Ensemble(sizes, labeller, islands, cells.reach, draw_heat_map(coassociation, atom_groups))


def _mainland(sample: Sample, cells: Cells, islands: Islands, k: int | None) -> Sample:
    """The sample without islands and lone wild rows, which would only distract the members."""
    lone_wild = cells.wild(sample.rows) & (sample.weights < LEAST_ROWS * sample.weights.min())
    mainland = sample[(islands.locate(sample.rows)[0] == MAINLAND) & ~lone_wild]
    return mainland if len(mainland) >= (k or 1) else sample


def _share_out(
    coassociation: Coassociation, k: int | None, islands: Islands | None, recipe: Recipe
) -> tuple[int, Islands | None]:
    """How many clusters the consensus gets, and the islands that get the others."""
    found = len(islands.sizes) if islands else 0
    if k is None:
        places = found
        k = choose_k(coassociation, recipe) + places
        record_choice("k", k, f"k: chose {k}")
    else:
        places = places_for_islands(coassociation, k, found, recipe) if found else 0
    if islands and found:
        rows = [round(size) for size in islands.sizes]
        message = f"Rare groups: {places} of {found} got a cluster (rows: {listing(rows)})"
        if places < found:
            message += f". Raise k by {found - places} to give the others one too"
        value = {"withCluster": rows[:places], "without": rows[places:]}
        record_choice("rareGroups", value, message, logging.WARNING if places < found else logging.INFO)
    return k - places, islands.heaviest(places) if islands and places else None
