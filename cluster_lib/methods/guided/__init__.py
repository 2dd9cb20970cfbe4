"""Matrix factorisation of a landmark embedding, steered by people's groupings of small subsets."""
