# From the repository's root: docker build -f packaging/Dockerfile -t shichen:0.3.0 .
ARG BUILD_BASE=rust:1.95-bookworm
ARG BASE=debian:bookworm-slim

FROM $BUILD_BASE AS build
ARG PROFILE=release
ARG CARGO_OPTIONS=
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out --profile $PROFILE $CARGO_OPTIONS

FROM $BASE
RUN install -d -o 7604 -g 7604 /var/lib/shichen
# For a NATS server, or a daemon, whose certificate is from a public authority.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/shichen /usr/local/bin/
USER 7604:7604
# The admin port stays on the container's loopback until it is given an address and a token file.
ENV SHICHEN_DEFAULT__SERVER__LISTEN=:7604 STATE_DIRECTORY=/var/lib/shichen
VOLUME /var/lib/shichen
EXPOSE 7604 7605
# Either port will do, with or without TLS. Replace this if your config moves both.
HEALTHCHECK CMD shichen health || shichen health --addr 127.0.0.1:7605
ENTRYPOINT ["shichen"]
CMD ["serve"]
