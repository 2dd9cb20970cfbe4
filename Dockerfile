# One image for the master, the workers and the job, so that their Spark and Python always match.
# Any Debian 12 with Python 3.11 and its venv module will do as a base.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
# Index settings may hold a password. They exist in this stage only, which is not part of the image.
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
ARG PIP_TRUSTED_HOST
ARG PIP_CERT
WORKDIR /source
COPY pyproject.toml constraints.txt scripts/requirements ./
RUN python3 -m venv /opt/venv && python3 requirements > requirements.txt \
    && /opt/venv/bin/pip install --quiet --no-cache-dir --constraint constraints.txt --requirement requirements.txt
COPY README.md ./
COPY cluster_lib cluster_lib
RUN /opt/venv/bin/pip install --quiet --no-cache-dir --no-deps .

FROM ${BASE_IMAGE}
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/venv /opt/venv
COPY jobs /opt/cluster-lib/jobs
COPY conf /opt/cluster-lib/conf
# Hadoop needs a name for the user. With the ids of the host's user, that user owns the runs.
ARG USER_ID=1000
ARG GROUP_ID=1000
RUN groupadd --non-unique --gid ${GROUP_ID} spark \
    && useradd --non-unique --no-log-init --uid ${USER_ID} --gid spark --create-home spark
ENV PATH=/opt/venv/bin:$PATH PYSPARK_PYTHON=/opt/venv/bin/python
USER spark
WORKDIR /data
