// Package perftest holds the checks that every kernel passes, on every backend
// and without a GPU. It needs Linux and cgo.
package perftest
