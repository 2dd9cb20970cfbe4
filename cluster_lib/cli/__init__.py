"""The command line: arguments, the Spark session and the screen. No logic."""
