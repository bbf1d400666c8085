//go:build unix

package builds

import (
	"fmt"
	"os"
	"syscall"
)

// checkPrivate refuses a file or folder that another user could have written, because
// kernelgate runs the programs that it finds in the cache.
func checkPrivate(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	const groupOrOthersWrite = 0o022
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if owner != os.Geteuid() || info.Mode()&groupOrOthersWrite != 0 {
		return fmt.Errorf("other users can write %s; make it yours alone, or set %s to another folder", path, folderVariable)
	}
	return nil
}
