package wire

import "encoding/json"

// An Optional is a value that may be absent, as the zero Optional is.
// Generated structs use it where a zero differs from no value at all.
type Optional[T any] struct {
	value T
	set   bool
}

// Some returns an Optional that holds v.
func Some[T any](v T) Optional[T] { return Optional[T]{v, true} }

// Has reports whether there is a value.
func (o Optional[T]) Has() bool { return o.set }

// Get returns the value, or else T's zero and false.
func (o Optional[T]) Get() (T, bool) { return o.value, o.set }

// Or returns the value, or else fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.set {
		return o.value
	}
	return fallback
}

// Ptr returns the address of the value, or nil if there is none.
func (o *Optional[T]) Ptr() *T {
	if o.set {
		return &o.value
	}
	return nil
}

// Ensure returns the address of the value, which it sets to zero if there is none.
func (o *Optional[T]) Ensure() *T {
	o.set = true
	return &o.value
}

// Set makes v the value.
func (o *Optional[T]) Set(v T) { o.value, o.set = v, true }

// Clear removes the value.
func (o *Optional[T]) Clear() { *o = Optional[T]{} }

// MarshalJSON writes the value, or else null.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Ptr()) }

// UnmarshalJSON reads the value. A null removes it.
func (o *Optional[T]) UnmarshalJSON(b []byte) error {
	o.Clear()
	if string(b) == "null" {
		return nil
	}
	return json.Unmarshal(b, o.Ensure())
}

// An Entry is one entry of a map, as a generated view yields it.
type Entry[K, V any] struct {
	Key   K
	Value V
}

// DecodeOptions adjust a generated decoder.
type DecodeOptions struct {
	// Borrow lets strings and bytes point into the input, which must then
	// stay unchanged for as long as they are used.
	Borrow bool
	// DropUnknown skips the fields that the schema does not name. Without it
	// Protobuf keeps them, and Y3, MessagePack and JSON refuse them.
	DropUnknown bool
	Limits      Limits
}
