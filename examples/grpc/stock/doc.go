// Package stock is the example service as protoc-gen-go and protoc-gen-go-grpc generate it.
package stock

//go:generate go -C ../../../peers run ./internal/protoc -I ../examples/documents -out ../examples/grpc/stock -package github.com/skimwire/skimwire/examples/grpc/stock -plugin go -plugin go-grpc docs.proto archive.proto
