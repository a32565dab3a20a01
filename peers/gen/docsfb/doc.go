// Package docsfb is the example document as flatc generates it.
package docsfb

//go:generate flatc --go --gen-onefile --gen-object-api --go-namespace docsfb ../../../examples/documents/docs.fbs
//go:generate gofmt -w docs_generated.go
