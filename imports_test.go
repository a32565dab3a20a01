package skimwire_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/skimwire/skimwire"

// layers are the public packages, from the bottom. None may depend on a later one.
var layers = []string{
	`wire(/.*)?`, `schema(/.*)?`, ``, `stream(/.*)?`, `vpp(/.*)?`, `format/.*`, `filter`, `cmd/.*`,
}

// light matches the packages that may depend, outside the module, only on the
// standard library and x/sys.
var light = regexp.MustCompile(`^(|wire(/.*)?|schema|format/.*|vpp(/.*)?|wellknown|y3codec(/.*)?|bufpool)$`)

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return regexp.MustCompile("^" + layer + "$").MatchString(pkg) })
}

func TestImportGraph(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{len .CgoFiles}} {{join .Deps \" \"}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	local := func(path string) (string, bool) {
		rest, ok := strings.CutPrefix(path, module)
		return strings.TrimPrefix(rest, "/"), ok
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg, _ := local(fields[0])
		if fields[1] != "0" {
			t.Errorf("%q uses cgo", pkg)
		}
		for _, path := range fields[2:] {
			dep, ours := local(path)
			outside := !ours && strings.Contains(strings.Split(path, "/")[0], ".")
			switch {
			case ours && layerOf(pkg) >= 0 && layerOf(dep) > layerOf(pkg):
				t.Errorf("%q depends on %q, which is above it", pkg, dep)
			case outside && light.MatchString(pkg) && !strings.HasPrefix(path, "golang.org/x/sys/"):
				t.Errorf("%q depends on %s", pkg, path)
			case pkg == "cmd/skimcap" && regexp.MustCompile(`grpc|pebble|mongo`).MatchString(path):
				t.Errorf("skimcap links %s", path)
			}
		}
	}
}
