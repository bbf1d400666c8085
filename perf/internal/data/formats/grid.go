package formats

import (
	"fmt"
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// Grid is the table of DistIR's grid search.
const Grid Kind = "grid"

var gridEntry = format{
	kind:      Grid,
	title:     "DistIR's grid search",
	isHeader:  gridFormat.Matcher().Match,
	resembles: keyMatches(`[dhp]pdegree`),
	read:      readGrid,
	write:     writeGrid,
	caveat:    "the grid search was taken to be of DistIR's published model, " + gridModel,
}

// DistIR's grid search has a row for each way to parallelise a training step, with its
// samples a second. The table does not name its model; it was published for this one.
const (
	gridModel = "layers=64/width=8192/batch=8192"
	gridBatch = 8192
)

var (
	gridKeyColumns = []string{"dp_degree", "hp_degree", "pp_degree", "num_microbatches"}
	gridColumns    = slices.Concat(gridKeyColumns, []string{"throughput"})
	gridFormat     = tables.Format{Sections: []tables.Columns{{Required: gridColumns}}}
)

// gridShape is that of the cases that have a place in the table.
var gridShape = casename.Shape{
	Family: "Training",
	Fields: []casename.Field{
		{Key: "dp", Accepts: casename.Digits},
		{Key: "hp", Accepts: casename.Digits},
		{Key: "pp", Accepts: casename.Digits},
		{Key: "microbatches", Accepts: casename.Digits},
		{Key: "layers", Accepts: casename.Digits},
		{Key: "width", Accepts: casename.Digits},
		{Key: "batch", Accepts: casename.Digits},
	},
	AllowsMore: true,
}

func readGrid(f *File, r io.Reader, _ Options) error {
	return f.readTable(r, gridFormat, func(im *importer, row tables.Row) error {
		key, err := sizes(row, gridKeyColumns...)
		if err != nil {
			return err
		}
		id := idOf("Training/dp=%d/hp=%d/pp=%d/microbatches=%d/%s", key[0], key[1], key[2], key[3], gridModel)
		return im.add(row, "throughput", id, func(rate float64) []result.Value {
			return []result.Value{value(1e9*gridBatch/rate, result.Time), value(rate, result.SampleRate)}
		})
	})
}

func writeGrid(f *File, w io.Writer) (warnings []string, err error) {
	set, err := f.unsuffixedSet()
	if err != nil {
		return nil, err
	}
	s := newSheet()
	order := byNumbers
	caveat := ""
	for _, c := range set.Cases {
		name := casename.Name(c.Name)
		if !name.Fits(gridShape) {
			continue
		}
		key := valuesOf(name, "dp", "hp", "pp", "microbatches")
		batch := float64(fromDigits(name.Value("batch")))
		s.put(c, "", key, "", rateFrom(c, result.SampleRate, 1e9*batch))

		model := fmt.Sprintf("layers=%s/width=%s/batch=%s", name.Value("layers"), name.Value("width"), name.Value("batch"))
		if model != gridModel {
			caveat = "the table does not name its model, " + model + ", and is read back as " + gridModel
		}
		if c.Imported() { // so that a table is written as it was read
			order = asTheyCame
		}
	}
	if err := s.check("Training"); err != nil {
		return nil, err
	}
	rows := append([][]string{gridColumns}, s.rows("", order, tables.Cell, "")...)
	if err := tables.Write(w, rows); err != nil {
		return nil, err
	}
	return s.warnings(set, caveat), nil
}
