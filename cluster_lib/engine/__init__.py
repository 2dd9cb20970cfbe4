"""The small interface that methods run on, with a Spark and an in-memory implementation."""
