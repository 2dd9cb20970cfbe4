"""Co-clustering's stages, in order."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cluster_lib.errors import InputError
from cluster_lib.features.cell_sampling import CellDraw
from cluster_lib.features.cells import CellReader
from cluster_lib.features.source import Source
from cluster_lib.features.survey import Survey
from cluster_lib.journal import log, record_choice, stage
from cluster_lib.methods.cocluster.choosing_k import MOST_CHOSEN, choose_k
from cluster_lib.methods.cocluster.column_step import column_step
from cluster_lib.methods.cocluster.counts import CountScaling, fit_count_scaling
from cluster_lib.methods.cocluster.iteration import Solution, iterate, pass_over_blocks
from cluster_lib.methods.cocluster.levels import LevelScaling
from cluster_lib.methods.cocluster.model import Coclustering, RowLabeller
from cluster_lib.methods.cocluster.pilot import fit_level_scaling
from cluster_lib.methods.cocluster.results import report
from cluster_lib.methods.cocluster.row_step import row_step
from cluster_lib.methods.cocluster.settings import MOST_COLUMNS, MOST_COLUMNS_TIMES_K, CoclusterSettings
from cluster_lib.methods.cocluster.starts import STARTS, Search, cluster_columns
from cluster_lib.methods.cocluster.state import Rows
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.labels import ids_by_falling_size, warn_of_empty_clusters

# The sample has done most of the work, and a pass over all rows is dear.
FULL_PASSES, FULL_TOLERANCE = 8, 2e-4
# Rows are told apart on this many times more column clusters than are reported, as real columns vary.
FINER = 3
# A column that the sample lacks has no say in the first full pass.
UNSEEN_WEIGHT = 1e-13
COLUMN_ROUNDS = 4
REACH_QUANTILE = 0.99


def fit_cocluster(source: Source, settings: CoclusterSettings) -> Coclustering:
    with stage("sample rows"):
        reader, draw = _survey(source, settings)
        sample = draw.sample()

    with stage("scale"):
        scaling, search, k, column_k = _prepare(reader, draw, sample, settings)

    with stage("search the sample"):
        coarse = search.best(k, column_k, range(STARTS))
        fine = coarse if search.problem.block_weights else _with_finer_columns(search, coarse)

    with (
        stage("iterate over all rows"),
        source.columns.map(partial(_scaled, reader, scaling)).cached() as blocks,
    ):
        side = replace(
            fine.side,
            weights=np.where(fine.statistics.supports[:, None] > 0, fine.side.weights, UNSEEN_WEIGHT),
        )
        final = iterate(side, partial(pass_over_blocks, blocks, draw.row_count), FULL_PASSES, FULL_TOLERANCE)
        statistics = final.statistics
        if not statistics.row_sizes.any():
            raise InputError("The input changed during the fit, and no rows are left. Save it first.")

    with stage("cluster columns"):
        side = final.side if fine is coarse else coarse.side
        for _ in range(COLUMN_ROUNDS):  # the statistics are relative to the offsets of the last pass
            side, losses = column_step(replace(side, offsets=final.side.offsets), statistics)
        warn_of_empty_clusters(statistics.row_sizes)
        noise = row_step(search.rows, final.side).losses.mean(axis=1) / final.side.row_temperature
        reach = max(float(np.quantile(noise, REACH_QUANTILE)), 1.0)
        rows = RowLabeller(reader, scaling, final.side, ids_by_falling_size(statistics.row_sizes), reach)
        fitted = report(rows, side, losses, statistics.supports > 0, sample)
    return replace(fitted, footprint=Footprint(statistics.row_sizes / statistics.row_sizes.sum()))


def _survey(source: Source, settings: CoclusterSettings) -> tuple[CellReader, CellDraw]:
    gaps_unknown, names = settings.absent == "unknown", source.names
    draw_from = partial(CellDraw.of, k=settings.k or MOST_CHOSEN, seed=settings.seed)
    most_k = max(settings.k or MOST_CHOSEN, settings.column_k or 1)
    limit = min(MOST_COLUMNS, MOST_COLUMNS_TIMES_K // most_k)
    survey = Survey(
        lambda shape: CellReader(shape.width, gaps_unknown, names=names),
        draw_from,
        lambda shape: shape.check_width(limit),
    )
    return survey.run(source, settings.handle_invalid)


def _prepare(
    reader: CellReader, draw: CellDraw, sample: csr_array, settings: CoclusterSettings
) -> tuple[CountScaling | LevelScaling, Search, int, int]:
    """The scaling, the search on the scaled sample, and the numbers of clusters."""
    columns, cells = int((draw.column_cells > 0).sum()), draw.row_count * reader.width
    if np.isnan(sample.data).all():
        raise InputError("The matrix has no values: every cell is zero or unknown.")
    counts = not reader.gaps_unknown and 2 * (draw.column_cells.sum() + draw.unknown_cells) < cells
    record_choice("values", kind := "counts" if counts else "levels", f"Values: treated as {kind}")
    if counts and settings.k is None:
        raise InputError("For sparse counts, k cannot be chosen reliably. Give k.")
    distinct = int(((np.diff(draw.rows.indptr) > 0) | (not counts and not reader.gaps_unknown)).sum())
    k = settings.k or min(MOST_CHOSEN, distinct)
    column_k = settings.column_k or settings.k or min(MOST_CHOSEN, columns)
    if k > distinct:
        raise InputError(f"k is {k:,}, but there are only {distinct:,} distinct rows with values. Lower k.")
    if column_k > columns:
        raise InputError(f"columnK is {column_k:,}, but only {columns:,} columns have values. Lower columnK.")

    published, seed = settings.recipe == "published", settings.seed
    if counts:
        return *fit_count_scaling(draw, sample, min(k, column_k), published, seed), k, column_k
    scaling, search = fit_level_scaling(sample, reader.gaps_unknown, k, column_k, published, seed)
    if settings.k is None:
        k, column_k = choose_k(search, k, range(settings.column_k or 1, column_k + 1))
        record_choice("k", [k, column_k], f"k: chose {k} row clusters and {column_k} column clusters")
        if k == MOST_CHOSEN:
            log.warning("That is the most that is ever chosen. There may be more, so try giving k")
        scaling, search = fit_level_scaling(sample, reader.gaps_unknown, k, column_k, published, seed)
    return scaling, search, k, column_k


def _with_finer_columns(search: Search, coarse: Solution) -> Solution:
    count = min(FINER * coarse.side.centres.shape[1], int((coarse.statistics.supports > 0).sum()))
    side = cluster_columns(coarse.side, coarse.statistics, count, np.random.default_rng(search.seed))
    return search.settle(side, coarse.statistics, coarse.side)


def _scaled(reader: CellReader, scaling: CountScaling | LevelScaling, column: pa.Array) -> Rows:
    return scaling.scale(reader.decode(column)[0])
