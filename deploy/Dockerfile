# From the repository's top: docker build -f deploy/Dockerfile -t sunbae .
FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client tesseract-ocr-script-hang \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/sunbae
COPY constraints.txt ./
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu \
    "$(grep '^torch==' constraints.txt)+cpu"
COPY pyproject.toml README.md LICENSE query.py scheduler.py ./
COPY agent agent
COPY index index
COPY ingest ingest
COPY sunbae sunbae
RUN pip install --no-cache-dir -c constraints.txt . \
    && useradd --create-home sunbae \
    && install -d -o sunbae -m 700 /data
USER sunbae
ENV SUNBAE_HOME=/data/home XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/api/health')"]
ENTRYPOINT ["sunbae"]
CMD ["serve", "--host", "0.0.0.0"]
