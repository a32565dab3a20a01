// Package packets is the example packet record as skimwire generates it.
package packets

//go:generate go -C ../../.. run ./cmd/skimwire gen --formats fixed,msgpack,json --out peers/gen/packets --package packets examples/packets/packets.proto
