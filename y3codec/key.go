package y3codec

import (
	"slices"

	"github.com/skimwire/skimwire/wire/y3wire"
)

// A Key says which packet of each message to observe. Where an id occurs more
// than once, the first is taken, as in a pick. The zero Key is the whole message.
type Key struct {
	ids      []int
	anywhere bool
	every    bool
}

// Path returns the key of the packet that ids lead to, from inside the root. A
// list's items have id 0.
func Path(ids ...int) Key { return Key{ids: slices.Clone(ids)} }

// Anywhere returns the key of a packet with the given id, at any depth inside the root.
func Anywhere(id int) Key { return Key{ids: []int{id}, anywhere: true} }

// Every returns a key that takes every occurrence in a message, not the first:
// Path(0x10, 0, 0x11).Every() is one field of each item of a list.
func (k Key) Every() Key {
	k.every = true
	return k
}

// A watch is the keys that lead to one packet, or through it.
type watch struct {
	keys  []int  // those that end here
	ids   uint64 // the children that others lead to
	every uint64 // those of them that matter after their first occurrence
	next  [y3wire.MaxID + 1]*watch
}

// unwatched is for the packets that no key leads to.
var unwatched = new(watch)

func (w *watch) add(k Key, index int) error {
	for _, id := range k.ids {
		if err := checkID(id); err != nil {
			return err
		}
		if w.next[id] == nil {
			w.next[id] = new(watch)
		}
		if w.ids |= 1 << id; k.every {
			w.every |= 1 << id
		}
		w = w.next[id]
	}
	w.keys = append(w.keys, index)
	return nil
}

// open returns the ids that still matter, after those in seen have occurred.
func (w *watch) open(seen uint64) uint64 { return w.ids&^seen | w.every }

// A match is the keys that one occurrence of a packet meets.
type match struct {
	*watch
	repeat bool // it, or a node around it, is not the first with its id
}

// step returns the match for a child with the given id, and adds that to seen.
func (m match) step(id int, seen *uint64) match {
	bit := uint64(1) << (id & y3wire.MaxID)
	if m.open(*seen)&bit == 0 {
		return match{watch: unwatched}
	}
	child := match{m.next[id&y3wire.MaxID], m.repeat || *seen&bit != 0}
	*seen |= bit
	return child
}

// seen returns the ids to count as having occurred at the start of the packet.
func (m match) seen() uint64 {
	if m.repeat {
		return m.ids
	}
	return 0
}
