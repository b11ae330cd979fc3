"""From several raters' votes to a ground truth, their agreement, and a human baseline."""

from ireval.raters.baseline import Entropy, entropy
from ireval.raters.coefficients import Agreement, agreement
from ireval.raters.qrels.agreement import Judges, compare_qrels
from ireval.raters.qrels.merging import merge_qrels
from ireval.raters.qrels.pooling import Pool, pool
from ireval.raters.qrels.sampling import Sample, sample_queries
from ireval.raters.reading import from_counts, read_votes
from ireval.raters.summary import Summary, summarise
from ireval.raters.truth import majority, mean, median
from ireval.raters.votes import Votes
from ireval.raters.weighing import DawidSkene, dawid_skene

__all__ = [
    "Agreement",
    "DawidSkene",
    "Entropy",
    "Judges",
    "Pool",
    "Sample",
    "Summary",
    "Votes",
    "agreement",
    "compare_qrels",
    "dawid_skene",
    "entropy",
    "from_counts",
    "majority",
    "mean",
    "median",
    "merge_qrels",
    "pool",
    "read_votes",
    "sample_queries",
    "summarise",
]
