package policy

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// ParseSlowdown reads 5% or 0.05. It refuses a plain 5, which may mean either.
func ParseSlowdown(text string) (float64, error) { return parseShare(text, 1) }

// ParseMargin is like ParseSlowdown, but also refuses a plain 0.5, since both 0.5% and 50%
// are margins that people use.
func ParseMargin(text string) (float64, error) { return parseShare(text, 0.2) }

// parseShare refuses a number without a percent sign if it is ambiguousFrom or more.
func parseShare(text string, ambiguousFrom float64) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || math.IsNaN(share) || share < 0 || math.IsInf(share, 0):
		return 0, errors.New("expected a slowdown such as 5% or 0.05")
	case percent:
		return share / 100, nil
	case share >= ambiguousFrom:
		return 0, fmt.Errorf("write %s%% or %s", digits, gate.Percent(share))
	}
	return share, nil
}
