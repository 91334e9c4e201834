# shellcheck shell=bash
# Sourced by ./dev and the scripts behind it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/galpi
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export GALPI_KOTLIN_HOME=${GALPI_KOTLIN_HOME:-$cache/kotlin/node_modules/kotlin-compiler}

# The last release that runs on Debian 12's Node.js 18.
markdownlint_version=0.17.2
markdownlint_home=$cache/markdownlint-$markdownlint_version
# shellcheck disable=SC2034  # For the scripts that source this.
markdownlint=$markdownlint_home/node_modules/.bin/markdownlint-cli2

say() {
  echo "dev: $*" >&2
}

fail() {
  say "$@"
  exit 2
}

# build_preset PRESET [TARGET...]: by default, the preset's own targets.
build_preset() {
  cmake -S "$root" --preset "$1" --log-level=WARNING >/dev/null
  (cd "$root" && cmake --build --preset "$1" --parallel "$jobs" ${2:+--target "${@:2}"})
}

# test_preset PRESET [CTEST_OPTION...]
test_preset() {
  (cd "$root" && ctest --parallel "$jobs" --preset "$@")
}

install_release_needs() {
  "$root/scripts/install" build test libraries ingest notes tools jvm browser
}

build_everything() {
  install_release_needs
  build_preset release
}
