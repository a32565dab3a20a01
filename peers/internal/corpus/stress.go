package corpus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/skimwire/skimwire/wire/y3wire"
)

// A Stress is a set of Y3 packets with ids 1 to N, and their JSON twins with
// keys k1 to kN in the same order.
type Stress struct {
	Name     string
	Y3, JSON [][]byte
	ID       int    // the one to pick
	Type     string // of its value
}

// stressTypes are the types that the ids cycle through.
var stressTypes = []string{"string", "int32", "uint32", "int64", "uint64", "float32", "float64"}

// StressSets returns the four packets of YoMo's stress test, and two sets of
// 8,192 like the largest: with random widths of value, and in random order.
func StressSets() []Stress {
	return []Stress{
		stress("C03", 3, 2), stress("C16", 16, 8), stress("C32", 32, 16), stress("C63", 63, 32),
		stress("C63-varied", 63, 32), stress("C63-shuffled", 63, 32),
	}
}

func stress(name string, keys, id int) Stress {
	s := Stress{Name: name, ID: id, Type: stressTypes[(id-1)%len(stressTypes)]}
	rng := rand.New(rand.NewPCG(63, 0))
	_, variant, _ := strings.Cut(name, "-")
	for range map[bool]int{true: 1, false: 8192}[variant == ""] {
		order := rng.Perm(keys)
		packet, start := y3wire.Begin(nil, y3wire.Node)
		var members []string
		for i := range keys {
			if variant == "shuffled" {
				i = order[i]
			}
			v := []any{"a", int32(-65), uint32(128), int64(-1), uint64(math.MaxUint64), float32(0.25), 23.0}[i%7]
			if variant == "varied" {
				v = []any{
					strings.Repeat("a", 1+rng.IntN(8)), int32(rng.Uint32()) >> rng.IntN(32), rng.Uint32() >> rng.IntN(32),
					int64(rng.Uint64()) >> rng.IntN(64), rng.Uint64() >> rng.IntN(64),
					float32(rng.IntN(1<<rng.IntN(20))) / 4, float64(rng.IntN(1<<rng.IntN(30))) / 4,
				}[i%7]
			}
			packet = appendValue(packet, y3wire.Tag(i+1), v)
			if text, ok := v.(string); ok {
				v = `"` + text + `"`
			}
			members = append(members, fmt.Sprintf(`"k%d":%v`, i+1, v))
		}
		s.Y3 = append(s.Y3, y3wire.End(packet, start))
		s.JSON = append(s.JSON, []byte("{"+strings.Join(members, ",")+"}"))
	}
	return s
}

func appendValue(dst []byte, tag y3wire.Tag, v any) []byte {
	switch v := v.(type) {
	case string:
		return y3wire.AppendString(dst, tag, v)
	case int32:
		return y3wire.PVar.AppendInt32(dst, tag, v)
	case uint32:
		return y3wire.PVar.AppendUint32(dst, tag, v)
	case int64:
		return y3wire.PVar.AppendInt64(dst, tag, v)
	case uint64:
		return y3wire.PVar.AppendUint64(dst, tag, v)
	case float32:
		return y3wire.AppendFloat32(dst, tag, v)
	}
	return y3wire.AppendFloat64(dst, tag, v.(float64))
}
