package tables

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const clean = "name,size,time_us\nring,1024,1.5\ntree,2048,12.25\n"

func read(text string) ([]Row, error) {
	return Read(strings.NewReader(text), "t", []string{"name", "size", "time_us"}, []string{"note"})
}

func values(text string) (all []string, err error) {
	rows, err := read(text)
	for _, r := range rows {
		size, err := r.Int("size")
		if err != nil {
			return nil, err
		}
		time, err := r.Float("time_us")
		if err != nil {
			return nil, err
		}
		all = append(all, fmt.Sprintf("%s %d %v", r.Text("name"), size, time))
	}
	return all, err
}

func TestForms(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"UTF-16":            wide,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline":   strings.TrimSpace(clean),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"aligned":           strings.ReplaceAll(clean, ",", "   "),
		"semicolons":        "sep=;\nname;size;time_us\nring;1.024;1,5\ntree;2048;12,25\n",
		"quotes":            "\"name\",size,time_us,x\n\"ring\", \"1,024\",1.5,\"a\n\n#b\"\ntree,2048,12.25,5\" disk\n",
		"header's spelling": " Time (µs) ,x,SIZE,Name\n1.5,,1024,ring\n12.25,,2048,tree\n",
		"filler":            "Sweep,,\n\n# name,time_us,size\nname,size,time_us\n,,\nring,1024,1.5\n  # a, b\ntree,2048,12.25\n\n",
		"concatenated":      "name,size,time_us\nring,1024,1.5\nSecond run\n\ufeffsize;name;time_us\n2048;tree;12,25\n",
		"commented headers": "# name size time_us\nring 1024 1.5\n# size name time_us\n2048 tree 12.25\n",
		"trailing commas":   "name,size,time_us\nring,1024,1.5,\ntree,2048,12.25,\n",
		"fenced":            "```csv\n" + clean + "```\n",
		"numbered":          "1\tname,size,time_us\n2\tring,1024,1.5\n3\ttree,2048,12.25\nSign in to comment",
		"web page":          "1.4 KiB\n| 1 | name | size | time_us |\n|---|---|---|---|\n| 2 | ring | 1024 | 1.5 |\n| 3 | tree | 2048 | 12.25 |Sign up\nFooter\n",
		"one cell a line":   "| name size time_us | |\n| ring 1024 1.5 | |\n| tree 2048 12.25 |\n",
		"another table":     clean + "\nMemory Bandwidth\nbytes,rate,x\n1,2,3\n",
	} {
		got, err := values(text)
		assert.NoError(t, err, name)
		assert.Equal(t, []string{"ring 1024 1.5", "tree 2048 12.25"}, got, name)
	}
}

func TestDamage(t *testing.T) {
	const framed = "| name | size | time_us |\n| ring | 1 | 2 |\n"
	for text, want := range map[string]string{
		"":                                      "t: the file is empty",
		"hello\n":                               "t: found no header with the columns name, size, time_us",
		"Title\nname,size\nring,1\n":            "t:2: the header lacks time_us",
		"name,size,Size,time_us\n":              "t:1: the header has two columns named size",
		"pat,1,2\n" + clean:                     "t:1: a row comes before the header",
		clean + "pat,1\n":                       "t:4: the row has only 2 of 3 cells",
		clean + "pa":                            "t:4: the row has only 1 of 3 cells",
		clean + "pat 1 2\n":                     "t:4: the row has only 1 of 3 cells",
		clean + "pat,1,2,5\n":                   "t:4: the row has 4 cells, not 3",
		clean + "pat,1,3":                       "t:4: the last row seems to be cut off",
		clean + "pat,1,":                        "t:4: the last row seems to be cut off",
		clean + "\"pat,1,2\nx,1,2\n":            "t:4: a quoted cell is not closed",
		clean + "<<<<<<< HEAD\n":                "t:4: merge-conflict marker",
		clean + "GPU is lost\npat,1,2\n":        "t:5: the table goes on after the text on line 4",
		clean + "Next run\nname,size\npat,1\n":  "t:6: the table goes on after the text on line 4",
		clean + strings.Repeat("x", maxLine+1):  "t:4: the line is longer than 1 MiB",
		framed + "| pat | 1 | 2":                "t:3: the row is not between pipes",
		framed + "| pat | 1 |\n":                "t:3: the row has only 2 of 3 cells",
		"name;size;time_us\nring;1;1,234\n":     `t:2: time_us "1,234" is ambiguous`,
		"name;size;time_us\nring;1;1.234\n":     `t:2: time_us "1.234" is ambiguous`,
		"time_us,name,size\n#DIV/0!,ring,1\n":   `t:2: time_us "#DIV/0!" is not a number`,
		clean + "pat,1,0x10\n":                  `t:4: time_us "0x10" is not a number`,
		clean + "pat,1,1e999\n":                 `t:4: time_us "1e999" is out of range`,
		clean + "pat,,1\n":                      "t:4: size is empty",
		clean + "pat,1.5,1\n":                   `t:4: size "1.5" is not a whole number`,
		clean + "pat,1.05E+06,1\n":              `t:4: size "1.05E+06" may have been rounded`,
		clean + "pat,9223372036854775808,1.5\n": `t:4: size "9223372036854775808" is out of range`,
	} {
		_, err := values(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestNumbers(t *testing.T) {
	got, err := values("name,size,time_us\na,8.0,N/A\nb,1.024E+03,-Inf\nc,\u22121,1.234\nd,1\u00a0048\u00a0576,\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"a 8 NaN", "b 1024 -Inf", "c -1 1.234", "d 1048576 NaN"}, got)
}

func TestLinesAndAbsentColumns(t *testing.T) {
	rows, err := read("Title\nname,size,time_us\n\n\"a\nb\",1,2\nc,1,2\n")
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.Equal(t, []int{4, 6}, []int{rows[0].Line, rows[1].Line})
	note, err := rows[0].Float("note")
	require.NoError(t, err)
	assert.True(t, math.IsNaN(note))
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		records := [][]string{{"name", "size", "time_us"}}
		for range rapid.IntRange(1, 6).Draw(t, "rows") {
			name := rapid.StringMatching(`[a-c][a-c ,;|"\t\n]{0,6}[a-c]`).Draw(t, "name")
			size, time := rapid.Int64().Draw(t, "size"), rapid.Float64().Draw(t, "time")
			records = append(records, []string{name, strconv.FormatInt(size, 10), strconv.FormatFloat(time, 'e', -1, 64)})
			want = append(want, fmt.Sprintf("%s %d %v", name, size, time))
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",\t|")).Draw(t, "delimiter")
		require.NoError(t, w.WriteAll(records))
		got, err := values(text.String())
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestSections(t *testing.T) {
	format := Format{Titles: []string{"Times", "Sizes"}, Sections: []Columns{
		{Required: []string{"name"}, AnyOf: []string{"us", "ms"}, Caption: "per call"}, {Required: []string{"kind", "bytes"}},
	}}
	const text = "Times\n\nname,ms,per call\na,1\nSizes\n\nkind,bytes\n2,3\n"
	numbered := ""
	for i, line := range strings.Split(text, "\n") {
		numbered += fmt.Sprintln(i+1, line)
	}
	for _, saved := range []string{text, numbered, strings.Replace(text, "Sizes", "Sizes,checked", 1), strings.ReplaceAll(text, "\n", ",,\r\n")} {
		table, err := format.Read(strings.NewReader(saved), "t")
		require.NoError(t, err)
		require.Len(t, table.Rows, 2)
		assert.Equal(t, []string{"1", "3"}, []string{table.Rows[0].Text("ms"), table.Rows[1].Text("bytes")})
		assert.Equal(t, 1, table.Rows[1].Header.Section)
	}
	for without, want := range map[string]string{
		"kind,bytes\n":       "t:7: the table goes on after the text on line 5",
		"name,ms,per call\n": "t:1: the rows under this title have no header",
		"ms":                 "t:3: the header lacks one such as us",
	} {
		_, err := format.Read(strings.NewReader(strings.Replace(text, without, "", 1)), "t")
		assert.ErrorContains(t, err, want)
	}
}

func TestWrittenTextStaysTextAndReadsBack(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`['=+\-@\t\r #]{0,3}[a-c1,"]{0,3}[a1]`).Draw(t, "name")
		var text strings.Builder
		require.NoError(t, Write(&text, [][]string{{"name", "size", "time_us"}, {name, "-1", "-0.5"}}))
		opened, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		require.NoError(t, err)
		require.Regexp(t, `^([^=+\-@\s]|-1+$)`, opened[1][0])
		require.Equal(t, []string{"-1", "-0.5"}, opened[1][1:])
		got, err := values(text.String())
		require.NoError(t, err)
		require.Equal(t, []string{name + " -1 -0.5"}, got)
	})
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("| 1 | name | size | time_us |\n| 2 | \"a\" | 1.024 | 1,5 |x\nSign up\na|b\n1|2")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := values(text); err != nil {
			require.Regexp(t, `^t:(\d+:)? `, err.Error())
		}
	})
}

func TestSharedTables(t *testing.T) {
	shared := os.Getenv("KERNELGATE_SHARED")
	if shared == "" {
		t.Skip("KERNELGATE_SHARED does not name a folder of real result files")
	}
	for _, c := range []struct {
		file, first, column string
		rows                int
		last                float64
	}{
		{"adam-schedules.txt", "size", "FusedAdam", 21, 55.1059153116255},
		{"collective-tuning.txt", "collective", "latency_us", 23, 42.3},
		{"gpu-telemetry.txt", "node", "memory_clock_mhz_max", 16, 12481},
		{"parallel-grid.txt", "dp_degree", "throughput", 111, 48703.34702492232},
		{"usqcd.txt", "L", "NaiveStag", 5, 643},
	} {
		data, err := os.ReadFile(filepath.Join(shared, "tables", c.file))
		require.NoError(t, err)
		rows, err := Read(strings.NewReader(string(data)), c.file, []string{c.first, c.column}, nil)
		require.NoError(t, err)
		require.Len(t, rows, c.rows, c.file)
		last, err := rows[c.rows-1].Float(c.column)
		require.NoError(t, err)
		assert.Equal(t, c.last, last, c.file)
	}
}

func TestAWordOfAnExtraHeadingIsNoColumn(t *testing.T) {
	rows, err := Read(strings.NewReader("size, rate, host name\n1, 2, a\n"), "f", []string{"size", "rate"}, []string{"host"})
	require.NoError(t, err)
	require.Len(t, rows, 1)
	assert.Equal(t, []string{"1", "2", "a"}, rows[0].Cells)
}
