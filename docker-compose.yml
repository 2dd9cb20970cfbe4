# A Spark master, two workers and a job, on one data folder. Start them with scripts/compose.
x-spark: &spark
  image: ${IMAGE:-cluster-lib}
  init: true
  volumes:
    - ${DATA:-./data}:/data
  environment:
    # Kernels are then compiled once for all containers and runs.
    NUMBA_CACHE_DIR: /data/.kernels
    JAVA_TOOL_OPTIONS:
    SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=false

x-healthy: &healthy
  interval: 3s
  timeout: 10s
  retries: 40

x-worker: &worker
  <<: *spark
  command: >-
    spark-class org.apache.spark.deploy.worker.Worker spark://master:7077
    --cores ${WORKER_CORES:-1} --memory ${WORKER_MEMORY:-3g} --work-dir /tmp/work
  depends_on:
    master:
      condition: service_healthy
  healthcheck:
    <<: *healthy
    test: [CMD, python, -c, "import json, urllib.request as u; assert json.load(u.urlopen('http://localhost:8081/json/'))['masterurl']"]

services:
  master:
    <<: *spark
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-python:3.11-slim-bookworm}
        USER_ID: ${USER_ID:-1000}
        GROUP_ID: ${GROUP_ID:-1000}
        PIP_INDEX_URL:
        PIP_EXTRA_INDEX_URL:
        PIP_TRUSTED_HOST:
        PIP_CERT:
    command: spark-class org.apache.spark.deploy.master.Master --host master --port 7077
    ports:
      - 127.0.0.1:${MASTER_UI_PORT:-8080}:8080
    healthcheck:
      <<: *healthy
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://localhost:8080/json/')"]

  worker-1: *worker
  worker-2: *worker

  # scripts/compose run --rm job ensemble customers.csv --id customer_id --out runs/customers
  job:
    <<: *spark
    profiles: [job]
    entrypoint: >-
      spark-submit --master spark://master:7077 --driver-memory 2g --executor-memory ${WORKER_MEMORY:-3g}
      --conf spark.sql.shuffle.partitions=16 /opt/cluster-lib/jobs/cluster.py
    command: --help
    depends_on:
      worker-1:
        condition: service_healthy
      worker-2:
        condition: service_healthy
