package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// A suite is a package's test binary.
type suite struct {
	dir, program string
	env          []string
}

var skips = regexp.MustCompile(`(?m)^\s*--- SKIP`)

func buildSuite(dir, program string) (suite, error) {
	_, err := suite{dir: dir, program: "go"}.run("test", "-vet=off", "-c", "-o", program)
	return suite{dir: dir, program: program}, err
}

func (s suite) run(args ...string) (string, error) {
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, out)
	}
	return string(out), nil
}

// A metric is one column of one benchmark, such as "Y3/C03/skimwire" and "ns/op".
type metric struct{ name, unit string }

// results hold each round's figure.
type results map[metric][]float64

// add takes in the output of benchmarks that ran on the given number of cores.
func (r results) add(out string, cores int) {
	for line := range strings.Lines(out) {
		rest, ok := strings.CutPrefix(line, "BenchmarkStudy")
		if !ok {
			continue
		}
		words := strings.Fields(rest)
		for i := 2; i+1 < len(words); i += 2 {
			if x, err := strconv.ParseFloat(words[i], 64); err == nil {
				m := metric{strings.TrimSuffix(words[0], fmt.Sprint("-", cores)), words[i+1]}
				r[m] = append(r[m], x)
			}
		}
	}
}
