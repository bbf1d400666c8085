package backend

import "strings"

// FormerClass is a key in the Config of a device's Info, and is never recorded. Its value is the
// class that earlier releases gave the device, if that was another.
const FormerClass = "former-class"

// IsMIG reports whether a device's ID is that of a MIG instance, which is a slice of a card.
func IsMIG(id string) bool { return strings.HasPrefix(id, "MIG-") }
