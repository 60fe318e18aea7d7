# From the top of the repository:
#   docker build -f crates/cli/Dockerfile -t swarmboy .
#   docker run --gpus all -p 127.0.0.1:9400:9400 swarmboy
# NVIDIA's container toolkit brings the driver, so no CUDA base image is needed.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package swarmboy-cli

FROM debian:bookworm-slim
RUN useradd --create-home --uid 10001 swarmboy
COPY --from=build /source/target/release/swarmboy /usr/local/bin/swarmboy
USER swarmboy
WORKDIR /home/swarmboy
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
EXPOSE 9400
HEALTHCHECK --interval=60s --timeout=12s CMD ["swarmboy", "doctor", "--health"]
ENTRYPOINT ["swarmboy"]
CMD ["monitor", "--json", "--interval", "10", "--listen", "0.0.0.0:9400"]
