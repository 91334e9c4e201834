#!/usr/bin/env bash
# consume.sh WAY BUILD_FOLDER: builds and runs the consumer as a user who gets galpi that way would.
# CXX and CXXFLAGS give the compiler; CMAKE, CPACK and LIBDIR come from the build.
set -euo pipefail

way=$1
build=$2
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$build/tests/package/$way
rm -rf "$work"
mkdir -p "$work"
cd "$work"

configure() {
  "$CMAKE" -S "$here/consumer" -B consumer "$@"
}

build_and_run() {
  configure "$@"
  "$CMAKE" --build consumer
  consumer/consumer
}

case $way in
  find_package)
    "$CMAKE" --install "$build" --prefix "$work/prefix"
    # A user of the runtime alone needs none of the other parts' dependencies.
    build_and_run -DFROM=package -DCMAKE_PREFIX_PATH="$work/prefix" \
      -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,JNI}=ON
    if configure -DCOMPONENTS=teleport >refusal.txt 2>&1; then
      echo "find_package accepted a component that does not exist"
      exit 1
    fi
    grep "galpi::teleport is not in this installation" refusal.txt
    ;;
  pkg_config)
    "$CMAKE" --install "$build" --prefix "$work/prefix"
    cp "$here/consumer/main.cpp" .
    export PKG_CONFIG_PATH=prefix/$LIBDIR/pkgconfig
    read -ra flags <<<"$CXXFLAGS $(pkg-config --cflags --libs galpi-test)"
    "$CXX" -std=c++20 main.cpp "${flags[@]}" -o consumer
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir galpi) ./consumer
    ;;
  archive)
    "$CPACK" --config "$build/CPackConfig.cmake" -B .
    mkdir "unpacked elsewhere"
    tar -xf galpi-*.tar.gz --strip-components=1 -C "unpacked elsewhere"
    rm -r _CPack_Packages
    build_and_run -DFROM=package -DCMAKE_PREFIX_PATH="$work/unpacked elsewhere"
    ;;
  subdirectory | fetch_content)
    build_and_run -DFROM="$way" -DCHECKOUT="$here/../.."
    ;;
  *)
    echo "there is no way '$way'" >&2
    exit 2
    ;;
esac
