"""Plots of results. Each takes matplotlib axes as `ax`, and returns them."""
