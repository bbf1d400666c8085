package rank

import _ "embed"

// Embedding the header makes an edit to it rebuild the transports.
//
//go:embed call.h
var header string //nolint:unused // only its content matters
