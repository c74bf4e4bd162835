name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  ADDRESS: ${{ github.server_url }}/${{ github.repository }}
  DIST_VERSION: 0.34.0

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: rustup target add ${{ matrix.target }}
      - run: cargo install cargo-dist --locked --version "$DIST_VERSION"
      - run: .github/build-release "$ADDRESS" ${{ matrix.target }} --tag "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/distrib/*.tar.gz*
            target/distrib/*.zip*
            target/distrib/*-dist-manifest.json
          if-no-files-found: error

  # The draft holds the Homebrew formula and the npm package too. Publishing any of it is done by hand.
  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo install cargo-dist --locked --version "$DIST_VERSION"
      - uses: actions/download-artifact@v4
        with:
          path: target/distrib
          merge-multiple: true
      - run: .github/build-release "$ADDRESS" installers --tag "$GITHUB_REF_NAME"
      - run: |
          find target/distrib -maxdepth 1 -type f ! -name '*-dist-manifest.json' \
            -exec gh release create "$GITHUB_REF_NAME" --draft --generate-notes {} +
        env:
          GH_TOKEN: ${{ github.token }}
