package report

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

// A heatMap is a class's matrix for the page's script, which draws it.
type heatMap struct {
	Title, Corner string // the second is for a browser without scripts
	Data          heatData
}

type heatData struct {
	Devices []string `json:"devices"`
	Cases   []string `json:"cases"`
	// Cells is gzipped: row by row, each change in thousandths as a little-endian
	// int16 whose least value means none; then each mark as a byte.
	Cells []byte `json:"cells"`
}

func newHeatMap(r *gate.Report, class fleet.Class) heatMap {
	var corner page
	corner.matrix(r, class)
	h := heatMap{Title: describeClass(class), Corner: corner.String()}
	for _, gpu := range class.GPUs {
		h.Data.Devices = append(h.Data.Devices, clip(gpu.String(), 200))
	}
	large := len(class.GPUs)*len(class.Rows) > 100_000
	var changes, marks []byte
	for _, row := range class.Rows {
		h.Data.Cases = append(h.Data.Cases, clip(r.Cases[row.Case].Name, 400))
		for _, cell := range row.Cells {
			step := 1.0
			if large && cell.Verdict == fleet.Fine { // the last digit is noise, and most of the size
				step = 10
			}
			code := int16(math.MinInt16)
			if change := float64(cell.Change); !math.IsNaN(change) {
				code = int16(min(math.Round(1000*change/step)*step, math.MaxInt16))
			}
			changes, marks = binary.LittleEndian.AppendUint16(changes, uint16(code)), append(marks, byte(cell.Verdict))
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(append(changes, marks...)) // into memory
	_ = w.Close()
	h.Data.Cells = packed.Bytes()
	return h
}
