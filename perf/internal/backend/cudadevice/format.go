//go:build linux && cgo

package cudadevice

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// The formats of a module, as messages name them.
const (
	formatPTX    = "PTX"
	formatCubin  = "a cubin"
	formatFatbin = "a fatbin"
)

// formatOf tells a module's format by its first bytes. The driver is not told a module's
// length, and would read past the end of one that is cut short, so that is an error here.
func formatOf(image string) (string, error) {
	var header [64]byte // as long as ELF's; zeros where the image has ended
	copy(header[:], image)
	order := binary.LittleEndian
	length := uint64(len(image))
	reaches := func(offset, bytes uint64) bool { return offset <= length && bytes <= length-offset }

	var format string
	var isWhole bool
	switch {
	case strings.HasPrefix(image, "\x7fELF"):
		const machineCUDA = 190
		if machine := order.Uint16(header[18:]); machine != machineCUDA && reaches(0, 20) {
			return "", fmt.Errorf("load a cubin: this is code for a host (ELF machine %d); build it with nvcc -cubin or -fatbin", machine)
		}
		segmentBytes := uint64(order.Uint16(header[54:])) * uint64(order.Uint16(header[56:]))
		sectionBytes := uint64(order.Uint16(header[58:])) * uint64(order.Uint16(header[60:]))
		hasSegmentTable := reaches(order.Uint64(header[32:]), segmentBytes)
		hasSectionTable := reaches(order.Uint64(header[40:]), sectionBytes)
		format = formatCubin
		isWhole = reaches(0, 64) && hasSegmentTable && hasSectionTable
	case strings.HasPrefix(image, "\x50\xed\x55\xba"):
		headerBytes := uint64(order.Uint16(header[6:]))
		format = formatFatbin
		isWhole = reaches(0, 16) && reaches(headerBytes, order.Uint64(header[8:]))
	default:
		return formatPTX, nil
	}
	if !isWhole {
		return "", fmt.Errorf("load %s: it is cut short at %d bytes; build it again", format, length)
	}
	return format, nil
}
