"""Spanning trees per hypersphere, shrunk, bridged and cut into a hierarchy."""
