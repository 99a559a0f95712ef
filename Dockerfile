# The didactyl command, with its home in the volume /data. See docs/server.md.
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN node apps/daemon/from-source.mjs --prepare \
  && node_modules/.bin/pnpm --filter didactyl pack --out /packed/didactyl.tgz

FROM node:24-bookworm-slim
COPY --from=build /packed/didactyl.tgz /tmp/
# A published port cannot reach the container's loopback, so a new volume starts with a config that binds every address.
RUN npm install --global /tmp/didactyl.tgz \
  && npm cache clean --force \
  && install -d -m 700 /data \
  && echo '{ "http": { "host": "0.0.0.0" } }' > /data/config.json \
  && chmod 600 /data/config.json \
  && chown -R 1000:1000 /data

# The image's own user, node.
USER 1000:1000
ENV DIDACTYL_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8484
# run.json has the port in use, and 127.0.0.1 with that port always passes the Host check.
HEALTHCHECK --start-period=30s --timeout=10s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${require(`${process.env.DIDACTYL_HOME}/run.json`).port}/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["didactyl"]
CMD ["start", "--log", "json"]
