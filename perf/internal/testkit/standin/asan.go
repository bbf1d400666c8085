//go:build asan

package standin

var sanitizer = []string{"-fsanitize=address"}
