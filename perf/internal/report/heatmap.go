package report

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A heatMap is a Matrix in the HTML page. The page's script draws it from Data.
type heatMap struct {
	Title    string
	Fallback string // the matrix as text, for a browser without scripts
	Data     heatMapData
}

type heatMapData struct {
	Devices []string `json:"devices"`
	Cases   []string `json:"cases"`
	Cells   []byte   `json:"cells"` // see packCells
}

func newHeatMap(r *gate.Report, m Matrix) heatMap {
	data := heatMapData{Cells: packCells(m)}
	for _, device := range m.Devices {
		data.Devices = append(data.Devices, clip(device.String(), 200))
	}
	for _, row := range m.Rows {
		data.Cases = append(data.Cases, clip(r.Cases[row.Case].Name, 400))
	}
	var fallback textPage
	fallback.matrix(r, m)
	return heatMap{Title: m.title(), Fallback: fallback.String(), Data: data}
}

// packCells keeps the page small when there are thousands of devices. It returns, gzipped,
// every cell's change as a little-endian int16, row by row, then every cell's mark as a byte.
func packCells(m Matrix) []byte {
	large := len(m.Devices)*len(m.Rows) > 100_000
	var changes, marks []byte
	for _, row := range m.Rows {
		for _, cell := range row.Cells {
			step := 1.0
			if large && cell.Mark == Fine { // the last digit is noise, and would be most of the size
				step = 10
			}
			changes = binary.LittleEndian.AppendUint16(changes, uint16(thousandths(cell.Change, step)))
			marks = append(marks, byte(cell.Mark))
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(append(changes, marks...)) // into memory
	_ = w.Close()
	return packed.Bytes()
}

// thousandths rounds a change to a multiple of step thousandths. The least int16 stands for NaN.
func thousandths(change float32, step float64) int16 {
	if math.IsNaN(float64(change)) {
		return math.MinInt16
	}
	rounded := math.Round(1000*float64(change)/step) * step
	return int16(min(rounded, math.MaxInt16))
}
