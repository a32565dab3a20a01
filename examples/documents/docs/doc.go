// Package docs is what "skimwire gen" makes of the example document.
package docs

//go:generate go run ../../../cmd/skimwire gen --formats protobuf,y3-pvar,y3-nvar,flatbuffers,msgpack,json --out . ../docs.proto
