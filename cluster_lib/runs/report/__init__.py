"""report.html: one self-contained page of bounded size."""
