# docker compose up
# DESCENTLAB_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
name: descentlab

x-container: &container
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Dask has no login and runs whatever it is sent, so it gets no port and no way out.
x-dask: &dask
  <<: *container
  profiles: [cluster]
  networks: [cluster]
  volumes: ["kernels:/data"]
  healthcheck:
    disable: true

services:
  lab:
    <<: *container
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, cluster]
    volumes: ["data:/data"]
    environment:
      DESCENTLAB_PUBLIC_URL: ${DESCENTLAB_PUBLIC_URL:-http://localhost:8000}
      DESCENTLAB_TOKEN: ${DESCENTLAB_TOKEN:-}
      DESCENTLAB_SCHEDULER: ${DESCENTLAB_SCHEDULER:-}

  scheduler:
    <<: *dask
    command: [dask, scheduler, --no-dashboard]

  worker:
    <<: *dask
    # A process for each core, at a priority that leaves the cores to live runs.
    command: [nice, -n, "19", dask, worker, "tcp://scheduler:8786", --nthreads=1, --nworkers=-1, --no-dashboard]
    depends_on: [scheduler]

networks:
  cluster:
    internal: true

volumes:
  data:
  kernels:
