# Build from the project's root: docker build -f deploy/Dockerfile -t puente-studio .
FROM python:3.11-slim AS build
RUN python -m venv /opt/puente
WORKDIR /source
COPY requirements.txt .
RUN /opt/puente/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/puente/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home puente
COPY --from=build /opt/puente /opt/puente
ENV PATH=/opt/puente/bin:$PATH PYTHONUNBUFFERED=1 STUDIO_PRODUCTION=true
USER 10001
WORKDIR /home/puente
EXPOSE 8000
CMD ["puente", "serve", "--host", "0.0.0.0", "--port", "8000"]
