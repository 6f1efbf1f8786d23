# An image for cluster/kuberay.yaml. In the clone:
#     docker build --file cluster/Dockerfile --tag optimistree .
FROM python:3.11-slim-bookworm

COPY pyproject.toml README.md LICENSE /source/
COPY app /source/app
COPY engine /source/engine
COPY games /source/games
COPY workers /source/workers
RUN pip install --no-cache-dir "/source[cluster]" && rm -rf /source

RUN useradd --create-home --uid 1000 ray
USER 1000
WORKDIR /home/ray
# Unless it finds this file, a head asks the cloud metadata addresses where it is running.
RUN echo "{}" >ray_bootstrap_config.yaml
# With usage statistics off, Ray still sends one report to say so, here to nowhere.
ENV RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=nowhere

# The image holds no compiled kernels, since they are for one model of processor.
CMD ["optimistree", "gtp"]
