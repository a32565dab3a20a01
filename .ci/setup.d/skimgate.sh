# shellcheck shell=bash
# MongoDB, and the stock clients and checkers that the gateway's tests use.

[ -x "$TOOLS/skimgate/bin/mongod" ] && [ -x "$TOOLS/skimgate/bin/grpcurl" ] ||
	micromamba create -y -q -p "$TOOLS/skimgate" -c conda-forge mongodb grpcurl

command -v curl >/dev/null || apt-get install -y -qq curl

# Installing the package that has promtool would start a server, so it is only unpacked.
if [ ! -x "$TOOLS/promtool/usr/bin/promtool" ]; then
	mkdir -p "$TOOLS/promtool"
	(
		cd "$TOOLS/promtool"
		apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus
		dpkg-deb -x ./*.deb .
	)
fi
export PATH=$PATH:$TOOLS/skimgate/bin:$TOOLS/promtool/usr/bin
