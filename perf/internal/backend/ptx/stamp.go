package ptx

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A PTX file ends with a stamp: the SHA-256 of its source followed by the PTX above the
// stamp. So an edit to either shows, with no compiler at hand. ci/ptx writes it.
var stamp = regexp.MustCompile(`(?m)^// kernelgate-sha256: ([0-9a-f]{64}).*\s*\z`)

// CheckStamp returns an error unless the PTX file at path was generated from the .cu file
// beside it, as both are now. A file with neither a stamp nor a source is written by hand.
func CheckStamp(path string) error {
	sourcePath := strings.TrimSuffix(path, ".ptx") + ".cu"
	assembly, err := readWithoutReturns(path)
	if err != nil {
		return err
	}
	match := stamp.FindStringSubmatch(assembly)
	source, err := readWithoutReturns(sourcePath)
	if match == nil && os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the source of %s: %w", path, err)
	}
	remedy := "generate it again with go run ./ci/ptx " + sourcePath + ", in kernelgate's clone"
	if match == nil {
		return fmt.Errorf("%s has no stamp to show that it was generated from %s; %s", path, filepath.Base(sourcePath), remedy)
	}
	digest := sha256.Sum256([]byte(source + strings.TrimSuffix(assembly, match[0])))
	if fmt.Sprintf("%x", digest) != match[1] {
		return fmt.Errorf("%s is stale: it or %s has changed since it was generated; %s", path, filepath.Base(sourcePath), remedy)
	}
	return nil
}

// readWithoutReturns drops carriage returns, so that a checkout on Windows has the same digest.
func readWithoutReturns(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.ReplaceAll(string(text), "\r", ""), err
}
