"""The values that options take, where `--help` can read them without importing the library."""

FORMATS = ("table", "tsv", "csv", "json", "markdown", "latex")
ORDERS = ("score", "rank", "ascending")
TIES = ("id", "best", "worst")
DUPLICATES = ("error", "best")
TESTS = ("t", "randomisation", "bootstrap", "wilcoxon", "sign", "tukey")
CORRECTIONS = ("holm", "bonferroni", "bh", "none")
LAYOUTS = ("long", "raters", "counts")
SCALES = ("nominal", "ordinal", "interval")
MAJORITY_TIES = ("drop", "lowest", "highest", "random", "error")
MERGES = ("majority", "mean", "median")
PLOTS = ("intervals", "differences", "cutoffs", "precision-recall")
