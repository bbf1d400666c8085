package machine

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAContainersLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		cores float64
		room  int64
	}{
		"none": {nil, math.Inf(1), math.MaxInt64},
		"version 2 without limits": {map[string]string{
			"self": "0::/", "cpu.max": "max 100000", "memory.max": "max", "memory.current": "500",
		}, math.Inf(1), math.MaxInt64},
		"version 2, where cached files are free and shared memory is not": {map[string]string{
			"self": "0::/", "cpu.max": "150000 100000", "memory.max": "1000", "memory.current": "900",
			"memory.stat": "anon 100\nfile 750\nshmem 250\nactive_file 200\ninactive_file 300\nslab_reclaimable 50",
		}, 1.5, 650},
		"version 2 with tighter limits above": {map[string]string{
			"self": "0::/my pod/job", "my pod/job/cpu.max": "800000 100000", "my pod/cpu.max": "50000 100000",
			"my pod/job/memory.max": "1000", "my pod/job/memory.current": "100", "my pod/memory.high": "2000", "my pod/memory.current": "1800",
		}, 0.5, 200},
		"version 1, with the group mounted as the root": {map[string]string{
			"self": "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n1:cpuset:/\n0::/", "cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000",
			"memory/memory.limit_in_bytes": "1000", "memory/memory.usage_in_bytes": "700", "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 300",
		}, 3, 600},
		"version 1 with limits only above": {map[string]string{
			"self": "4:memory:/job/step\n2:cpu:/job/step", "cpu/job/step/cpu.cfs_quota_us": "-1", "cpu/job/step/cpu.cfs_period_us": "100000",
			"cpu/job/cpu.cfs_quota_us": "100000", "cpu/job/cpu.cfs_period_us": "50000",
			"memory/job/step/memory.limit_in_bytes": "9223372036854771712", "memory/job/memory.limit_in_bytes": "1000", "memory/job/memory.usage_in_bytes": "10",
		}, 2, 990},
	} {
		root := t.TempDir()
		for path, text := range c.files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text+"\n"), 0o600))
		}
		groups := cgroups{filepath.Join(root, "self"), root}
		assert.Equal(t, c.cores, groups.cores(), name)
		assert.Equal(t, c.room, groups.room(), name)
	}
}
