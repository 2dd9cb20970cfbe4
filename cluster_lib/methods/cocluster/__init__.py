"""Rows and columns clustered at once, with noisy ones weighted down.

Cell (i, j), in row cluster g and column cluster h, is modelled as

    background_i * offset_j  +  gain_j * centre_gh

and its squared residual counts with row_weight_i * column_weight_j. Gains and backgrounds are 1 unless the
matrix holds sparse counts.
"""
