# shellcheck shell=bash
# What skimcap's tests compare with, and make their networks and traffic with.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
	iproute2 netcat-openbsd tcpdump tcpreplay tshark util-linux
