#!/usr/bin/env bash
# consume.sh WAY BUILD_FOLDER: builds and runs a project as a user who gets galpi that way would.
# CXX and CXXFLAGS give the compiler. CMAKE, CPACK, CTEST and LIBDIR come from the build, and
# HAS_COMMAND is 1 if it has the galpi command. The way `install` prepares for the others.
set -euo pipefail

way=$1
build=$2
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(cd "$here/../.." && pwd)
prefix=$build/tests/package/install
work=$build/tests/package/$way
rm -rf "$work"
mkdir -p "$work"
cd "$work"

configure() {
  "$CMAKE" -S "$here/consumer" -B consumer "$@"
}

# refused MESSAGE COMMAND...: the command must fail, and say that, however it wraps its lines.
refused() {
  if "${@:2}" >refusal.txt 2>&1; then
    echo "this should have failed: ${*:2}"
    exit 1
  fi
  tr -s ' \n' ' ' <refusal.txt | grep -o "$1" || { cat refusal.txt && exit 1; }
}

# Outside the checkout, so that it can lean on no other file there.
copy_starter() {
  outside=$(mktemp -d)
  trap 'rm -rf "$outside"' EXIT
  starter="$outside/my project"
  cp -r "$checkout/starter" "$starter"
}

configure_starter() {
  "$CMAKE" -S "$starter" -B starter "$@"
}

configure_starter_without_command() {
  configure_starter "$@" 2>&1 | tee configured.txt
  grep "The coroutines will not be checked" configured.txt
}

build_and_run_starter() {
  "$CMAKE" --build starter
  diff <(starter/cheapest) <(echo "The lowest price is 35.")
  "$CTEST" --test-dir starter --output-on-failure --no-tests=error
}

# The bug that the starter's README suggests.
plant_bug() {
  sed -i 's/co_await galpi::delay/galpi::delay/' "$starter/prices.cpp"
}

expect_finding() {
  refused "prices.cpp:[0-9:]* warning: [^[]*\[forgotten-await\]" "$CMAKE" --build starter
}

# make_repository FOLDER: with the files of the working tree, whether they are committed or not.
make_repository() (
  export GIT_DIR=$1 GIT_CONFIG_GLOBAL=/dev/null
  git init --quiet --bare --initial-branch=main
  cd "$checkout"
  git --work-tree=. add CMakeLists.txt cmake include jvm src tools
  git --work-tree=. -c user.name=test -c user.email= commit --quiet --message="The working tree"
)

# A Boost 1.999, as far as CMake and <boost/version.hpp> can tell.
make_other_boost() {
  mkdir -p other/boost
  printf '%s\n' '#pragma once' '#define BOOST_VERSION 199900' '#define BOOST_LIB_VERSION "1_999"' \
    >other/boost/version.hpp
  touch other/BoostConfig.cmake
  printf '%s\n' 'set(PACKAGE_VERSION 1.999.0)' 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' \
    >other/BoostConfigVersion.cmake
}

# check_jni_exports PREFIX: galpi::jni needs no Boost, and GALPI_JNI_ONLY decides what is exported.
check_jni_exports() {
  "$CMAKE" -S "$here/jni_exports" -B jni -DCMAKE_PREFIX_PATH="$1" \
    -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON
  "$CMAKE" --build jni
  local library
  for library in MODULE_unset MODULE_ON SHARED_ON; do
    diff <(exports "jni/lib$library.so") <(printf '%s\n' JNI_OnLoad JNI_OnUnload Java_Store_open)
  done
  for library in MODULE_OFF SHARED_unset SHARED_OFF; do
    exports "jni/lib$library.so" | grep -x helper
  done
}

exports() {
  LC_ALL=C nm --dynamic --defined-only --just-symbols "$1"
}

case $way in
  install)
    "$CMAKE" --install "$build" --prefix "$prefix"
    ;;
  find_package)
    # A user of the runtime alone needs none of the other parts' dependencies.
    installed=(-DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,JNI}"=ON")
    configure -DFROM=package "${installed[@]}"
    refused "galpi::teleport is not in this installation" configure -DCOMPONENTS=teleport

    copy_starter
    if ((HAS_COMMAND)); then
      configure_starter "${installed[@]}"
    else
      configure_starter_without_command "${installed[@]}"
    fi
    build_and_run_starter
    plant_bug
    if ((HAS_COMMAND)); then expect_finding; fi
    "$CMAKE" --build starter --target prices_test
    refused "Failed: two shops take as long as the slower one" starter/prices_test
    ;;
  git_url)
    copy_starter
    make_repository "$work/galpi.git"
    refused "or -DGALPI_GIT_URL=<its git repository>" \
      configure_starter -DCMAKE_DISABLE_FIND_PACKAGE_galpi=ON
    configure_starter_without_command -DGALPI_GIT_URL="file://$work/galpi.git" \
      -DGALPI_WITH_TOOLS=OFF
    if ((HAS_COMMAND)); then
      # The command takes minutes to compile, so the installed one stands in for the fetched one.
      configure_starter \
        -DCMAKE_PROJECT_starter_INCLUDE="$prefix/$LIBDIR/cmake/galpi/modules/GalpiCheck.cmake"
    fi
    build_and_run_starter
    if ((HAS_COMMAND)); then
      plant_bug
      expect_finding
    fi
    ;;
  pkg_config)
    cp "$here/consumer/main.cpp" .
    export PKG_CONFIG_PATH=../install/$LIBDIR/pkgconfig
    read -ra flags <<<"$CXXFLAGS $(pkg-config --cflags --libs galpi-test)"
    "$CXX" -std=c++20 main.cpp "${flags[@]}" -o consumer
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir galpi) ./consumer
    ;;
  archive)
    "$CPACK" --config "$build/CPackConfig.cmake" -B .
    mkdir "unpacked elsewhere"
    tar -xf galpi-*.tar.gz --strip-components=1 -C "unpacked elsewhere"
    rm -r _CPack_Packages
    configure -DFROM=package -DCMAKE_PREFIX_PATH="$work/unpacked elsewhere"
    "$CMAKE" --build consumer
    consumer/consumer
    if [[ -d "unpacked elsewhere/$LIBDIR/cmake/galpi/jni" ]]; then
      check_jni_exports "$work/unpacked elsewhere"
    fi
    ;;
  other_boost)
    user=("$CMAKE" -S "$here/other_boost" -B user -DCMAKE_PREFIX_PATH="$prefix")
    "${user[@]}" -DCOMPONENTS=asio
    "$CMAKE" --build user
    user/timer

    make_other_boost
    refused "galpi::asio .*was built with Boost 1\.[0-9]*, but this project uses Boost 1.999" \
      "${user[@]}" -DBoost_DIR="$work/other"
    "${user[@]}" -DCOMPONENTS= | grep "Leaving out galpi::asio"

    export PKG_CONFIG_PATH=../install/$LIBDIR/pkgconfig
    read -ra flags <<<"$CXXFLAGS $(pkg-config --cflags galpi-asio)"
    refused "but this program is compiled with Boost 1_999" \
      "$CXX" -std=c++20 -fsyntax-only -Iother "${flags[@]}" "$here/other_boost/timer.cpp"
    ;;
  subdirectory)
    # git_url compiles a galpi that is embedded so, since FetchContent calls add_subdirectory.
    configure -DFROM=subdirectory -DCHECKOUT="$checkout"
    ;;
  *)
    echo "there is no way '$way'" >&2
    exit 2
    ;;
esac
