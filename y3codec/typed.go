package y3codec

import (
	"context"
	"errors"
	"io"
	"iter"
	"reflect"
)

// A Handler is a key, and what to do with its values. [On] makes one.
type Handler struct {
	key Key
	// start returns a function with state of its own, so that a Handler can
	// serve several streams at once.
	start func() (func(Event) error, error)
}

// On returns a handler that decodes each of key's packets as [Packet.Decode]
// does, and passes it to f. If T is [Packet], f gets the packet itself, which is
// valid until f returns.
func On[T any](key Key, f func(T) error) Handler {
	if f, ok := any(f).(func(Packet) error); ok {
		handle := func(e Event) error { return f(e.Packet) }
		return Handler{key, func() (func(Event) error, error) { return handle, nil }}
	}
	return Handler{key, func() (func(Event) error, error) {
		p, err := planOf(reflect.TypeFor[T]())
		v := new(T)
		target := reflect.ValueOf(v).Elem()
		return func(e Event) error {
			if err := e.decode(p, target, checkedDepth); err != nil {
				return inMessage(err, e.Message)
			}
			return f(*v)
		}, err
	}}
}

// Watch is [Codec.Observe] with callbacks, which it calls one at a time. It
// returns the first error, a callback's included, or nil at a clean end.
func (c Codec) Watch(ctx context.Context, r io.Reader, handlers ...Handler) (err error) {
	keys, funcs := make([]Key, len(handlers)), make([]func(Event) error, len(handlers))
	for i, h := range handlers {
		if h.start == nil {
			return errors.New("y3codec: a handler was not made by On")
		}
		if funcs[i], err = h.start(); err != nil {
			return err
		}
		keys[i] = h.key
	}
	for e, err := range c.Observe(ctx, r, keys...) {
		if err == nil {
			err = funcs[e.Key](e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Values is [Codec.Observe] for one key, whose packets it decodes as [On] does.
func Values[T any](ctx context.Context, c Codec, r io.Reader, key Key) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		stopped := false
		err := c.Watch(ctx, r, On(key, func(v T) error {
			if stopped = !yield(v, nil); stopped {
				return errStopped
			}
			return nil
		}))
		if err != nil && !stopped {
			var zero T
			yield(zero, err)
		}
	}
}
