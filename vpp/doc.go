// Package vpp is a client for the binary API of FD.io VPP, over its Unix socket.
//
// The messages come from "skimwire gen --formats fixed", run on the .api.json
// files of the VPP in use. That also writes a typed client for each module, on
// top of this package.
//
// A [Conn] makes calls ([Conn.Call]), lists tables ([Conn.Dump]), sends many
// requests without waiting for each ([Conn.Pipeline]) and receives events
// ([Subscribe]). Every request ends in its reply or in an error. An error other
// than a [Retval] does not tell whether VPP acted, so nothing is ever resent.
package vpp
