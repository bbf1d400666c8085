package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A Scratch makes temporary folders, and removes them together. The zero value has none.
type Scratch struct {
	folders []string
}

// NewFolder makes an empty folder. Its path is absolute, because builds and workers run
// in other folders.
func (s *Scratch) NewFolder() (string, error) {
	folder, err := filepath.Abs(os.TempDir())
	if err == nil {
		folder, err = os.MkdirTemp(folder, "kernelgate")
	}
	if err != nil {
		return "", fmt.Errorf("make a temporary folder: %w; set TMPDIR to a folder that takes one", err)
	}
	s.folders = append(s.folders, folder)
	return folder, nil
}

// Remove deletes the folders, and all that is in them.
func (s *Scratch) Remove() error {
	var problems []error
	for _, folder := range s.folders {
		problems = append(problems, os.RemoveAll(folder))
	}
	s.folders = nil
	return errors.Join(problems...)
}
