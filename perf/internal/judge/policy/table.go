package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A table is a TOML table: the whole policy file, or one rule in it. It knows the line of each
// key, so that its errors can name that line.
type table struct {
	source string         // names the file
	lines  map[string]int // of the whole file, by a table's path and a key
	path   string         // such as "margin.0."; empty for the file
	values map[string]any // by key, in lower case
}

func readTable(text []byte, source string) (table, error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return table{}, explainSyntax(err, text, source)
	}
	file := table{source: source, lines: keyLines(text)}
	return file.child("", values)
}

// explainSyntax adds the line to a parser's error, and rewords the two commonest mistakes.
func explainSyntax(err error, text []byte, source string) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	var malformed *toml.DecodeError
	if !errors.As(err, &malformed) {
		return fmt.Errorf("%s: %s", source, cause)
	}
	number, _ := malformed.Position()
	lines := strings.Split(string(text), "\n")
	line := lines[min(number, len(lines))-1]
	switch {
	case strings.HasPrefix(line, "<<<<<<<"):
		cause = "a merge conflict has not been resolved"
	case strings.Contains(line, "%") && !strings.ContainsAny(line, `"'`):
		cause = `put a percentage in quotes, as in "5%"`
	}
	return fmt.Errorf("%s:%d: %s", source, number, cause)
}

// keyLines finds the line of each heading and key in text that is valid TOML.
func keyLines(text []byte) map[string]int {
	lines := map[string]int{}
	counts := map[string]int{} // of each array's tables
	tablePath := ""            // of the table that the parser is in
	var parser unstable.Parser
	parser.Reset(text)
	for parser.NextExpression() {
		expression := parser.Expression()
		keys := expression.Key()
		keys.Next()
		key := strings.ToLower(string(keys.Node().Data))
		line := parser.Shape(keys.Node().Raw).Start.Line
		if expression.Kind == unstable.KeyValue {
			lines[tablePath+key] = line
			continue
		}
		tablePath = key + "."
		if expression.Kind == unstable.ArrayTable {
			tablePath += fmt.Sprint(counts[key], ".")
			counts[key]++
		}
		lines[tablePath] = line
		if lines[key] == 0 {
			lines[key] = line
		}
	}
	return lines
}

// child returns a table of the same file, with its keys in lower case.
func (t table) child(path string, values map[string]any) (table, error) {
	t.path = path
	t.values = map[string]any{}
	for key, value := range values {
		key = strings.ToLower(key)
		if t.has(key) {
			return t, t.errorf(key, "%s is there twice, in other letter case", key)
		}
		t.values[key] = value
	}
	return t, nil
}

// line returns the line of a key, or else that of its table's heading. An inline table has
// neither, and gets the line of the array that it is in.
func (t table) line(key string) int {
	array, _, _ := strings.Cut(t.path, ".")
	for _, path := range []string{t.path + key, t.path, array} {
		if line := t.lines[path]; line > 0 {
			return line
		}
	}
	return 1
}

func (t table) errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.source, t.line(key), fmt.Errorf(format, args...))
}

func (t table) has(key string) bool { return t.values[key] != nil }

// allowOnly refuses a key that is not among the known ones. kind names the table in that message.
func (t table) allowOnly(kind string, known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(known, key) {
			return t.errorf(key, "unknown key %q; %s has %s", key, kind, strings.Join(known, ", "))
		}
	}
	return nil
}

// text returns a key's string, which is empty if the key is absent.
func (t table) text(key string) (string, error) {
	text, ok := t.values[key].(string)
	if !ok && t.has(key) {
		return "", t.errorf(key, "%s has to be one text in quotes", key)
	}
	return text, nil
}

// tables returns the tables that stand under the headings [[key]].
func (t table) tables(key string) ([]table, error) {
	misplaced := t.errorf(key, "each %s stands under a heading [[%[1]s]] of its own, with two brackets and with its bench", key)
	list, ok := t.values[key].([]any)
	if !ok && t.has(key) {
		return nil, misplaced
	}
	var tables []table
	for i, item := range list {
		values, ok := item.(map[string]any)
		if !ok {
			return nil, misplaced
		}
		one, err := t.child(fmt.Sprintf("%s.%d.", key, i), values)
		if err != nil {
			return nil, err
		}
		tables = append(tables, one)
	}
	return tables, nil
}
