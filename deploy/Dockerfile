# Build from the project's root: docker build -f deploy/Dockerfile -t puente-studio .
FROM python:3.11-slim AS build
RUN python -m venv /opt/puente
WORKDIR /source
COPY requirements.lock deploy/build.lock ./
RUN /opt/puente/bin/pip install --no-cache-dir --require-hashes -r requirements.lock
# The build tools stay outside /opt/puente, and so outside the image.
RUN pip install --no-cache-dir --require-hashes -r build.lock
COPY . .
RUN pip wheel --no-index --no-deps --no-build-isolation --wheel-dir /wheels .
RUN /opt/puente/bin/pip install --no-index /wheels/*.whl

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home puente
COPY --from=build /opt/puente /opt/puente
ENV PATH=/opt/puente/bin:$PATH PYTHONUNBUFFERED=1 STUDIO_PRODUCTION=true
USER 10001
WORKDIR /home/puente
EXPOSE 8000
CMD ["puente", "serve", "--host", "0.0.0.0", "--port", "8000"]
