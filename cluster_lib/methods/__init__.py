"""One folder per method, one module per stage. No pyspark and no I/O here."""
