package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	t.Run("sorting and filtering", func(t *testing.T) {
		b.open(t, write(t, report.Of(pullRequest(t)), "html"))
		b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": 1200, "height": 800, "deviceScaleFactor": 1, "mobile": false})
		assert.Equal(t, []any{"Cases", "Edits to the baselines and the policy", "Sweeps", "Roofline", "Telemetry", "Notes"}, b.texts(t, "nav a"))
		assert.Equal(t, []any{"memory, 2000 GB/s", "arithmetic, 50k GFLOP/s", "cases"}, b.texts(t, "#roofline .legend span"))
		b.click(t, "#cases th:nth-child(3) button")
		assert.Equal(t, []any{"+30.0%", "+12.0%", "+6.0%", "+0.0%", "+0.0%", "-20.0%", ""}, b.texts(t, "#cases .change"))
		b.click(t, "#cases th:nth-child(3) button")
		assert.Equal(t, []any{"-20.0%", "+0.0%", "+0.0%", "+6.0%", "+12.0%", "+30.0%", ""}, b.texts(t, "#cases .change"))
		b.click(t, "#cases th:nth-child(2) button")
		b.enter(t, "#cases [type=search]", "BYTES copy")
		assert.Equal(t, []any{"Copy/bytes=1048576", "Copy/bytes=8388608", "Copy/bytes=67108864", "Copy/bytes=536870912"}, b.texts(t, "#cases code"))
		b.click(t, "[value=same]")
		assert.Equal(t, []any{"Copy/bytes=67108864", "Copy/bytes=536870912"}, b.texts(t, "#cases code"))
		assert.Empty(t, b.problems)
	})
	t.Run("nothing is cut off or blown up", func(t *testing.T) {
		r := pullRequest(t)
		for i := range r.Cases {
			r.Cases[i].Drift = &gate.Drift{Change: -0.123} // so that there is every column
		}
		b.open(t, write(t, report.Of(r), "html"))
		for _, width := range []int{1024, 1161, 1200, 1366, 1460, 1920} {
			b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
			assert.Equal(t, 0.0, b.eval(t, "Math.max(...all('#cases .scroll, #edits .scroll').map(e => e.scrollWidth - e.clientWidth))"), "at %d", width)
			assert.LessOrEqual(t, b.eval(t, "Math.max(...all('figure').map(e => e.offsetHeight))"), 450.0, "at %d", width)
		}
	})
	t.Run("dark and narrow", func(t *testing.T) {
		const paper = "getComputedStyle(document.body).backgroundColor"
		b.open(t, write(t, report.Of(pullRequest(t)), "html"))
		light := b.eval(t, paper)
		b.call(t, "Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}})
		assert.NotEqual(t, light, b.eval(t, paper))
		b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": false})
		assert.LessOrEqual(t, b.eval(t, "document.documentElement.scrollWidth"), 380.0)
	})
	t.Run("a large fleet", func(t *testing.T) {
		page := write(t, fleet.View(someFleet(4096, 200)), "html")
		assert.Less(t, len(page), 1<<20)
		b.open(t, page)
		assert.Equal(t, []any{"node1023 GPU-4094"}, b.texts(t, ".heat thead th:nth-child(2)"))
		assert.Equal(t, []any{"+25!"}, b.texts(t, ".heat tbody tr:first-child .marked"))
		b.click(t, ".heat .on")
		assert.Equal(t, []any{"devices 17 to 32 of 4096"}, b.texts(t, ".heat output"))
		b.enter(t, ".heat .devices", "node1000")
		assert.Len(t, b.texts(t, ".heat thead th"), 1+4)
		b.enter(t, ".heat .devices", "no such node")
		assert.Equal(t, []any{"no device matches"}, b.texts(t, ".heat output"))
		assert.Empty(t, b.problems)
	})
	t.Run("names stay text", func(t *testing.T) {
		const name = `"'></script></title></pre></noscript><img src=x onerror=window.ran=1><script>window.ran=1</script>`
		for _, v := range saying(name) {
			b.open(t, write(t, v, "html"))
			assert.Equal(t, true, b.eval(t, "!window.ran && !document.images.length"))
			assert.Contains(t, b.texts(t, "#cases code"), name)
			assert.Empty(t, b.problems)
		}
	})
	t.Run("the policy stops what is not ours", func(t *testing.T) {
		b.open(t, write(t, report.Of(pullRequest(t)), "html")+"<script>window.ran=1</script>")
		assert.Nil(t, b.eval(t, "window.ran"))
		assert.NotEmpty(t, b.problems)
	})
}

func TestSectionsWithoutDataAreLeftOut(t *testing.T) {
	const sweep = "BenchmarkSum/n=1 1 10 ns/op\nBenchmarkSum/n=8 1 50 ns/op\n"
	page := render(t, "html", sweep, sweep)
	assert.Contains(t, page, `aria-label="ns/op against n"`)
	for _, id := range []string{"roofline", "telemetry", "fleet", "edits"} {
		assert.NotContains(t, page, `id="`+id+`"`)
	}
	assert.NotRegexp(t, `NaN|ZgotmplZ`, page)
}
