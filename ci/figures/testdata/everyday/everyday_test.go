// Ten benchmarks of the kind that any Go project has. The file repeats.go, which the figures
// write, says how often each does its work in one iteration.
package everyday

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var sink int

func numbers(n int) []int { return rand.New(rand.NewPCG(1, 2)).Perm(n) }

func run(b *testing.B, work func()) {
	times := repeats[strings.TrimPrefix(b.Name(), "Benchmark")]
	for b.Loop() {
		for range times {
			work()
		}
	}
}

func BenchmarkSum(b *testing.B) {
	values := numbers(4096)
	run(b, func() {
		total := 0
		for _, v := range values {
			total += v
		}
		sink = total
	})
}

func BenchmarkCopy(b *testing.B) {
	from := numbers(32 << 10)
	to := numbers(32 << 10)
	run(b, func() { copy(to, from) })
}

func BenchmarkSort(b *testing.B) {
	values := numbers(512)
	scratch := numbers(512)
	run(b, func() {
		copy(scratch, values)
		slices.Sort(scratch)
	})
}

func BenchmarkSearch(b *testing.B) {
	sorted := slices.Sorted(slices.Values(numbers(64 << 10)))
	keys := numbers(64 << 10)[:128]
	run(b, func() {
		for _, key := range keys {
			sink, _ = slices.BinarySearch(sorted, key)
		}
	})
}

func BenchmarkMap(b *testing.B) {
	keys := numbers(1024)
	table := map[int]int{}
	for i, key := range keys {
		table[key] = i
	}
	run(b, func() {
		for _, key := range keys {
			sink += table[key]
		}
	})
}

func BenchmarkHash(b *testing.B) {
	data := make([]byte, 4096)
	run(b, func() { sink = int(sha256.Sum256(data)[0]) })
}

func BenchmarkFormat(b *testing.B) {
	values := numbers(64)
	var text []byte
	run(b, func() {
		for _, v := range values {
			text = strconv.AppendFloat(text[:0], float64(v)/7, 'g', -1, 64)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	pattern := regexp.MustCompile(`[a-z]+\d{3}$`)
	text := bytes.Repeat([]byte("some text "), 10)
	run(b, func() { pattern.Match(text) })
}

func BenchmarkSplit(b *testing.B) {
	text := strings.Repeat("some text ", 100)
	run(b, func() { sink = len(strings.Fields(text)) })
}

func BenchmarkValidate(b *testing.B) {
	text, _ := json.Marshal(numbers(256))
	run(b, func() { json.Valid(text) })
}
