package casename

import (
	"slices"
	"strings"
)

// A Shape describes the names of one kind of case: their family, their fields in order,
// and the values that each field may have.
type Shape struct {
	Family string
	Fields []Field
	// AllowsMore says that any other fields may follow the listed ones.
	AllowsMore bool
}

// A Field is one key=value of a Shape.
type Field struct {
	Key      string
	Accepts  func(value string) bool
	Optional bool
}

// Fits reports whether the name has the shape. If it does, Value gives its fields.
func (n Name) Fits(shape Shape) bool {
	if n.Family() != shape.Family {
		return false
	}
	remaining := n.Parts()[1:]
	for _, field := range shape.Fields {
		if len(remaining) > 0 && field.matches(remaining[0]) {
			remaining = remaining[1:]
		} else if !field.Optional {
			return false
		}
	}
	return len(remaining) == 0 || shape.AllowsMore
}

func (f Field) matches(written string) bool {
	key, value, _ := strings.Cut(written, "=")
	return key == f.Key && f.Accepts(value)
}

// OneOf accepts just these values.
func OneOf(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

// NotEmpty accepts any value but the empty one.
func NotEmpty(value string) bool { return value != "" }

// Digits accepts one or more of 0 to 9.
func Digits(value string) bool {
	return value != "" && strings.Trim(value, "0123456789") == ""
}

// Word accepts one or more ASCII letters, digits and underscores.
func Word(value string) bool {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return value != "" && strings.Trim(value, characters) == ""
}
