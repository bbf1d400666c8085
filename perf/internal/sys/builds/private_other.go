//go:build !unix

package builds

import "errors"

func checkPrivate(string) error {
	return errors.New("this system cannot measure, so it keeps no builds")
}
