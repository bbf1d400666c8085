package baseline

import (
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// The column other_metrics has, for each further unit that a case is gated on, that unit, its
// direction, and one value for each sample:
//
//	allocs/op lower 0 0 0 req/s higher 9012 8983 9047

func formatMetrics(metrics []result.Metric) string {
	var words []string
	for _, m := range metrics {
		words = append(words, m.Unit, m.Better, formatNumbers(m.Values))
	}
	return strings.Join(words, " ")
}

// addMetrics gives each of c's samples its values from that column.
func (s *stored) addMetrics(r row, c *result.Case) error {
	length := 2 + len(c.Samples)
	for words := range slices.Chunk(strings.Fields(r.Text(metricsColumn)), length) {
		if len(words) < length {
			return r.Errorf("%s needs a unit, a direction and %d values for each metric", metricsColumn, len(c.Samples))
		}
		unit := words[0]
		if err := s.addDirection(r, unit, words[1]); err != nil {
			return err
		}
		for i, text := range words[2:] {
			v, err := parseListed(text)
			if err != nil || !isCount(v) {
				return r.Errorf("%q in %s is not an amount of %s", text, metricsColumn, unit)
			}
			c.Samples[i].Values = append(c.Samples[i].Values, result.Value{Value: v, Unit: unit})
		}
	}
	return nil
}
