"""pyspark.ml estimators and models: thin wrappers around the methods, with saving and loading."""
