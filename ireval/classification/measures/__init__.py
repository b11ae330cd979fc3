"""The measures of classifiers, and how their intervals and tests are made."""
