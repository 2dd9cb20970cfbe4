"""The tree method's stages, in order."""

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample
from cluster_lib.errors import InputError
from cluster_lib.journal import record_choice, stage
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.tree.choosing_k import choose_k
from cluster_lib.methods.tree.cutting import cut_tree
from cluster_lib.methods.tree.hierarchy import MOST_LEVELS, build_hierarchy, clusters_of_pieces
from cluster_lib.methods.tree.joining import join_spheres
from cluster_lib.methods.tree.model import Tree
from cluster_lib.methods.tree.plan import make_plan
from cluster_lib.methods.tree.published_mcut import published_log_values
from cluster_lib.methods.tree.settings import TreeSettings
from cluster_lib.methods.tree.shuffles import shrink_all_spheres
from cluster_lib.methods.tree.stored_rows import store_rows
from cluster_lib.methods.tree.voting import adjacency, vote


def fit_tree(points: Blocks[Floats], sample: Sample, settings: TreeSettings) -> Tree:
    published = settings.recipe == "published"

    with stage("draw hyperspheres"):
        plan = make_plan(points, sample, settings)
        record_choice("hyperspheres", len(plan.spheres), f"Hyperspheres: {len(plan.spheres):,}")

    with stage("grow and shrink trees"):
        spheres = shrink_all_spheres(points, plan)
        if sum(len(shrunk.nodes.masses) for shrunk in spheres) < (settings.k or 1):
            raise InputError("The input changed during the fit, and too few rows are left. Save it first.")

    with stage("bridge"):
        nodes, graph = join_spheres(spheres, plan.unit)

    with stage("cut"):
        k = settings.k or choose_k(nodes, graph)
        if settings.k is None:
            record_choice("k", k, f"k: chose {k}")
        splits = cut_tree(
            graph, max(k, MOST_LEVELS), k, published_log_values(graph.tree) if published else None
        )
        clusters, links = clusters_of_pieces(splits.parents, k), adjacency(graph)
        pieces = splits.pieces if published else vote(links, splits.pieces, clusters)
        hierarchy, leaves = build_hierarchy(splits, pieces, graph.masses)

    with stage("store rows"):
        stored = store_rows(nodes, links, leaves, clusters[pieces], sample)
    return Tree(k, settings.noise, hierarchy, stored)
