package tuner

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

func review(t require.TestingT, conf string, rows ...[]ncclsweep.Measurement) Review {
	c, err := ReadConf(strings.NewReader(conf), "c")
	require.NoError(t, err)
	r, err := c.Review(slices.Concat(rows...), usual)
	require.NoError(t, err)
	return r
}

func TestStaleRulesComeWorstFirst(t *testing.T) {
	var rows []ncclsweep.Measurement
	for i, latency := range []float64{104, 110, 150} {
		rows = slices.Concat(rows, timed("allreduce ring ll 2", int64(10*i+5), latency), timed("allreduce tree ll 4", int64(10*i+5), 100))
	}
	got := review(t, `allreduce,0,9,ring,ll,2,1,8
allreduce,10,19,ring,ll,2,-1,-1,-1
allreduce, 20, 29, ring, ll, 2, 1, 8, -1, -1
allreduce,30,39,ring,ll,2,1,8
allreduce,40,49,ring,ll,2,1,8,1
allreduce,40,49,ring,ll,8,1,8
allreduce,50,59,ring,ll,2,1,8
reduce,0,-1,ring,ll,2,1,8
allreduce,0,-1,ring,simple,0,-1,-1
`, rows, timed("allreduce ring ll 2", 45, 1), timed("allreduce ring ll 2", 55, 1), timed("allreduce ring ll 2", 65, 1))
	assert.Equal(t, Review{Stale: 2, Current: 1, Unjudged: 5, Findings: []string{
		"c:3: stale: ring/ll/2 is beaten on latency: the best now is tree/ll/4 by 50.0% at 25 bytes",
		"c:2: stale: ring/ll/2 is beaten on latency: the best now is tree/ll/4 by 10.0% at 15 bytes of allreduce nodes=1 ranks=8",
		"c:9: it pins ring/simple for calls that were not measured; write auto,auto, and load the plugin of tune --plugin",
		"c:4: not judged: no measured size reaches it",
		"c:5: not judged: it is for allreduce nodes=1 ranks=8 pipeOps=1, and the measurements have -1 where it has a number",
		"c:6: not judged: ring/ll/8 was not measured at 45 bytes",
		"c:7: not judged: nothing else was measured against ring/ll/2",
		"c:8: not judged: reduce nodes=1 ranks=8 was not measured",
		"c:9: calls fall through to this rule, and ring/simple/0 was not measured at 65 bytes of allreduce nodes=1 ranks=8",
	}}, got)
}

func TestReviewFallsThrough(t *testing.T) {
	got := review(t, "broadcast,0,9,tree,ll,2,1,8\nbroadcast,0,9,ring,ll,2,1,8\n",
		timed("broadcast ring ll 2", 8, 2), timed("broadcast ring ll 4", 8, 1))
	require.Equal(t, 1, got.Stale)
	assert.Contains(t, got.Findings[0], "c:2: stale")
	assert.Contains(t, got.Findings[1], "c:1: NCCL cannot run tree/ll")
}

func TestFaults(t *testing.T) {
	const sound = "allreduce,0,99,ring,ll,2,1,8\n"
	rows := slices.Concat(timed("allreduce ring ll 2", 8, 1), timed("allreduce tree ll 2", 8, 2))
	for conf, want := range map[string]string{
		"allreduce,9,99,ring,ll,2,1,8":                "c: no rule covers allreduce nodes=1 ranks=8 at 8 bytes",
		"allreduce,0,99,ring,ll,-1,1,8":               "c:1: channels -1 gives one channel",
		"alltoall,0,99,ring,ll,2,1,8":                 `c:1: the plugin knows no collective "alltoall", and reads it as allreduce`,
		"allreduce,0,99,Tree,ll,2,1,8":                `c:1: the plugin knows no algorithm "Tree", and reads it as ring`,
		"allreduce,0,64K,ring,ll,2,1,8":               `c:1: the plugin reads "64K" as 64`,
		"allreduce,0,99,ring,ll,2,-2,8":               `c:1: "-2" is out of range`,
		"allreduce,0,99,ring,ll,2,,1,8":               "c:1: the plugin skips an empty field",
		"allreduce,0,99,ring,ll,2,1,8,1,1,1":          "c:1: the plugin ignores fields after the 10th",
		"allreduce,0,99,nvls,ll,2,1,8":                "c:1: NCCL cannot run nvls/ll",
		"allreduce,9,0,ring,ll,2,1,8":                 "c:1: the rule matches no size",
		"allreduce,0,99,ring,ll128,2,-1,-1\n" + sound: "c:2: earlier rules hide this one",
		sound + "allreduce,0,99":                      "c:2: the plugin ignores this line",
		sound + " # note":                             "c:2: an indented comment",
		sound + " #" + sound:                          "c:2: an indented comment, which the plugin takes for a rule",
		sound + "# note\r" + sound:                    "c:2: the plugin does not end a line at a carriage return",
		"\ufeff" + sound:                              "c:1: the plugin misreads a byte-order mark",
		"#" + strings.Repeat("x", 255) + "\n" + sound: "c:1: the plugin reads what follows the first 255 bytes",
	} {
		assert.Contains(t, strings.Join(review(t, conf, rows).Findings, "\n"), want)
	}
	backed := "# note\r\n\r\nallreduce,100,199,nvls,simple,2,1,8\r\nallreduce,100,199,ring,ll,2,1,8\r\n" + sound
	assert.Equal(t, []string{"c:3: not judged: no measured size reaches it"}, review(t, backed, rows).Findings)

	_, err := ReadConf(strings.NewReader("# nothing\n"), "c")
	assert.ErrorContains(t, err, "c: no rules")
}

func FuzzReadConf(f *testing.F) {
	f.Add("# note\nallreduce,0,-1,ring,ll,-1,1,8,,1\n #reduce,+9,64K,tree,x,2,1,8\r\n")
	f.Fuzz(func(t *testing.T, conf string) {
		if _, err := ReadConf(strings.NewReader(conf), "c"); err == nil {
			for _, finding := range review(t, conf, timed("allreduce ring ll 1", 8, 2), timed("allreduce tree ll 2", 8, 1)).Findings {
				require.Regexp(t, `^c:.*$`, finding)
			}
		}
	})
}
