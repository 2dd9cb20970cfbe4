"""spark-submit jobs/cluster.py ensemble INPUT --out RUN: takes the same arguments as `cluster-lib`."""

import sys

from cluster_lib.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
