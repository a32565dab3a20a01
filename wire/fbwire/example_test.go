package fbwire_test

import (
	"fmt"

	"github.com/skimwire/skimwire/wire/fbwire"
)

// This writes and reads table Goods { name:string; amount:int; }.
func Example() {
	b := fbwire.AppendHeader(nil, "")
	vtable := len(b)
	b = fbwire.AppendVTable(b, "\x08\x00\x0c\x00\x04\x00\x08\x00") // 12 bytes, with fields at 4 and 8
	b, table := fbwire.AppendTable(b, 0, 0, vtable, 12, 4)
	fbwire.PutUint(b, table+8, 4, 15)
	b = fbwire.AppendString(b, table+4, "toaster")

	root := fbwire.Follow(b, 0)
	v := fbwire.VTableAt(b, fbwire.FindVTable(b, root))
	if offset := v.Offset(0); offset != 0 {
		fmt.Printf("%s\n", fbwire.String(b, fbwire.Follow(b, root+offset)))
	}
	if offset := v.Offset(1); offset != 0 {
		fmt.Println(fbwire.Uint(b, root+offset, 4))
	}
	// Output:
	// toaster
	// 15 true
}
