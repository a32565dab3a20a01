package genwire

import "sync"

var scratch = sync.Pool{New: func() any { return new(make([]byte, 0, 1<<10)) }}

// Fresh returns what appendTo appends, in one allocation. There is no size
// pass, so a buffer that started empty would grow several times.
func Fresh(appendTo func(dst []byte) ([]byte, error)) ([]byte, error) {
	buf := scratch.Get().(*[]byte)
	out, err := appendTo((*buf)[:0])
	msg := append([]byte(nil), out...)
	if cap(out) <= max(64<<10, 4*len(out)) { // small messages must not keep a large buffer alive
		*buf = out
		scratch.Put(buf)
	}
	return msg, err
}
