#!/bin/sh
# Installs the outside checkers that the web tests run. Needs Node 26 and Python on PATH.
#   sh tests/serve/web/install-tools.sh DIR && export WEB_TEST_TOOLS=DIR
set -eu
mkdir -p "$1"
npm install --prefix "$1" --no-audit --no-fund \
    axe-core@4 \
    @modelcontextprotocol/conformance@0.2.0-alpha.12 \
    @modelcontextprotocol/inspector@2.19.0
ln -sf "$(command -v node)" "$1/node"
# These hold Pillow back, so they get an environment of their own.
python3 -m venv "$1/iiif"
"$1/iiif/bin/python" -m pip install --quiet iiif-validator==1.0.5 iiif-prezi3==3.1.1
