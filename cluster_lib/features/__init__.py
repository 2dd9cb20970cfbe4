"""Columns to a matrix: decoding, unusable rows, scaling and metric. Fitted once, and saved in the model."""
