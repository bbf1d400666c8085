// Package plural words numbers of things.
package plural

import "fmt"

// Count words a number of things: "1 case", "2 cases".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
