package formats

import (
	"io"
	"regexp"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// DistIR's grid search has samples a second, and was published for this model.
const (
	gridModel = "layers=64/width=8192/batch=8192"
	gridBatch = 8192
)

var (
	gridColumns = []string{"dp_degree", "hp_degree", "pp_degree", "num_microbatches", "throughput"}

	gridFormat = tables.Format{Sections: []tables.Columns{{Required: gridColumns}}}
	gridName   = regexp.MustCompile(`^Training/dp=(\d+)/hp=(\d+)/pp=(\d+)/microbatches=(\d+)/(layers=\d+/width=\d+/batch=(\d+))(?:/|$)`)
)

func readGridRow(im *importer, row tables.Row) error {
	n, err := sizes(row, gridColumns[:4]...)
	if err != nil {
		return err
	}
	id := idOf("Training/dp=%d/hp=%d/pp=%d/microbatches=%d/%s", n[0], n[1], n[2], n[3], gridModel)
	return im.add(row, "throughput", id, func(rate float64) []result.Value {
		return []result.Value{value(1e9*gridBatch/rate, result.Time), value(rate, result.SampleRate)}
	})
}

func writeGrid(w io.Writer, set *result.Set) (*sheet, error) {
	s, order := newSheet(), byNumbers
	for _, c := range set.Cases {
		m := gridName.FindStringSubmatch(c.Name)
		if m == nil {
			continue
		}
		s.put(c, "", m[1:5], "", rateFrom(c, result.SampleRate, 1e9*float64(numbers(m[6:])[0])))
		if m[5] != gridModel {
			s.caveat = "the table does not name its model, " + m[5] + ", and is read back as " + gridModel
		}
		if c.Imported() {
			order = func(_, _ []string) int { return 0 } // the file's
		}
	}
	if err := s.check("Training"); err != nil {
		return nil, err
	}
	return s, tables.Write(w, append([][]string{gridColumns}, s.rows("", order, tables.Cell, "")...))
}
