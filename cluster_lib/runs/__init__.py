"""A job from files to a finished run folder."""
