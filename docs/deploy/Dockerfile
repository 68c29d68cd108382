# From the project's top folder: docker build -f docs/deploy/Dockerfile -t sheaf .

FROM python:3.15-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY data data
COPY harvest harvest
COPY index index
COPY render render
COPY schedules schedules
COPY serve serve
RUN python -m venv /opt/sheaf && /opt/sheaf/bin/pip install --no-cache-dir ".[cluster]"

FROM python:3.15-slim
# The fonts are for PDFs that embed none. Add tesseract-ocr-LANGUAGE for each language of your scans.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-dejavu-core tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data sheaf \
    && install -d -o sheaf -g sheaf -m 700 /data /backups
COPY --from=build /opt/sheaf /opt/sheaf
ENV PATH=/opt/sheaf/bin:$PATH SHEAF_HOME=/data SQLITE_TMPDIR=/data SHEAF_HOST=0.0.0.0
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=1m \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["sheaf"]
CMD ["serve"]
