//go:build linux && cgo

package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// testdata/format1 is what users have stored, and what their scripts read. It never changes.

// prose are the fields for people, which may be worded anew.
var prose = []string{"reason", "repeat", "notes", "obstacles", "obstacle", "subset", "others", "prediction", "caveats", "base"}

// retired are fields that the manual called optional, and that no verdict has any more.
// The changelog has each.
var retired = []string{"net"}

// keeps FROZEN [FIELD...] checks that standard output has every field of a frozen JSON
// verdict, with the same value. Of prose and of the named fields only the type counts.
func keeps(ts *testscript.TestScript, _ bool, args []string) {
	var was, is any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &was))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &is))
	if lost := losses("", was, is, slices.Concat(prose, args[1:]), false); len(lost) > 0 {
		ts.Fatalf("the output breaks format 1:\n%s", strings.Join(lost, "\n"))
	}
}

func losses(path string, was, is any, free []string, typeOnly bool) (lost []string) {
	differs := []string{fmt.Sprintf("%s was %v, is %v", path, was, is)}
	if reflect.TypeOf(was) != reflect.TypeOf(is) {
		return differs
	}
	switch was := was.(type) {
	case map[string]any:
		for key, value := range was {
			if slices.Contains(retired, key) {
				continue
			}
			lost = append(lost, losses(path+"."+key, value, is.(map[string]any)[key], free, typeOnly || slices.Contains(free, key))...)
		}
	case []any:
		is := is.([]any)
		if len(was) != len(is) && (!typeOnly || len(is) == 0) {
			return differs
		}
		for i := range min(len(was), len(is)) {
			lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), was[i], is[i], free, typeOnly)...)
		}
	case float64:
		if !typeOnly && math.Abs(was-is.(float64)) > 1e-6*math.Abs(was)+1e-9 {
			return differs
		}
	default:
		if !typeOnly && was != is {
			return differs
		}
	}
	return lost
}

func TestALostOrChangedFieldIsNoticed(t *testing.T) {
	const frozen = `{"cases": [{"change": 0.12, "verdict": "slower", "reason": "a"}]}`
	for text, want := range map[string]int{
		`{"cases": [{"change": 0.12, "verdict": "slower", "reason": "b", "more": 1}]}`: 0,
		`{"cases": [{"change": 12, "verdict": "worse", "reason": 1}]}`:                 3,
		`{"cases": [{"change": 0.12, "verdict": "slower"}]}`:                           1,
		`{"cases": []}`: 1,
	} {
		var was, is any
		require.NoError(t, json.Unmarshal([]byte(frozen), &was))
		require.NoError(t, json.Unmarshal([]byte(text), &is))
		assert.Len(t, losses("", was, is, prose, false), want, text)
	}
}

func TestFrozenResultsAreReadWhole(t *testing.T) {
	for _, name := range []string{"run.txt", "before.txt", "after.txt"} {
		text, err := os.ReadFile("testdata/format1/" + name)
		require.NoError(t, err)
		set, err := result.Read(strings.NewReader(string(text)), name)
		require.NoError(t, err)
		config, seen := result.Config{}, map[result.ID]int{}
		find := func(name string) *result.Case {
			c := set.Find(result.ID{Pkg: config["pkg"], Name: strings.TrimPrefix(name, "Benchmark")})
			require.NotNil(t, c, name)
			return c
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		for i, line := range lines {
			switch words := strings.Fields(line); {
			case strings.HasPrefix(line, "Benchmark"):
				c := find(words[0])
				sample := c.Samples[seen[c.ID]]
				seen[c.ID]++
				got := []string{words[0], strconv.Itoa(sample.Iterations)}
				for _, v := range sample.Values {
					got = append(got, strconv.FormatFloat(v.Value, 'f', -1, 64), v.Unit)
				}
				if sample.Attempt > 0 {
					got = append(got, strconv.Itoa(sample.Attempt), "confirmation")
				}
				assert.Equal(t, words, got)
				for key := range maps.Keys(config) {
					assert.True(t, key == "pkg" || config[key] == sample.Config[key], "%s:%d: %s", name, i+1, key)
				}
			case words[0] == "---":
				c := find(words[2])
				assert.Equal(t, strings.TrimSpace(lines[i+1]), map[string]string{"FAIL:": c.Failure, "SKIP:": c.Skip}[words[1]])
			case words[0] == "Unit" && words[2] != "assume=exact":
				assert.Equal(t, words[2], "better="+set.Better[words[1]])
			case strings.HasSuffix(words[0], ":") && line[0] != ' ':
				config[strings.TrimSuffix(words[0], ":")] = strings.Join(words[1:], " ")
			}
		}
		require.NotEmpty(t, seen)
		for _, c := range set.Cases {
			assert.Len(t, c.Samples, seen[c.ID], c.Name)
		}
	}
}
