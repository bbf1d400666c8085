package kit

import "github.com/kernelgate/kernelgate/perf"

// Restarting wraps a kernel that accumulates, so that it can be verified after any
// number of launches. k.Verify need only know the result of the first launch. If there
// have been more, the new Verify calls restart to put the data back as it was, launches
// once, and checks that result.
func Restarting(k perf.Kernel, restart func() error) perf.Kernel {
	launch := k.Launch
	verify := k.Verify
	launches := 0
	k.Launch = func() error {
		launches++
		return launch()
	}
	k.Verify = func() error {
		if launches <= 1 {
			return verify()
		}
		if err := restart(); err != nil {
			return err
		}
		if err := launch(); err != nil {
			return err
		}
		return verify()
	}
	return k
}
