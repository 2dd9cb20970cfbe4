"""Many k-means members, incremental selection, a weighted co-association graph and recursive Ncut."""
