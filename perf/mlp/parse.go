package mlp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseModel reads what Model.String writes. The keys may come in any order, and be
// separated by commas.
func ParseModel(text string) (m Model, err error) {
	if err := parse(text, m.fields()); err != nil {
		return m, err
	}
	onOneRank := Layout{DP: 1, HP: 1, PP: 1, Microbatches: 1}
	return m, Step{Layout: onOneRank, Model: m}.Check()
}

// Parse reads what Step.String writes, as leniently as ParseModel, and checks the step.
func Parse(text string) (s Step, err error) {
	if err := parse(text, slices.Concat(s.Layout.fields(), s.Model.fields())); err != nil {
		return s, err
	}
	return s, s.Check()
}

// A field is a key, and where its value goes. The value is 0 until it has been read.
type field struct {
	key   string
	value *int64
}

func (m *Model) fields() []field {
	return []field{{"layers", &m.Layers}, {"width", &m.Width}, {"batch", &m.Batch}}
}

func (l *Layout) fields() []field {
	return []field{{"dp", &l.DP}, {"hp", &l.HP}, {"pp", &l.PP}, {"microbatches", &l.Microbatches}}
}

// parse reads key=value pairs, and requires each of fields exactly once.
func parse(text string, fields []field) error {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	usage := "expected " + strings.Join(keys, "=N/") + "=N"

	isSeparator := func(r rune) bool { return r == '/' || r == ',' }
	for _, pair := range strings.FieldsFunc(text, isSeparator) {
		key, digits, _ := strings.Cut(strings.TrimSpace(pair), "=")
		i := slices.Index(keys, key)
		if i < 0 || *fields[i].value != 0 {
			return fmt.Errorf("%q is unknown or repeated; %s", key, usage)
		}
		value, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || value < 1 || value > largest {
			return fmt.Errorf("%s is %q; expected 1 to %d", key, digits, largest)
		}
		*fields[i].value = value
	}
	for _, f := range fields {
		if *f.value == 0 {
			return fmt.Errorf("%s is absent; %s", f.key, usage)
		}
	}
	return nil
}
