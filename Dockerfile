FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/wmscout \
 && /opt/wmscout/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/wmscout /opt/wmscout
RUN useradd --system --uid 10001 --home-dir /data wmscout && install -d -m 0700 -o wmscout /data
USER wmscout
ENV PATH=/opt/wmscout/bin:$PATH WMSCOUT_DATA_DIR=/data WMSCOUT_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["wmscout"]
CMD ["run", "--host", "0.0.0.0"]
