package formats

import (
	"bytes"
	"slices"
)

// A JSON format is known by a signature: keys that only its documents have together. Looking
// for keys needs no parser, so it works a line at a time, in any layout and order, among other
// output, and on a document that is cut off.

// A keySet has the keys of signatures that some text contains.
type keySet map[string]bool

// signatureKeys has the keys of all signatures.
var signatureKeys = allSignatureKeys()

func allSignatureKeys() keySet {
	all := keySet{}
	for _, f := range registry {
		for _, key := range slices.Concat(f.signatures...) {
			all[key] = true
		}
	}
	return all
}

// addFrom adds the keys in a text, and reports whether any was new.
func (s keySet) addFrom(text []byte) (grew bool) {
	for {
		before, after, found := bytes.Cut(text, []byte(":"))
		if !found {
			return grew
		}
		text = after
		before, quoted := bytes.CutSuffix(bytes.TrimRight(before, " \t"), []byte(`"`))
		if !quoted {
			continue
		}
		key := before[bytes.LastIndexByte(before, '"')+1:]
		if signatureKeys[string(key)] && !s[string(key)] {
			s[string(key)] = true
			grew = true
		}
	}
}

// kind returns the first format that has a signature within the set, or "".
func (s keySet) kind() Kind {
	lacks := func(key string) bool { return !s[key] }
	for _, f := range registry {
		for _, signature := range f.signatures {
			if !slices.ContainsFunc(signature, lacks) {
				return f.kind
			}
		}
	}
	return ""
}
