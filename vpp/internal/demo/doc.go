// Package demo is a made-up module of VPP's API, for tests and examples.
package demo

//go:generate go run ../../../cmd/skimwire gen --formats fixed --out . demo.api.json
