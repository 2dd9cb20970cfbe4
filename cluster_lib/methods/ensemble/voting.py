"""Labels for any row: the kept members vote, unless the row's atom is beyond doubt."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.nearest import nearest_centre
from cluster_lib.methods.ensemble.coassociation import Coassociation

# An atom answers by itself if all its sample rows vote for its group, with this mean confidence.
SETTLED_CONFIDENCE = 0.8
# The voters travel inside tasks, which Spark Connect caps at 128 MiB.
VOTER_BYTES = 48 * 2**20


@dataclass(frozen=True)
class Vote:
    atom_centres: Floats
    atom_groups: Ints
    atom_confidence: Floats
    """NaN where the members must vote."""
    reach: float
    voter_starts: Ints
    voter_centres: Floats
    ballot_starts: Ints
    ballot_groups: Ints
    ballot_weights: Floats
    """A sparse table, voters' clusters x groups: the weight that a cluster's rows cast for each group."""

    def assign(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        atoms, squared_distances = nearest_centre(points, self.atom_centres)
        groups, confidence = self.atom_groups[atoms], self.atom_confidence[atoms]
        doubtful = np.isnan(confidence)
        if doubtful.any():
            voters, rows = np.split(self.voter_centres, self.voter_starts[1:]), points[doubtful]
            groups[doubtful], confidence[doubtful] = self.count(
                [nearest_centre(rows, one)[0] for one in voters]
            )
        return groups, confidence, np.sqrt(squared_distances) / self.reach

    def count(self, labels_by_voter: list[Ints]) -> tuple[Ints, Floats]:
        clusters = np.column_stack(labels_by_voter) + self.voter_starts
        ballots = (self.ballot_starts, self.ballot_groups, self.ballot_weights)
        return _count_ballots(clusters, ballots, int(self.atom_groups.max()) + 1)


def prepare_vote(
    coassociation: Coassociation, kept: list[int], atom_groups: Ints, reach: float
) -> tuple[Vote, Ints]:
    """The vote, and the groups that it gives the sample."""
    pool = coassociation.pool
    atoms, k = pool.atoms, int(atom_groups.max()) + 1
    within_budget = np.cumsum([pool.members[index].centres.nbytes for index in kept]) <= VOTER_BYTES
    kept = kept[: max(1, within_budget.sum())]
    voters = [pool.members[index] for index in kept]
    to_groups = csr_array((np.ones(len(atom_groups)), (np.arange(len(atom_groups)), atom_groups)))
    ballots = vstack(
        [diags_array(coassociation.cluster_weights[i]) @ coassociation.shares[i] @ to_groups for i in kept],
        format="csr",
    )
    vote = Vote(
        atoms.centres,
        atom_groups,
        np.full(len(atom_groups), np.nan),
        reach,
        np.cumsum([0] + [len(voter.centres) for voter in voters[:-1]]),
        np.vstack([voter.centres for voter in voters]),
        ballots.indptr,
        ballots.indices,
        ballots.data,
    )
    voted, confidence = vote.count([voter.labels for voter in voters])
    mean_confidence = np.bincount(atoms.labels, confidence) / np.bincount(atoms.labels)
    if len(np.unique(voted)) < k:  # the vote would empty a group, so the atoms decide alone
        return replace(vote, atom_confidence=mean_confidence), atom_groups[atoms.labels]
    unanimous = np.bincount(atoms.labels, voted != atom_groups[atoms.labels]) == 0
    settled = unanimous & (mean_confidence > SETTLED_CONFIDENCE)
    return replace(vote, atom_confidence=np.where(settled, mean_confidence, np.nan)), voted


@kernel
def _count_ballots(clusters: Ints, ballots: tuple[Ints, Ints, Floats], k: int) -> tuple[Ints, Floats]:
    starts, groups, weights = ballots
    winners, shares = np.empty(len(clusters), np.int64), np.empty(len(clusters))
    totals = np.empty(k)
    for row in range(len(clusters)):
        totals[:] = 0
        for cluster in clusters[row]:
            for entry in range(starts[cluster], starts[cluster + 1]):
                totals[groups[entry]] += weights[entry]
        winners[row] = totals.argmax()
        shares[row] = totals[winners[row]] / totals.sum()
    return winners, shares
