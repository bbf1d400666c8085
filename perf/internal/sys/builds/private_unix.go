//go:build unix

package builds

import (
	"fmt"
	"os"
	"syscall"
)

// checkPrivate refuses a file or folder that another user could have written. A check
// runs what it finds there.
func checkPrivate(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	const groupOrOthersWrite = 0o022
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode()&groupOrOthersWrite != 0 {
		return fmt.Errorf("other users can write %s; make it yours alone, or set %s to another folder", path, folderVariable)
	}
	return nil
}
