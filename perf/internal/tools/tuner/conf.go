package tuner

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

const (
	maxLine  = 255 // what the plugin reads at once: its MAX_LINE_LENGTH, less the NUL
	maxRules = 20000

	leastFields = 8
	mostFields  = 10
)

// byteOrderMarkStarts are the first bytes of the marks of UTF-8 and UTF-16.
var byteOrderMarkStarts = []byte{0xef, 0xfe, 0xff}

// A Conf is a file of rules as NVIDIA's example plugin understands it. That plugin checks
// nothing, and "the plugin" in this file always means that one.
type Conf struct {
	name   string
	rules  []rule
	faults []fault
}

// A fault is a place where the plugin does not do what the text seems to say.
type fault struct {
	line int
	text string
}

// ReadConf parses an nccl_tuner.conf. What the plugin would misread is no error:
// it is misread in the same way, and Review reports it. A file needs at least
// one rule, and may have 20,000.
func ReadConf(r io.Reader, name string) (*Conf, error) {
	c := &Conf{name: name}
	buffered := bufio.NewReader(r)
	if first, err := buffered.Peek(1); err == nil && slices.Contains(byteOrderMarkStarts, first[0]) {
		c.addFault(1, "the plugin misreads a byte-order mark and UTF-16; save the file as ASCII")
	}
	data, err := result.Decode(buffered, name)
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if len(bytes.TrimSuffix(line, []byte("\n"))) > maxLine {
			c.addFault(number, "the plugin reads what follows the first %d bytes as another line", maxLine)
		}
		if bytes.Contains(bytes.TrimSpace(line), []byte("\r")) {
			c.addFault(number, "the plugin does not end a line at a carriage return; save the file with LF line ends")
		}
		for piece := range slices.Chunk(line, maxLine) {
			c.parseLine(number, string(piece))
		}
		if len(c.rules) > maxRules {
			return nil, fmt.Errorf("%s:%d: more than %d rules", name, number, maxRules)
		}
	}
	if len(c.rules) == 0 {
		example := strings.TrimSpace(catchAll("allreduce").confLine())
		return nil, fmt.Errorf("%s: no rules; expected lines such as %s", name, example)
	}
	return c, nil
}

// String has the rules as the plugin understands them.
func (c *Conf) String() string {
	var text strings.Builder
	for _, r := range c.rules {
		text.WriteString(r.confLine())
	}
	return text.String()
}

func (c *Conf) addFault(line int, format string, args ...any) {
	c.faults = append(c.faults, fault{line, fmt.Sprintf(format, args...)})
}

// parseLine adds the rule of what the plugin reads as one line, if that has one.
func (c *Conf) parseLine(number int, line string) {
	if line[0] == '#' || strings.TrimSpace(line) == "" {
		return
	}
	fields := strings.FieldsFunc(strings.TrimSuffix(line, "\n"), func(r rune) bool { return r == ',' })
	for i, field := range fields {
		fields[i] = strings.Trim(field, " \t")
	}
	comment := strings.HasPrefix(strings.TrimSpace(line), "#")
	switch {
	case comment && len(fields) < leastFields:
		c.addFault(number, "an indented comment, which the plugin tries to read as a rule; move the # to column 1")
	case comment:
		c.addFault(number, "an indented comment, which the plugin takes for a rule; move the # to column 1")
	case len(fields) < leastFields:
		c.addFault(number, "the plugin ignores this line: a rule needs %d fields, and it has %d", leastFields, len(fields))
	case strings.Contains(line, ",,"):
		c.addFault(number, "the plugin skips an empty field, so later fields move left; write -1 for any")
	case len(fields) > mostFields:
		c.addFault(number, "the plugin ignores fields after the %dth", mostFields)
	}
	if len(fields) >= leastFields {
		c.rules = append(c.rules, c.parseRule(number, fields[:min(len(fields), mostFields)]))
	}
}

// parseRule reads the fields collective, min, max, algorithm, protocol and channels, and then the conditions.
func (c *Conf) parseRule(line int, fields []string) rule {
	// The plugin reads an unknown name as a default.
	name := func(text, kind string, known []string, otherwise string) string {
		if slices.Contains(known, text) {
			return text
		}
		c.addFault(line, "the plugin knows no %s %.40q, and reads it as %s", kind, text, otherwise)
		return otherwise
	}
	r := rule{line: line}
	r.scope.collective = name(fields[0], "collective", ncclsweep.Collectives, "allreduce")
	r.from = c.parseSize(line, fields[1])
	r.to = c.parseSize(line, fields[2])
	r.choice = choice{algorithm: auto, protocol: auto, channels: c.parseCount(line, fields[5])}
	if fields[3] != auto || fields[4] != auto {
		r.choice.algorithm = name(fields[3], "algorithm", ncclsweep.Algorithms, "ring")
		r.choice.protocol = name(fields[4], "protocol", ncclsweep.Protocols, "simple")
	}
	r.scope.conditions = unconditional // the last two may be absent
	for i, field := range fields[6:] {
		r.scope.conditions[i] = c.parseCount(line, field)
	}
	if r.choice.channels == -1 {
		c.addFault(line, "channels -1 gives one channel; write 0 to let NCCL choose")
		r.choice.channels = 1
	}
	return r
}

var leadingNumber = regexp.MustCompile(`^[-+]?\d+`)

// digits returns the start of a field that C's conversions would read.
func (c *Conf) digits(line int, field string) string {
	field = strings.TrimSpace(field)
	digits := cmp.Or(leadingNumber.FindString(field), "0")
	if digits != field {
		c.addFault(line, "the plugin reads %.40q as %s", field, digits)
	}
	return digits
}

// parseSize follows strtoull, in which a negative number wraps around.
func (c *Conf) parseSize(line int, field string) uint64 {
	digits := c.digits(line, field)
	n, err := strconv.ParseUint(strings.TrimLeft(digits, "+-"), 10, 64)
	switch {
	case err != nil:
		return maxBytes
	case digits[0] == '-':
		return -n
	}
	return n
}

// parseCount reads a number of channels, or a condition.
func (c *Conf) parseCount(line int, field string) int {
	n, err := strconv.Atoi(c.digits(line, field))
	if err != nil || n < wildcard || n > math.MaxInt32 {
		c.addFault(line, "%.40q is out of range", field)
	}
	return n
}
