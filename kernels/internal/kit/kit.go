// Package kit holds what several of the built-in families need.
package kit

// CeilDiv is n / d rounded up: the number of blocks of d that cover n.
func CeilDiv(n, d int64) int64 { return (n + d - 1) / d }

// RoundUp is the first multiple of d that is at least n.
func RoundUp(n, d int64) int64 { return CeilDiv(n, d) * d }
