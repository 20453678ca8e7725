# Builds every package. For a tag, it puts them into a draft release. It publishes to no registry.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-latest
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - name: Check that the tag and all packages name one version
        id: version
        run: |
          version=$(cargo metadata --no-deps --format-version=1 |
            jq -r '.packages[] | select(.name == "openclaw-mcp") | .version')
          set -x
          test "$(jq -r .version bindings/node/package.json)" = "$version"
          test "$(jq -r .version examples/openclaw-guarded-tools/package.json)" = "$version"
          grep -Fx "version = \"$version\"" bindings/uniffi/kotlin/build.gradle.kts
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            test "$GITHUB_REF_NAME" = "v$version"
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"

  # The targets are those of `napi` in bindings/node/package.json. Each builds on its own processor.
  desktop:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-apple-darwin, os: macos-15, jna: darwin-aarch64 }
          - { target: x86_64-apple-darwin, os: macos-15-intel, jna: darwin-x86-64 }
          # A build needs the glibc that it was made with, so these use an old one.
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-22.04-arm, jna: linux-aarch64 }
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-22.04, jna: linux-x86-64 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { target: x86_64-pc-windows-msvc, os: windows-latest, jna: win32-x86-64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
      VERSION: ${{ needs.version.outputs.version }}
      BUILT: target/${{ matrix.target }}/release
      # So that Windows needs no Visual C++ runtime, and the build no NASM.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-node@v5
        with:
          node-version: 24

      - name: Build
        if: ${{ !endsWith(matrix.target, '-musl') }}
        run: |
          for crate in openclaw-mcp openclaw-mcp-node openclaw-mcp-uniffi; do
            cargo build --locked --release --target "$TARGET" -p "$crate"
          done

      # The binary is static. An addon cannot be, since it shares Node's C library.
      - name: Build with musl
        if: ${{ endsWith(matrix.target, '-musl') }}
        run: |
          docker run --rm -i -e TARGET -v "$PWD:/source" -w /source rust:1.95-alpine sh -e <<'SCRIPT'
          apk add --no-cache build-base linux-headers
          cargo build --locked --release --target "$TARGET" -p openclaw-mcp
          export RUSTFLAGS='-C target-feature=-crt-static'
          cargo build --locked --release --target "$TARGET" -p openclaw-mcp-node
          SCRIPT
          file "$BUILT/openclaw-mcp" | grep -E 'statically linked|static-pie linked'

      - name: Pack the binary and the npm packages
        run: |
          mkdir archive dist
          binary=$BUILT/openclaw-mcp
          if [ "$RUNNER_OS" = Windows ]; then
            binary=$binary.exe
          fi
          "$binary" --version
          cp "$binary" LICENSE README.md archive
          (cd archive && tar -czf "../dist/openclaw-mcp-$VERSION-$TARGET.tar.gz" -- *)
          node bindings/node/pack.mjs --from "$BUILT" --target "$TARGET" --all-platforms --out dist

      # npm installs a platform's package only on that platform, and the runners have no musl.
      - name: Pack the plugin
        if: ${{ !endsWith(matrix.target, '-musl') }}
        run: |
          node examples/openclaw-guarded-tools/pack.mjs dist
          name=dist/openclaw-guarded-tools-$VERSION
          mv "$name.tgz" "$name-$TARGET.tgz"

      # Every platform packs the same main package, and the release takes one of them.
      - if: ${{ matrix.target != 'x86_64-unknown-linux-gnu' }}
        run: rm "dist/openclaw-mcp-$VERSION.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

      - name: Collect the library for the jar
        if: ${{ matrix.jna }}
        env:
          DIRECTORY: libraries/jvm/${{ matrix.jna }}
        run: |
          mkdir -p "$DIRECTORY"
          case $RUNNER_OS in
            Linux) cp "$BUILT/libopenclaw_mcp_ffi.so" "$DIRECTORY" ;;
            macOS) cp "$BUILT/libopenclaw_mcp_ffi.dylib" "$DIRECTORY" ;;
            Windows) cp "$BUILT/openclaw_mcp_ffi.dll" "$DIRECTORY" ;;
          esac
      - if: ${{ matrix.jna }}
        uses: actions/upload-artifact@v4
        with:
          name: libraries-${{ matrix.target }}
          path: libraries
          if-no-files-found: error

  kotlin:
    needs: [version, desktop]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          targets: aarch64-linux-android, x86_64-linux-android
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: 9.3.1
      - uses: actions/download-artifact@v5
        with:
          pattern: libraries-*
          merge-multiple: true
          path: bindings/uniffi/kotlin/libraries

      # From release 28 on, the NDK aligns a library for 16 KB pages.
      - name: Build for Android
        run: |
          cargo install --locked cargo-ndk
          export ANDROID_NDK_HOME=$ANDROID_NDK_LATEST_HOME
          libraries=bindings/uniffi/kotlin/libraries/android
          cargo ndk -t arm64-v8a -t x86_64 --platform 26 -o "$libraries" \
            build --locked --release -p openclaw-mcp-uniffi --no-default-features
          for library in "$libraries"/*/libopenclaw_mcp_ffi.so; do
            alignments=$(readelf -lW "$library" | awk '$1 == "LOAD" { print $NF }' | sort -u)
            test "$alignments" = 0x4000
          done

      - name: Build the jar and the AAR
        run: |
          bindings/uniffi/generate
          gradle -p bindings/uniffi/kotlin publish
          mkdir dist
          archive=$PWD/dist/openclaw-mcp-$VERSION-maven.zip
          (cd bindings/uniffi/kotlin/build/repository && zip -r "$archive" .)
          cp bindings/uniffi/kotlin/build/distributions/*.aar dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-kotlin
          path: dist
          if-no-files-found: error

  swift:
    needs: version
    runs-on: macos-15
    timeout-minutes: 90
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - name: Build the package with its XCFramework
        run: |
          bindings/uniffi/generate
          bindings/uniffi/swift/build-xcframework
          mkdir dist
          ditto -c -k bindings/uniffi/swift "dist/openclaw-mcp-$VERSION-swift.zip"
      - name: Check that it builds for iOS
        working-directory: bindings/uniffi/swift
        run: xcodebuild -scheme OpenClawMCP -destination 'generic/platform=iOS' build
      - uses: actions/upload-artifact@v4
        with:
          name: dist-swift
          path: dist
          if-no-files-found: error

  release:
    if: ${{ github.ref_type == 'tag' }}
    needs: [desktop, kotlin, swift]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Write the checksums
        run: |
          (cd dist && sha256sum -- *) >SHA256SUMS
          mv SHA256SUMS dist
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
