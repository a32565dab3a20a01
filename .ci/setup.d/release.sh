# shellcheck shell=bash
# GoReleaser, and an emulator for the arm64 tests.

[ -x "$TOOLS/release/bin/goreleaser" ] || micromamba create -y -q -p "$TOOLS/release" -c conda-forge --no-deps goreleaser=2
PATH=$PATH:$TOOLS/release/bin

command -v qemu-aarch64 >/dev/null || apt-get install -y -qq --no-install-recommends qemu-user
