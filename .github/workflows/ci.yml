# The commands of .ci/run, as jobs that run side by side. None needs a GPU, so a project that uses
# these crates can copy the steps that it wants.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  INSTA_UPDATE: "no"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install a software Vulkan driver, the validation layer and a display
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends \
            libvulkan1 mesa-vulkan-drivers vulkan-validationlayers glslang-tools \
            libegl1 libegl-mesa0 libgl1-mesa-dri \
            xvfb libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0
      - run: cargo xtask test
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --all-features -- --deny warnings

  browser:
    # The runner's image has Chrome on PATH.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add wasm32-unknown-unknown
      - run: cargo xtask conformance --browser
      - run: cargo xtask run triangle --browser --png target/triangle.png
      - run: cargo xtask run gltf --browser --png target/gltf.png

  other-systems:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add x86_64-pc-windows-msvc aarch64-apple-darwin wasm32-unknown-unknown
      - run: cargo xtask check-targets

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal 1.92
      - run: rustup run 1.92 .ci/features
      - run: cargo package --workspace --exclude bench --exclude examples
      - run: cargo xtask verify-install
      - run: cargo test --manifest-path rhi-core/tests/nalgebra/Cargo.toml
