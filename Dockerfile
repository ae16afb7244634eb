# Debian and not Alpine, since Temporal's native bridge needs glibc.
FROM node:24-bookworm-slim AS build
WORKDIR /opt/tidegate
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run prepare && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
# For the sync from Git, over https and ssh.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/tidegate
COPY --from=build /opt/tidegate/node_modules node_modules
COPY --from=build /opt/tidegate/package.json package.json
COPY --from=build /opt/tidegate/bin bin
COPY --from=build /opt/tidegate/migrations migrations
COPY --from=build /opt/tidegate/dist dist
RUN chmod -R a+rX package.json migrations bin && chmod a+x bin/tidegate.js \
  && ln -s /opt/tidegate/bin/tidegate.js /usr/local/bin/tidegate

ENV NODE_ENV=production
# The base image's user "node". Kubernetes can tell only from a number that it is not root.
USER 1000:1000
EXPOSE 8080 4320
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s CMD ["tidegate", "ready"]
ENTRYPOINT ["tidegate"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
