package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
)

var (
	stepNumbers = []string{"dp", "hp", "pp", "microbatches", "layers", "width", "batch", "per_node", "memory"}
	stepTexts   = []string{"impl", "dtype", "optimizer"}
	// withoutSeparators keeps a value from being read as further keys of the step.
	withoutSeparators = strings.NewReplacer("/", " ", ",", " ")
)

// readStep returns the [step] as --step takes it, or "" if there is none.
func readStep(file table) (string, error) {
	if !file.has("step") {
		return "", nil
	}
	values, ok := file.values["step"].(map[string]any)
	if !ok {
		return "", file.errorf("step", "the training step stands under one heading [step], with one bracket")
	}
	t, err := file.child("step.", values)
	if err != nil {
		return "", err
	}
	keys := slices.Concat(stepNumbers, stepTexts)
	if err := t.allowOnly("the [step]", keys...); err != nil {
		return "", err
	}
	var fields []string
	for _, key := range keys {
		if !t.has(key) {
			continue
		}
		value, err := stepValue(t, key)
		if err != nil {
			return "", err
		}
		fields = append(fields, key+"="+withoutSeparators.Replace(value))
	}
	w, err := workload.Parse(strings.Join(fields, "/"))
	if err != nil {
		key := firstWord.FindString(err.Error())
		return "", t.errorf(key, "[step]: %w", err)
	}
	return w.String(), nil
}

// firstWord finds the key that an error from workload.Parse is about, since such an error starts with it.
var firstWord = regexp.MustCompile(`^\w+`)

func stepValue(t table, key string) (string, error) {
	if slices.Contains(stepTexts, key) {
		return t.text(key)
	}
	switch number := t.values[key].(type) {
	case int64, float64:
		return fmt.Sprint(number), nil
	}
	return "", t.errorf(key, "%s has to be a number, without quotes", key)
}
