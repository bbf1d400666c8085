package kit

import "github.com/kernelgate/kernelgate/perf"

// Restarting lets the Verify of a kernel that accumulates, which is written for its
// first launch, vouch for the later ones too. After more than one launch it has restart
// put the data back, launches once, and checks that.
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
