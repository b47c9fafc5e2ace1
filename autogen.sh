#!/bin/sh
# Generates configure and Makefile.in. A tarball from `make dist` already has them.
set -e
cd "$(dirname "$0")"
mkdir -p build-aux/autotools
exec autoreconf --install "$@"
