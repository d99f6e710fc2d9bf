# Any Debian image with Node 24 will do.
ARG BASE_IMAGE=docker.io/library/node:24-bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.npm \
    npm ci --ignore-scripts --prefer-offline --no-audit --no-fund \
    && node --import tsx dev/stage.ts /app

FROM ${BASE_IMAGE}
# ssh refuses to run for a UID that has no entry in /etc/passwd.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 dagspec \
    && useradd --uid 65532 --gid 65532 --create-home --no-log-init dagspec \
    && ln -s /app/dist/main.js /usr/local/bin/dagspec
COPY --from=build /app /app
USER 65532:65532
EXPOSE 8080
# tini reaps the helpers that a stopped git leaves behind.
ENTRYPOINT ["tini", "--", "dagspec"]
CMD ["operator", "--http-addr=:8080"]
