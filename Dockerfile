ARG BASE=python:3.11-slim

FROM $BASE AS build
RUN python -m venv /opt/descentlab
ENV PATH=/opt/descentlab/bin:$PATH
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY backend backend
COPY frontend frontend
RUN pip install --no-cache-dir --constraint constraints.txt ".[cluster]"
# For this machine's processor. A start on the same kind copies them; any other compiles its own.
RUN DESCENTLAB_CACHE_DIR=/opt/descentlab/share/descentlab python -c \
    "from descentlab.engine.warmup import warm_up; warm_up('float32'); warm_up('float64')"

FROM $BASE
RUN useradd --uid 10001 --home-dir /data --no-create-home lab \
    && install -d -o lab -g lab -m 700 /data
COPY --from=build /opt/descentlab /opt/descentlab
# Listening on every address makes the server require a token.
ENV PATH=/opt/descentlab/bin:$PATH \
    DESCENTLAB_HOST=0.0.0.0 \
    DESCENTLAB_PORT=8000 \
    DESCENTLAB_NO_OPEN=1 \
    DESCENTLAB_DATA_DIR=/data \
    DESCENTLAB_CACHE_DIR=/data/cache
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', os.environ['DESCENTLAB_PORT']); c.request('GET', '/api/health'); assert c.getresponse().status == 200"]
CMD ["descentlab"]
